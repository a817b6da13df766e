"""What the dashboard lists. No query here takes longer as a project gains commits."""

from typing import Any

from sqlalchemy import ColumnElement, Select, func, select, tuple_
from sqlalchemy.orm import Session, defer, undefer

from leakline_api.store.models import Acceptance, Project, Run
from leakline_api.store.projects import EVERY

__all__ = [
    "acceptances",
    "branches",
    "commits",
    "latest_runs",
    "submissions",
    "successor",
    "unused_projects",
]

_HISTORY = (Run.committed_at, Run.depth, Run.id)
_LISTED = select(Run).options(defer(Run.progress))
_SHORTEST_PREFIX = 4
_MOST_MATCHES = 5000


def branches(session: Session, project: Project, limit: int = 200) -> list[str]:
    """The default branch if it has a run, then up to ``limit`` others by name."""
    first = select(func.min(Run.branch).label("name")).where(Run.project_id == project.id)
    # Each step jumps through the index to the next name, where DISTINCT would read every run.
    walk = first.cte(recursive=True)
    following = first.where(Run.branch > walk.c.name).scalar_subquery()
    walk = walk.union_all(select(following).where(walk.c.name.is_not(None)))
    names = session.scalars(select(walk.c.name).where(walk.c.name.is_not(None)).limit(limit))
    default = session.scalar(first.where(Run.branch == project.default_branch))
    return list(dict.fromkeys([default, *names] if default else names))


def latest_runs(
    session: Session, *, before: int | None, limit: int, among: ColumnElement[bool] = EVERY
) -> list[Run]:
    """The latest run of each project, newest first."""
    latest = (
        select(Run.id)
        .where(Run.project_id == Project.id)
        .order_by(Run.project_id.desc(), Run.id.desc())
        .limit(1)
        .scalar_subquery()
    )
    ids = session.scalars(select(latest).select_from(Project).where(among))
    wanted = sorted((n for n in ids if n and (before is None or n < before)), reverse=True)
    return list(session.scalars(_LISTED.where(Run.id.in_(wanted[:limit])).order_by(Run.id.desc())))


def unused_projects(session: Session, among: ColumnElement[bool] = EVERY) -> list[Project]:
    """Those without a run."""
    first = select(func.min(Run.id)).where(Run.project_id == Project.id).scalar_subquery()
    return list(
        session.scalars(select(Project).where(among, first.is_(None)).order_by(Project.name))
    )


def commits(
    session: Session,
    project: Project,
    *,
    branch: str | None = None,
    commit: str | None = None,
    before: Run | None = None,
    limit: int,
    compared: bool = False,
) -> list[Run]:
    """The runs that stand for their commits, the latest commit first."""
    query = _matching(session, project, branch, commit).where(Run.current)
    if before is not None:
        query = query.where(tuple_(*_HISTORY) < (before.committed_at, before.depth, before.id))
    if compared:
        query = query.options(undefer(Run.comparison))
    query = query.order_by(*(column.desc() for column in _HISTORY))
    return list(session.scalars(query.limit(limit)))


def submissions(
    session: Session,
    project: Project,
    *,
    branch: str | None = None,
    commit: str | None = None,
    before: int | None = None,
    limit: int,
) -> list[Run]:
    """Every run, the newest first."""
    query = _matching(session, project, branch, commit)
    if before is not None:
        query = query.where(Run.id < before)
    return list(session.scalars(query.order_by(Run.id.desc()).limit(limit)))


def successor(session: Session, run: Run) -> Run | None:
    """The run that has taken this one's place."""
    if run.current or not run.whole or run.commit is None:
        return None
    same = select(Run).where(Run.project_id == run.project_id, Run.commit == run.commit)
    standing = (other for other in session.scalars(same) if other.current)
    return next((o for o in standing if (o.branch, o.manifest) == (run.branch, run.manifest)), None)


def acceptances(session: Session, run: Run, objections: list[str]) -> dict[str, Acceptance]:
    query = select(Acceptance).where(
        Acceptance.project_id == run.project_id, Acceptance.objection.in_(objections)
    )
    return {found.objection: found for found in session.scalars(query)}


def _matching(
    session: Session, project: Project, branch: str | None, commit: str | None
) -> Select[Any]:
    query = _LISTED.where(Run.project_id == project.id)
    if branch:
        query = query.where(Run.branch == branch)
    if commit:
        # Asked apart, or the planner may walk the whole history in order to save itself a sort.
        named = select(Run.id).where(Run.project_id == project.id, _is_named(commit))
        query = query.where(Run.id.in_(session.scalars(named.limit(_MOST_MATCHES)).all()))
    return query


def _is_named(commit: str) -> ColumnElement[bool]:
    if len(commit) < _SHORTEST_PREFIX:
        return Run.commit == commit
    # Unlike LIKE, a range uses the index in a prepared statement too.
    return Run.commit.bool_op("~>=~")(commit) & Run.commit.bool_op("~<~")(f"{commit}\U0010ffff")
