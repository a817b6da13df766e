"""Figures over many runs. Every query reads a bounded stretch of an index."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Select, func, select, tuple_
from sqlalchemy.dialects.postgresql import aggregate_order_by
from sqlalchemy.orm import Session

from leakline.result import Status
from leakline.spike.results import speedup_in
from leakline_api.store.models import LeakageRow, MetricRow, Project, Run, VariantRow

__all__ = [
    "TEST_FIELDS",
    "Figures",
    "Window",
    "alongside",
    "batch",
    "figures",
    "newest",
    "of_commit",
    "place",
    "standing",
    "window",
]

TEST_FIELDS = ("name", "verdict", "expect", "waived", "timing_leak", "traces", "max_t", "threshold")

_ORDER = (Run.committed_at, Run.depth, Run.id)
_PLACE = tuple_(*_ORDER)
_RECENT = 50


@dataclass(frozen=True)
class Figures:
    """What one variant of one run measured."""

    status: Status
    metrics: dict[str, float]
    leakage: list[dict[str, Any]]
    """Each has :data:`TEST_FIELDS`."""

    @property
    def speedup_in(self) -> str | None:
        return speedup_in(self.metrics)


@dataclass(frozen=True)
class Window:
    runs: list[Run]
    """The oldest first."""
    older: bool
    newer: bool


def place(run: Run) -> tuple[datetime, int, int]:
    """Where the run is in history."""
    return run.committed_at, run.depth, run.id


def window(
    session: Session,
    project: Project,
    branch: str | None,
    *,
    before: Run | None = None,
    after: Run | None = None,
    limit: int,
) -> Window:
    """Commits next to ``before`` or ``after``, or else the latest. None is for all branches."""
    commits = _commits(project, branch)
    if after is not None:
        following = commits.where(place(after) < _PLACE).order_by(*_ORDER)
        found = list(session.scalars(following.limit(limit + 1)))
        if len(found) > limit:
            return Window(found[:limit], older=True, newer=True)
    elif before is not None:
        commits = commits.where(place(before) > _PLACE)
    found = _last(session, commits, limit + 1)
    return Window(found[-limit:], len(found) > limit, newer=before is not None and after is None)


def alongside(session: Session, project: Project, branch: str, main: Window, limit: int) -> Window:
    """The latest commits of another branch in the time that ``main`` covers."""
    commits = _commits(project, branch)
    if main.runs and main.older:
        commits = commits.where(Run.committed_at >= main.runs[0].committed_at)
    if main.runs and main.newer:
        # Up to where the next window starts, so that no commit falls between two.
        later = _commits(project, main.runs[-1].branch).where(place(main.runs[-1]) < _PLACE)
        if following := session.scalar(later.order_by(*_ORDER).limit(1)):
            commits = commits.where(Run.committed_at <= following.committed_at)
    found = _last(session, commits, limit + 1)
    return Window(found[-limit:], older=len(found) > limit, newer=False)


def newest(
    session: Session, project: Project, branch: str | None, before: Run | None = None
) -> Run | None:
    """The latest commit that has a result."""
    commits = _commits(project, branch).where(Run.state == "done")
    if before is not None:
        commits = commits.where(place(before) > _PLACE)
    return next(iter(_last(session, commits, 1)), None)


def of_commit(session: Session, project: Project, commit: str, *, prefix: bool) -> list[Run]:
    """Every run of a commit, or of the commits that start so."""
    matches = Run.commit.startswith(commit, autoescape=True) if prefix else Run.commit == commit
    return list(session.scalars(select(Run).where(Run.project_id == project.id, matches)))


def standing(session: Session, project: Project, branch: str) -> Run | None:
    """The run that speaks for a branch: that of its latest commit, in whatever state.

    A run of a few variants cannot pass a later commit, but it can fail one. A sweep does neither.
    """
    whole = next(iter(_last(session, _commits(project, branch), 1)), None)
    if whole and whole.commit:
        # One for each manifest that the commit was evaluated with.
        fellows = session.scalars(_commits(project, branch).where(Run.commit == whole.commit))
        whole = max(fellows, key=lambda run: (_failed(run), run.status != "pass", place(run)))
    recent = select(Run).where(Run.project_id == project.id, Run.branch == branch)
    tried = set()
    for run in session.scalars(recent.order_by(Run.id.desc()).limit(_RECENT)):
        asked = run.commit, run.manifest, *run.variants
        if run.parameters or not run.variants or asked in tried:
            continue
        tried.add(asked)
        if _failed(run) and (whole is None or place(run) > place(whole)):
            return run
    return whole


def batch(
    session: Session, project: Project, branch: str | None, *, after: int, limit: int
) -> list[Run]:
    """Runs of every kind, in the order of submission."""
    query = select(Run).where(Run.project_id == project.id, Run.id > after)
    if branch:
        query = query.where(Run.branch == branch)
    return list(session.scalars(query.order_by(Run.id).limit(limit)))


def figures(
    session: Session, runs: Sequence[Run], variants: Sequence[str] = ()
) -> dict[int, dict[str, Figures]]:
    """By run and variant, for the variants named or else for all."""
    metrics = select(func.json_object_agg(MetricRow.name, MetricRow.value))
    test = func.json_build_array(*(getattr(LeakageRow, field) for field in TEST_FIELDS))
    tests = select(func.json_agg(aggregate_order_by(test, LeakageRow.position)))
    query = select(
        VariantRow.run_id,
        VariantRow.name,
        VariantRow.status,
        metrics.where(MetricRow.variant_id == VariantRow.id).scalar_subquery(),
        tests.where(LeakageRow.variant_id == VariantRow.id).scalar_subquery(),
    ).where(VariantRow.run_id.in_([run.id for run in runs]))
    if variants:
        query = query.where(VariantRow.name.in_(variants))
    found: dict[int, dict[str, Figures]] = {run.id: {} for run in runs}
    for run_id, name, status, values, rows in session.execute(query.order_by(VariantRow.id)):
        leakage = [dict(zip(TEST_FIELDS, row, strict=True)) for row in rows or ()]
        found[run_id][name] = Figures(status, values or {}, leakage)
    return found


def _failed(run: Run) -> bool:
    return run.state == "error" or run.status in ("fail", "error")


def _commits(project: Project, branch: str | None) -> Select[Run]:
    query = select(Run).where(Run.project_id == project.id, Run.current)
    return query if branch is None else query.where(Run.branch == branch)


def _last(session: Session, commits: Select[Run], limit: int) -> list[Run]:
    latest_first = commits.order_by(*(column.desc() for column in _ORDER))
    return list(session.scalars(latest_first.limit(limit)))[::-1]
