"""Projects."""

from sqlalchemy import func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session, selectinload

from leakline_api.store.models import Project, Run

__all__ = ["find", "find_or_create", "latest_runs"]


def find(session: Session, name: str) -> Project | None:
    return session.scalar(select(Project).where(Project.name == name))


def find_or_create(session: Session, name: str) -> Project:
    if project := find(session, name):
        return project
    session.execute(insert(Project).values(name=name).on_conflict_do_nothing())
    return session.scalars(select(Project).where(Project.name == name)).one()


def latest_runs(session: Session, *, before: int | None, limit: int) -> list[Run]:
    """The latest run of each project, newest first, with its outcomes."""
    latest = select(func.max(Run.id)).where(Run.project_id == Project.id).scalar_subquery()
    query = select(Run).where(Run.id.in_(select(latest).select_from(Project)))
    if before is not None:
        query = query.where(Run.id < before)
    query = query.order_by(Run.id.desc()).limit(limit).options(selectinload(Run.outcomes))
    return list(session.scalars(query))
