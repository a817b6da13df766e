"""Metrics and max |t| over commits: the page, and the same as JSON."""

from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Request, Response
from sqlalchemy.orm import Session

from leakline.metrics import METRICS, find
from leakline_api.routes import access, choices, paging
from leakline_api.routes.access import ProjectName
from leakline_api.routes.context import Service
from leakline_api.routes.panels import LEAKAGE, Timeline
from leakline_api.routes.points import FAILURES, Name, Point, Trend, Variants
from leakline_api.routes.rendering import render
from leakline_api.store import history, trends
from leakline_api.store.models import LARGEST_ID, Project

__all__ = ["router"]

router = APIRouter()

_ALL = "all"
_OVERVIEW = "overview"
_FEW_VARIANTS = 3
"""Up to so many, the overview is plotted unless one measure is asked for."""

_Before = Annotated[
    int | None, Query(ge=1, le=LARGEST_ID, description="Commits older than this run's.")
]
_After = Annotated[
    int | None, Query(ge=1, le=LARGEST_ID, description="Commits newer than this run's.")
]


@router.get(
    "/api/v1/projects/{project}/trends",
    tags=["trends"],
    dependencies=[access.BEARER],
    responses=FAILURES,
)
def get_trends(
    project: ProjectName,
    request: Request,
    service: Service,
    branch: paging.Branch = None,
    variant: Variants = (),
    before: _Before = None,
    after: _After = None,
    limit: paging.Limit = 50,
) -> Trend:
    """The figures of a branch's commits in the order of history. By default, the latest."""
    with service.snapshot() as session:
        known = access.project_named(session, project)
        branch = branch or choices.main_branch(session, known)
        window = _window(session, known, branch, before, after, limit)
        figures = trends.figures(session, window.runs, variant)
        commits = [Point.of(run, figures[run.id]) for run in window.runs]
        return Trend(branch=branch, commits=commits, **_neighbours(request, window))


@router.get("/projects/{project}/trends", include_in_schema=False)
def trends_page(
    project: ProjectName,
    request: Request,
    service: Service,
    branch: paging.Branch = None,
    overlay: paging.Branch = None,
    variant: Variants = (),
    metric: Name = "",
    view: Literal["plots", "table"] = "plots",
    before: _Before = None,
    after: _After = None,
    limit: paging.Limit = 50,
) -> Response:
    if metric not in ("", _ALL, _OVERVIEW, LEAKAGE) and find(metric) is None:
        expected = ", ".join((_ALL, LEAKAGE, *METRICS, _OVERVIEW))
        raise HTTPException(422, f"metric: expected one of {expected}")
    with service.snapshot() as session:
        known = access.project_named(session, project)
        branch = branch or choices.main_branch(session, known)
        window = _window(session, known, branch, before, after, limit)
        overlay = overlay if branch and overlay != branch else None
        other = trends.alongside(session, known, overlay, window, limit) if overlay else None
        overlaid = other.runs if other else []
        figures = trends.figures(session, [*window.runs, *overlaid])
        branches = [*history.branches(session, known), branch, overlay]

    timeline = Timeline(window.runs, overlaid, figures)
    variants = list(dict.fromkeys(variant)) or timeline.variants
    measures = timeline.measures
    plain = [name for name in measures if name == LEAKAGE or name in METRICS]
    first = (LEAKAGE, "instructions") if timeline.counts_instructions else (LEAKAGE,)
    leading = [name for name in plain if name in first or METRICS[name].headline]
    few = len(variants) <= _FEW_VARIANTS
    metric = metric or (_OVERVIEW if few else next(iter(measures), _OVERVIEW))
    shown = {_ALL: plain, _OVERVIEW: leading}.get(metric, [metric])
    titles = {_OVERVIEW: "Overview", _ALL: "Everything", **measures}
    at_hand = [name for name in titles if name in (_OVERVIEW, *leading, metric)]
    return render(
        "trends.html",
        project=known,
        tab="trends",
        link=partial(choices.link, request),
        branches=list(dict.fromkeys(filter(None, branches))),
        branch=branch,
        overlay=overlay,
        other=other,
        chosen=list(dict.fromkeys(variant)),
        measures={name: titles[name] for name in at_hand},
        other_measures={name: title for name, title in titles.items() if name not in at_hand},
        metric=metric,
        asked_metric=request.query_params.get("metric"),
        view=view,
        limit=limit,
        timeline=timeline,
        sections=[each for name in shown if (each := timeline.section(name, variants)).panels],
        **_neighbours(request, window),
    )


def _window(
    session: Session,
    project: Project,
    branch: str | None,
    before: int | None,
    after: int | None,
    limit: int,
) -> trends.Window:
    if before and after:
        raise HTTPException(422, "expected before or after, not both")
    end, start = (access.run_numbered(session, n, project) if n else None for n in (before, after))
    return trends.window(session, project, branch, before=end, after=start, limit=limit)


def _neighbours(request: Request, window: trends.Window) -> dict[str, str | None]:
    first, last = (window.runs[0].id, window.runs[-1].id) if window.runs else (None, None)
    return {
        "older": choices.link(request, before=first, after=None) if window.older else None,
        "newer": choices.link(request, before=None, after=last) if window.newer else None,
    }
