"""The queue, which is the table of runs.

Whoever claims a run holds a lease on it and must renew that. When a lease runs out the run is
queued again, and the attempt number keeps its former holder from writing, so a run is finished
exactly once.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    case,
    exists,
    func,
    select,
    text,
    update,
)
from sqlalchemy.orm import Session

from leakline.errors import storable
from leakline.progress import Event
from leakline.result import Result
from leakline_api.store import announcements, results
from leakline_api.store.models import Run

__all__ = [
    "LEASE",
    "MOST_LAPSES",
    "SILENCE",
    "SUSPECT_LAPSES",
    "Claim",
    "Waiting",
    "fail",
    "finish",
    "has_orphans",
    "live",
    "reclaim",
    "release",
    "release_strays",
    "renew",
    "take",
    "waiting",
]

LEASE = timedelta(seconds=60)

MOST_LAPSES = 3
"""A run that takes the service down this often is given up."""

SUSPECT_LAPSES = MOST_LAPSES - 1
"""From so many on a run is started alone, to see whether it is the cause."""

SILENCE = timedelta(seconds=3)
"""A holder is dead if it has neither its lock nor renewed a lease for so long."""

_RECLAIMING = int.from_bytes(b"reclaims")


@dataclass(frozen=True)
class Claim:
    run_id: int
    attempt: int


@dataclass(frozen=True)
class Waiting:
    run_id: int
    project_id: int
    displaced: bool = False
    lapses: int = 0
    claimed_at: datetime | None = None


def take(
    session: Session, run_id: int | None = None, holder: int | None = None, lease: timedelta = LEASE
) -> Claim | None:
    """Take this run or else the oldest, unless another service is first."""
    queued = select(Run).where(Run.state == "queued").order_by(Run.id).limit(1)
    if run_id is not None:
        queued = queued.where(Run.id == run_id)
    run = session.scalar(queued.with_for_update(skip_locked=True, of=Run))
    if run is None:
        return None
    run.state, run.holder = "running", holder
    run.attempt += 1
    run.started_at = run.claimed_at = func.now()
    run.lease_expires_at = func.now() + lease
    announcements.schedule(session, run)
    return Claim(run.id, run.attempt)


def waiting(session: Session) -> list[Waiting]:
    """Each project's oldest queued run of each kind, and every suspect."""
    kind = (Run.project_id, Run.displaced, case((Run.lapses >= SUSPECT_LAPSES, Run.id), else_=0))
    oldest = select(func.min(Run.id)).where(Run.state == "queued").group_by(*kind)
    fields = select(Run.id, Run.project_id, Run.displaced, Run.lapses, Run.claimed_at)
    return [Waiting(*row) for row in session.execute(fields.where(Run.id.in_(oldest)))]


def live(connection: Connection, holder: int) -> None:
    """Show that the holder lives, until the connection ends."""
    connection.execute(select(func.pg_try_advisory_lock(holder)))


def has_orphans(session: Session) -> bool:
    """Whether the holder of some run seems to be dead."""
    return bool(session.scalar(select(exists().where(*_HELD, _unlocked()))))


def reclaim(session: Session, holder: int | None = None) -> None:
    """Queue again the runs whose holder is dead, or has let its lease run out.

    One is given up only if its holder had no other, as nothing tells which of several is to blame.
    """
    silent = Run.lease_expires_at < func.now() + (LEASE - SILENCE)
    lapsed = select(Run).where(*_HELD, (Run.lease_expires_at < func.now()) | (silent & _unlocked()))
    if holder is not None:
        lapsed = lapsed.where(Run.holder.is_distinct_from(holder))
    if session.scalar(lapsed.with_only_columns(Run.id).limit(1)) is None:
        return
    if not session.scalar(select(func.pg_try_advisory_xact_lock(_RECLAIMING))):
        return
    # A holder's leases end a moment apart, and its runs must be judged together.
    dead = [each for each in session.scalars(lapsed.with_only_columns(Run.holder)) if each]
    theirs = select(Run).where(*_HELD, Run.holder.in_(dead))
    company = Counter(session.scalars(theirs.with_only_columns(Run.holder)))
    for query in (theirs, lapsed):
        for run in session.scalars(query.with_for_update(skip_locked=True, of=Run)).all():
            run.lapses += 1
            held = Claim(run.id, run.attempt)
            if run.lapses < MOST_LAPSES or company[run.holder] > 1:
                release(session, held)
            else:
                fail(session, held, f"The service died {run.lapses} times during this run.")


def release_strays(session: Session, holder: int, known: Collection[int]) -> None:
    """Give back the holder's runs that it knows nothing of, as their claim went unacknowledged."""
    strays = update(Run).where(*_HELD, Run.holder == holder, Run.id.not_in(known))
    session.execute(strays.values(**_WAITING))


def renew(session: Session, held: Claim, progress: Sequence[Event]) -> bool:
    """Extend the lease and store the progress.

    Like the functions below, it does nothing and returns false if the claim has been lost.
    """
    steps = [
        {key: storable(value) if isinstance(value, str) else value for key, value in step.items()}
        for step in map(asdict, progress)
    ]
    return _update(session, held, progress=steps, lease_expires_at=func.now() + LEASE)


def finish(session: Session, held: Claim, result: Result) -> bool:
    """Store the result. The run is done once the gate has judged it."""
    document = results.document(result)
    ours = _update(session, held, result=document, evaluated_at=func.now(), lease_expires_at=None)
    if ours:
        session.add_all(results.rows(held.run_id, result))
    return ours


def fail(session: Session, held: Claim, message: str) -> bool:
    ended = {"finished_at": func.now(), "lease_expires_at": None}
    ours = _update(session, held, state="error", error=storable(message), **ended)
    if ours:
        announcements.schedule(session, session.get_one(Run, held.run_id))
    return ours


def release(session: Session, held: Claim, *, displaced: bool = False) -> bool:
    """Give the run back, through no fault of its own."""
    return _update(session, held, **_WAITING, displaced=Run.displaced | displaced)


_WAITING: dict[str, Any] = {
    "state": "queued",
    "progress": [],
    "started_at": None,
    "lease_expires_at": None,
}


_HELD = (Run.state == "running", Run.evaluated_at.is_(None))


def _unlocked() -> ColumnElement[bool]:
    """Whether the run names a holder whose lock nobody has."""
    locks = text(
        "SELECT classid::bigint << 32 | objid::bigint AS key FROM pg_locks"
        " WHERE locktype = 'advisory' AND objsubid = 1"
    )
    return Run.holder.is_not(None) & Run.holder.not_in(locks.columns(key=BigInteger))


def _update(session: Session, held: Claim, **values: Any) -> bool:
    ours = update(Run).where(
        Run.id == held.run_id,
        Run.attempt == held.attempt,
        Run.state == "running",
        Run.evaluated_at.is_(None),
    )
    return session.scalar(ours.values(**values).returning(Run.id)) is not None
