"""The outbox for GitHub. An entry is written in the transaction that changes its run."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlalchemy import func, select, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from leakline.errors import storable
from leakline_api.store.models import Announcement, Run
from leakline_api.submission import is_hash

__all__ = [
    "Claim",
    "claim",
    "comment_id",
    "deciding",
    "keep_comment",
    "newest",
    "question",
    "schedule",
    "settle",
]

_LEASE = timedelta(minutes=2)


@dataclass(frozen=True)
class Claim:
    run_id: int
    revision: int
    failures: int


def schedule(session: Session, run: Run) -> None:
    """Have the run's state posted, if it speaks for a commit of a connected repository."""
    project = run.project
    speaks = run.whole and run.manifest == project.manifest and run.trigger != "base"
    if project.github and speaks and is_hash(run.commit):
        again = {"revision": Announcement.revision + 1, "due_at": func.now(), "failures": 0}
        new = insert(Announcement).values(run_id=run.id, due_at=func.now())
        session.execute(new.on_conflict_do_update(index_elements=["run_id"], set_=again))


def claim(session: Session) -> Claim | None:
    """Take the entry that has been due longest. Unless it is settled, it falls due again."""
    due = select(Announcement).where(Announcement.due_at <= func.now())
    first = due.order_by(Announcement.due_at, Announcement.run_id).limit(1)
    entry = session.scalar(first.with_for_update(skip_locked=True))
    if entry is None:
        return None
    entry.due_at = func.now() + _LEASE
    return Claim(entry.run_id, entry.revision, entry.failures)


def settle(
    session: Session, held: Claim, error: str | None = None, retry_in: timedelta | None = None
) -> None:
    """Record how a post went. If the run has changed meanwhile, it is due at once instead."""
    entry = update(Announcement).where(Announcement.run_id == held.run_id)
    outcome: dict[str, Any] = {
        "error": error and storable(error),
        "failures": 0 if error is None else held.failures + 1,
        "due_at": None if retry_in is None else func.now() + retry_in,
    }
    unchanged = entry.where(Announcement.revision == held.revision).values(outcome)
    if session.scalar(unchanged.returning(Announcement.run_id)) is None:
        # Even if another service has posted the change already, as this post may have come later.
        session.execute(entry.values(due_at=func.now()))


def newest(session: Session, project_id: int, commit: str, **equal: object) -> Run | None:
    """The last run to speak for a commit, among those whose columns have the given values."""
    query = select(Run).filter_by(project_id=project_id, commit=commit, **equal).join(Announcement)
    return session.scalar(query.order_by(Run.id.desc()).limit(1))


def deciding(session: Session, project_id: int, commit: str) -> Run | None:
    """The run that sets a commit's status: the worst of those that still count.

    GitHub shows that one status on every pull request, so a pass against an easy base must not
    hide a failure against another. Only a new answer to the same question replaces a verdict.
    """
    query = select(Run).filter_by(project_id=project_id, commit=commit).join(Announcement)
    runs = session.scalars(query.order_by(Run.id)).all()
    answers = {question(run): run for run in runs if run.active or _verdict(run)}
    guarding = [run for run in runs if _target(run) == run.project.default_branch]
    return max([*answers.values(), *guarding[-1:], *runs[-1:]], key=_gravity, default=None)


def question(run: Run) -> tuple[str | None, ...]:
    """What two runs of a commit must share for the later to replace the earlier."""
    return _target(run), run.base, run.base_manifest, run.repository


def _target(run: Run) -> str:
    return run.target or run.project.default_branch


def _verdict(run: Run) -> str | None:
    return run.status if run.state == "done" and run.status in ("pass", "fail") else None


def _gravity(run: Run) -> tuple[int, int]:
    return 1 if run.active else {"pass": 0, None: 2, "fail": 3}[_verdict(run)], run.id


def comment_id(session: Session, run: Run) -> int | None:
    """Of the comment that was last seen on the run's pull request."""
    query = select(Announcement.comment_id).join(Run)
    query = query.where(Run.project_id == run.project_id, Run.pull_request == run.pull_request)
    query = query.where(Run.pull_request > 0, Announcement.comment_id.is_not(None))
    return session.scalar(query.order_by(Run.id.desc()).limit(1))


def keep_comment(session: Session, held: Claim, comment: int) -> None:
    entry = update(Announcement).where(Announcement.run_id == held.run_id)
    session.execute(entry.values(comment_id=comment))
