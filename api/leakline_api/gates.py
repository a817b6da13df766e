"""Judging a run against its base, and accepting what it weakened."""

import logging
from collections.abc import Collection

from sqlalchemy import func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session, undefer

from leakline.comparison import compare
from leakline.errors import InputError, storable
from leakline.report.headline import headline
from leakline.result import Result
from leakline_api import lineage, standards, wording
from leakline_api.store import announcements, projects, results
from leakline_api.store.database import Database
from leakline_api.store.models import Acceptance, Run

__all__ = ["accept", "settle"]

_log = logging.getLogger(__name__)

_DISPLACED = "It is also held to the checks that its branch had before this push."


def settle(database: Database) -> None:
    """Finish each evaluated run whose base has ended."""
    evaluated = select(Run.id).where(Run.state == "running", Run.evaluated_at.is_not(None))
    with database() as session:
        waiting = list(session.scalars(evaluated.order_by(Run.id)))
    while finished := {run_id for run_id in waiting if _settle(database, run_id)}:
        waiting = [run_id for run_id in waiting if run_id not in finished]


def accept(session: Session, run: Run, by: str, reason: str, only: Collection[str] = ()) -> None:
    """Accept the run's objections that allow it, or those in ``only``, wherever they are raised."""
    projects.lock(session, run.project_id)
    session.refresh(run)
    comparison = results.comparison_of(run)
    known = {objection.id for objection in comparison.objections} if comparison else set()
    for unknown in sorted(set(only) - known):
        raise InputError(f'run {run.id} has no objection "{unknown}" that can be accepted')
    if not (chosen := {name for name in only or known if name is not None}):
        raise InputError(f"run {run.id} has nothing that can be accepted")
    given = {"project_id": run.project_id, "run_id": run.id, "by": by, "reason": storable(reason)}
    rows = [given | {"objection": name} for name in sorted(chosen)]
    session.execute(insert(Acceptance).values(rows).on_conflict_do_nothing())
    affected = select(Run).where(Run.project_id == run.project_id, Run.awaits_acceptance)
    for other in session.scalars(affected.options(undefer(Run.comparison))).all():
        theirs = results.comparison_of(other)
        if theirs and any(objection.id in chosen for objection in theirs.open):
            _judge(session, other, theirs.notes)


def _settle(database: Database, run_id: int) -> bool:
    with database.begin() as session:
        run = session.get_one(Run, run_id)
        if any(base.active for base in lineage.bases(session, run)):
            return False
        if (former := lineage.former_manifest(session, run)) and former.active:
            return False
        projects.lock(session, run.project_id)
        session.refresh(run)
        if not run.active:
            return True
        try:
            with session.begin_nested():
                notes = _take_base(session, run, former)
                _judge(session, run, notes)
                run.state = "done"
        except OperationalError:
            raise
        except Exception:
            _log.exception("run %d could not be judged", run_id)
            run.state, run.error = "error", "The run could not be judged. See the service's log."
            announcements.schedule(session, run)
        run.finished_at = func.now()
        _log.info("run %d ended: %s", run_id, run.status or "error")
    return True


def _take_base(session: Session, run: Run, former: Run | None) -> list[str]:
    """Settle on the nearest base that has a result, and on its standard. Returns what to say."""
    chain, named = list(lineage.bases(session, run)), wording.base(run)
    base = chain[-1] if chain and chain[-1].state == "done" else None
    notes = [] if run.standard is None else [_DISPLACED]
    if former is not None and run.standard is None:
        run.standard = results.document(standards.after(session, former))
        commit = wording.short(str(former.commit))
        notes.append(f"It is also held to the checks of {former.manifest} in {commit}.")
    if named and not chain:
        notes.append(f"The {named} has no run of this manifest with these parameters.")
    elif chain and chain[0] is not base:
        ending = "was cancelled" if chain[0].state == "cancelled" else "ended in an error"
        notes.append(f"The run of the {named} {ending}.")
    if base is not None and base.manifest != run.manifest:
        notes.append(f"The base's manifest is {base.manifest}.")
    if base is not None and base is not chain[0]:
        run.base_commit, run.base_reason = base.commit, "ancestor"
    run.base_run_id = base.id if base else None
    # Without this, a base that cannot be found would be a way to drop a test unseen.
    if base is None and (named or run.repository) and (base := _branch_head(session, run)):
        commit = wording.short(base.commit) if base.commit else f"run {base.id}"
        notes.append(f"Its checks are held to those of {commit}, the latest on {base.branch}.")
    if base is not None:
        run.standard = results.document(standards.after(session, base, standards.of(run)))
    return notes


def _branch_head(session: Session, run: Run) -> Run | None:
    """The latest result on the run's target, of those that are not younger than its commit."""
    if run.parameters:
        return None
    query = select(Run).where(
        Run.project_id == run.project_id,
        Run.branch == (run.target or run.project.default_branch),
        Run.current,
        Run.state == "done",
        lineage.same_manifest(run),
        Run.committed_at <= run.committed_at,
        Run.created_at <= run.created_at,
    )
    if run.trigger == "base" or run.depth == 1:  # Its descendants may have the same time.
        query = query.where(Run.committed_at < run.committed_at)
    order = (Run.committed_at.desc(), Run.depth.desc(), Run.id.desc())
    return session.scalar(query.order_by(*order).limit(1))


def _judge(session: Session, run: Run, notes: list[str]) -> None:
    base = session.get_one(Run, run.base_run_id) if run.base_run_id else None
    comparison = compare(
        Result.model_validate(run.result),
        results.result_of(base) if base else None,
        standard=standards.of(run),
        accepted=standards.accepted(session, run),
        only=run.variants,
    )
    said = list(dict.fromkeys([*notes, *comparison.notes]))
    run.comparison = results.document(comparison.model_copy(update={"notes": said}))
    run.status, run.summary = comparison.status, storable(headline(comparison))
    run.awaits_acceptance = any(objection.id for objection in comparison.open)
    announcements.schedule(session, run)
