"""Adding, repeating and cancelling runs, and looking them up."""

import hashlib
import importlib.metadata
import json
from datetime import UTC, datetime
from typing import IO, Any

from sqlalchemy import ColumnElement, func, select, update
from sqlalchemy.orm import Session, selectinload

from leakline.errors import InputError, storable
from leakline_api.store import announcements, blobs, projects, results
from leakline_api.store.models import Project, Run, Trigger
from leakline_api.submission import ArchiveSubmission, RepositorySubmission, Submission, is_hash

__all__ = [
    "add",
    "add_archive",
    "add_repository",
    "cancel",
    "find_base",
    "follows_its_branch",
    "history",
    "of_commit",
    "one_line",
    "rerun",
]

_SHORTEST_PREFIX = 7
_LONGEST_LINE = 200
_VERSION = importlib.metadata.version("leakline")

_ASKED = {
    *("repository", "commit", "branch", "manifest", "variants", "parameters"),
    *("base", "base_manifest"),
}
_DESCRIBED = ("title", "author", "committed_at", "depth")


def add_archive(
    session: Session,
    project: str,
    submission: ArchiveSubmission,
    file: IO[bytes],
    trigger: Trigger = "rest",
    content: str | None = None,
) -> Run:
    """The run of this submission, which is an earlier one if that asked for the same.

    ``content`` is a hash of the files, by which two packings of them are known to be the same.
    """
    owner = projects.find_or_create(session, project)
    fingerprint = _fingerprint(owner, submission, content or blobs.digest(file))
    seen = _latest(session, owner, fingerprint)
    if earlier := _repeat(session, owner, fingerprint, submission):
        return earlier
    described = {
        "archive": blobs.save(session, file),
        "title": one_line(submission.title),
        "author": one_line(submission.author),
        "committed_at": submission.committed_at and min(submission.committed_at, datetime.now(UTC)),
        "depth": submission.depth,
        "base_reason": submission.base and submission.base_reason,
    }
    return _submit(session, owner, submission, fingerprint, trigger, described, seen)


def add_repository(
    session: Session, project: str, submission: RepositorySubmission, trigger: Trigger = "rest"
) -> Run:
    """The run of this submission, which is an earlier one if that asked for the same."""
    owner = projects.find_or_create(session, project)
    return _submit(session, owner, submission, _fingerprint(owner, submission, ""), trigger, {})


def add(session: Session, run: Run) -> Run:
    """Queue a run. The caller holds the project's lock."""
    run.current = run.whole
    session.add(run)
    session.flush()
    _elect(session, run)
    announcements.schedule(session, run)
    return run


def rerun(session: Session, run: Run) -> Run:
    """A new run of the same submission, whose base is found anew. The old one stays."""
    _lock(session, run)
    if run.active:
        raise InputError(f"run {run.id} is still {run.state}")
    if (twin := _latest(session, run.project, run.fingerprint)) and twin.active:
        return twin
    if not _has_its_files(session, run):
        raise InputError(f"the archive of run {run.id} is no longer kept. Submit the design again.")
    same = (*_ASKED, *_DESCRIBED, "project", "archive", "target", "pull_request", "fingerprint")
    again = Run(trigger="rerun", **{name: getattr(run, name) for name in same})
    if run.base is not None:
        again.base_commit = run.base
        again.base_reason = "submitted" if run.base_reason == "ancestor" else run.base_reason
    return add(session, again)


def cancel(session: Session, run: Run) -> None:
    """Whoever evaluates it finds that out at the next renewal of the lease, and stops."""
    _lock(session, run)
    if run.state == "cancelled":
        return
    if not run.active:
        raise InputError(f"run {run.id} has ended already")
    run.state, run.finished_at, run.lease_expires_at = "cancelled", func.now(), None
    session.flush()
    _elect(session, run)
    announcements.schedule(session, run)


def history(
    session: Session,
    project: Project,
    *,
    branch: str | None = None,
    commit: str | None = None,
    before: int | None = None,
    limit: int,
) -> list[Run]:
    """Runs with their outcomes, newest first. A commit may be abbreviated, as git prints it."""
    query = select(Run).where(Run.project_id == project.id)
    if branch:
        query = query.where(Run.branch == branch)
    if commit:
        query = query.where(of_commit(commit))
    if before is not None:
        query = query.where(Run.id < before)
    query = query.order_by(Run.id.desc()).limit(limit).options(selectinload(Run.outcomes))
    return list(session.scalars(query))


def of_commit(commit: str) -> ColumnElement[bool]:
    if len(commit) >= _SHORTEST_PREFIX:
        return Run.commit.startswith(commit, autoescape=True)
    return Run.commit == commit


def find_base(session: Session, run: Run, commits: ColumnElement[bool]) -> list[Run]:
    """Runs of these commits that ``run`` can be compared with, the most telling first."""
    covers = Run.variants == []
    if run.variants:
        covers |= Run.variants.op("@>", is_comparison=True)(run.variants)
    query = select(Run).where(
        Run.project_id == run.project_id,
        Run.id != run.id,
        commits,
        Run.manifest == (run.base_manifest or run.manifest),
        Run.parameters == run.parameters,
        covers,
        Run.state != "cancelled",
    )
    if run.repository is not None:
        # An archive's commit is only a label, and a failure may have been the network's.
        query = query.where(Run.repository.is_not(None), (Run.state != "error") | (Run.depth > 0))
    # One that had a base of its own carries on what was weakened before it.
    order = (
        Run.state == "error",
        Run.base_run_id.is_(None) & (Run.state == "done"),
        ~follows_its_branch(run.project),
        Run.base_manifest.is_not(None) & Run.repository.is_not(None),
        Run.branch.is_distinct_from(run.target or run.project.default_branch),
        Run.base_run_id.is_(None),
        Run.id.desc(),
    )
    return list(session.scalars(query.order_by(*order)))


def follows_its_branch(project: Project) -> ColumnElement[bool]:
    """A run against a chosen base or target knows nothing of what was weakened since that."""
    unchosen = Run.base.is_(None) | Run.base_reason.is_distinct_from("submitted")
    return _has_default_target(project) & unchosen


def one_line(text: str | None) -> str | None:
    if not text:
        return None
    plain = "".join(c if c.isprintable() else " " for c in storable(text[: _LONGEST_LINE + 1]))
    return plain if len(plain) <= _LONGEST_LINE else f"{plain[: _LONGEST_LINE - 1]}…"


def _submit(
    session: Session,
    project: Project,
    submission: Submission,
    fingerprint: str,
    trigger: Trigger,
    described: dict[str, Any],
    passed_over: Run | None = None,
) -> Run:
    _lock_project(session, project)
    # Storing the archive again does not revive a run that was passed over for the lack of it.
    is_news = _latest(session, project, fingerprint) is not passed_over
    if is_news and (earlier := _repeat(session, project, fingerprint, submission)):
        return earlier
    fields = submission.model_dump(include={*_ASKED, "target", "pull_request"})
    if submission.base is not None:
        fields |= {"base_commit": submission.base, "base_reason": "submitted"}
    if fields["commit"] is not None:  # A commit keeps its place in the history.
        known = select(Run).where(Run.project_id == project.id, Run.commit == fields["commit"])
        if first := session.scalar(known.order_by(Run.id).limit(1)):
            fields |= {name: getattr(first, name) for name in ("title", "author", "committed_at")}
    fields |= {name: value for name, value in described.items() if value is not None}
    return add(session, Run(project=project, fingerprint=fingerprint, trigger=trigger, **fields))


def _fingerprint(project: Project, submission: Submission, content: str) -> str:
    asked = submission.model_dump(include=_ASKED) | {"variants": sorted(submission.variants)}
    if submission.base_manifest is None:  # Stored fingerprints were made without it.
        del asked["base_manifest"]
    described = [asked, submission.target or project.default_branch, content, _VERSION]
    return hashlib.sha256(json.dumps(described, sort_keys=True).encode()).hexdigest()


def _latest(session: Session, project: Project, fingerprint: str | None) -> Run | None:
    same = select(Run).where(Run.project_id == project.id, Run.fingerprint == (fingerprint or ""))
    return session.scalar(same.order_by(Run.id.desc()).limit(1))


def _repeat(
    session: Session, project: Project, fingerprint: str, submission: Submission
) -> Run | None:
    run = _latest(session, project, fingerprint)
    if run is None or not (run.active or _still_stands(session, run)):
        return None
    if not _has_its_files(session, run):  # Or it could never be run again.
        return None
    if submission.pull_request in (None, run.pull_request):
        return run
    if run.pull_request is not None:  # Each pull request has a comment of its own.
        return None
    run.pull_request = submission.pull_request
    announcements.schedule(session, run)
    return run


def _still_stands(session: Session, run: Run) -> bool:
    """Whether running it again would give the same verdict."""
    result = results.result_of(run)
    if result is None or run.status == "error":
        return False
    today = datetime.now(UTC).date().isoformat()
    tests = (test for variant in result.variants.values() for test in variant.leakage)
    applied = (waiver for test in tests for waiver in test.waivers if waiver.state != "expired")
    if any(waiver.expires is not None and waiver.expires < today for waiver in applied):
        return False
    if _base_may_have_moved(session, run):
        return False
    if run.base_commit is None or run.base_run_id is not None:
        return True
    return all(
        base.state == "error" for base in find_base(session, run, of_commit(run.base_commit))
    )


def _base_may_have_moved(session: Session, run: Run) -> bool:
    """A branch's name or a label comes to stand for other files."""
    if run.base is None or is_hash(run.base):
        return False
    if run.repository is not None:
        return not (is_hash(run.base_commit) and str(run.base_commit).startswith(run.base))
    labelled = find_base(session, run, Run.commit == run.base)
    return any(base.id > run.id and base.id != run.base_run_id for base in labelled)


def _has_its_files(session: Session, run: Run) -> bool:
    return run.archive is None or blobs.keep(session, run.archive)


def _lock_project(session: Session, project: Project) -> None:
    projects.lock(session, project.id)
    if session.scalar(select(Project.id).where(Project.id == project.id)) is None:
        raise InputError(f'the project "{project.name}" has just been deleted')


def _lock(session: Session, run: Run) -> None:
    _lock_project(session, run.project)
    session.refresh(run, with_for_update={"of": Run, "key_share": True})


def _elect(session: Session, run: Run) -> None:
    """Mark the one that stands for the commit: the latest, if possible against the default branch
    and not cancelled."""
    if run.commit is None or not run.whole:
        return
    rivals = (
        Run.project_id == run.project_id,
        Run.commit == run.commit,
        Run.branch.is_not_distinct_from(run.branch),
        Run.manifest == run.manifest,
        Run.variants == [],
        Run.parameters == {},
    )
    order = (~_has_default_target(run.project), Run.state == "cancelled", Run.id.desc())
    chosen = Run.id == session.scalar(select(Run.id).where(*rivals).order_by(*order).limit(1))
    changed = update(Run).where(*rivals, Run.current != chosen).values(current=chosen)
    session.execute(changed.execution_options(synchronize_session="fetch"))


def _has_default_target(project: Project) -> ColumnElement[bool]:
    return func.coalesce(Run.target, project.default_branch) == project.default_branch
