"""What a run's steps and tools said."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from leakline.errors import storable
from leakline.progress import Line
from leakline_api.store.models import LogLine, Run

__all__ = ["append", "expired", "length", "read", "remove"]

_NOTICE_STEP = "retention"


def append(session: Session, run_id: int, lines: Sequence[tuple[datetime, Line]]) -> None:
    """Only the holder of the run's lease may call this."""
    if not lines:
        return
    last = length(session, run_id)
    session.add_all(
        LogLine(
            run_id=run_id,
            number=number,
            at=at,
            variant=storable(line.variant),
            step=storable(line.step),
            text=storable(line.text),
        )
        for number, (at, line) in enumerate(lines, last + 1)
    )


def length(session: Session, run_id: int) -> int:
    """Which is also the number of its last line."""
    return session.scalar(select(func.max(LogLine.number)).where(LogLine.run_id == run_id)) or 0


def read(session: Session, run_id: int, after: int = 0, limit: int = 1000) -> list[LogLine]:
    query = select(LogLine).where(LogLine.run_id == run_id, LogLine.number > after)
    return list(session.scalars(query.order_by(LogLine.number).limit(limit)))


def expired(session: Session, age: timedelta) -> list[int]:
    """The runs that ended so long ago, and still have their log."""
    is_notice = (LogLine.variant == "") & (LogLine.step == _NOTICE_STEP)
    query = select(Run.id).join(LogLine).where(LogLine.number == 1, ~is_notice)
    return list(session.scalars(query.where(Run.finished_at < func.now() - age).order_by(Run.id)))


def remove(session: Session, run_id: int, age: timedelta) -> None:
    """One line is left to say so, wherever the log is shown."""
    days = "1 day" if age.days == 1 else f"{age.days} days"
    text = f"This log was removed, as logs are kept for {days}. The run's outcome is unchanged."
    notice = update(LogLine).values(at=func.now(), variant="", step=_NOTICE_STEP, text=text)
    session.execute(notice.where(LogLine.run_id == run_id, LogLine.number == 1))
    session.execute(delete(LogLine).where(LogLine.run_id == run_id, LogLine.number > 1))
