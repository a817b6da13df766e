"""A project's whole history as CSV or JSON, for a browser and for programs."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from leakline.metrics import METRICS, ordered
from leakline_api.routes import access, paging
from leakline_api.routes.access import ProjectName
from leakline_api.routes.context import Context, Service
from leakline_api.routes.points import FAILURES, Export, Point, Variants
from leakline_api.routes.rendering import download_headers
from leakline_api.store import trends
from leakline_api.store.models import Project

__all__ = ["router"]

_BATCH = 100
_RUN_COLUMNS = ("commit", "branch", "committed_at", "title", "author", "current", "state", "status")
_FIRST_METRICS = (
    *("cycles", "speedup", "code_bytes", "area_um2", "area_overhead_pct"),
    *("cells", "flip_flops", "critical_path_ns"),
)
"""Columns keep their places, so every other metric follows the test's."""
_LATER_COLUMNS = (
    *("instructions", "time_us", "data_bytes", "area_ge", "luts", "fpga_flip_flops", "slack_ns"),
    *("max_mhz", "power_mw", "internal_mw", "switching_mw", "static_mw", "energy_nj"),
    *("energy_ratio", "speedup_in"),
)
"""A new metric or other column goes at the end."""
_HEADER = (
    *("run", *_RUN_COLUMNS, "variant", "variant_status", *_FIRST_METRICS),
    *("test", *trends.TEST_FIELDS[1:], "other_metrics", *_LATER_COLUMNS),
)
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
"""With their full-width forms, which some spreadsheets take for the same."""


def export_csv(
    project: ProjectName, service: Service, branch: paging.Branch = None, variant: Variants = ()
) -> StreamingResponse:
    """Every run, the oldest first, with a row for each leakage test of each variant."""
    known = _project(service, project)
    return _download(_csv(_batches(service, known, branch, variant)), known, "csv", "text/csv")


def export_json(
    project: ProjectName, service: Service, branch: paging.Branch = None, variant: Variants = ()
) -> StreamingResponse:
    """Every run, the oldest first, with the figures of its variants."""
    known = _project(service, project)
    text = _json(known, _batches(service, known, branch, variant))
    return _download(text, known, "json", "application/json")


def _project(service: Context, name: str) -> Project:
    with service.snapshot() as session:
        return access.project_named(session, name)


def _batches(
    service: Context, project: Project, branch: str | None, variants: Sequence[str]
) -> Iterator[list[Point]]:
    """No connection is held between batches, so a slow reader keeps none from others."""
    last = 0
    while True:
        with service.snapshot() as session:
            runs = trends.batch(session, project, branch, after=last, limit=_BATCH)
            figures = trends.figures(session, runs, variants)
        if not runs:
            return
        yield [Point.of(run, figures[run.id]) for run in runs if figures[run.id] or not variants]
        last = runs[-1].id


def _json(project: Project, batches: Iterable[list[Point]]) -> Iterator[str]:
    yield Export(project=project.name, runs=[]).model_dump_json().removesuffix("]}")
    separator = "\n"
    for points in filter(None, batches):
        yield separator + ",\n".join(point.model_dump_json() for point in points)
        separator = ",\n"
    yield "\n]}\n"


def _csv(batches: Iterable[list[Point]]) -> Iterator[str]:
    yield _lines([_HEADER])
    for points in filter(None, batches):
        yield _lines(row for point in points for row in _rows(point))


def _rows(point: Point) -> Iterator[list[Any]]:
    fields = point.model_dump(mode="json", exclude={"variants"})
    run = [point.run, *(_cell(fields[column]) for column in _RUN_COLUMNS)]
    if not point.variants:
        yield run
    for name, outcome in point.variants.items():
        values = outcome.metrics
        variant = [*run, _cell(name), outcome.status, *map(values.get, _FIRST_METRICS)]
        others = {metric: values[metric] for metric in ordered(values) if metric not in METRICS}
        cells = {**values, "speedup_in": outcome.speedup_in}
        later = [json.dumps(others) if others else None, *map(cells.get, _LATER_COLUMNS)]
        if not outcome.leakage:
            yield [*variant, *[None] * len(trends.TEST_FIELDS), *later]
        for test in outcome.leakage:
            yield [*variant, *(_cell(getattr(test, field)) for field in trends.TEST_FIELDS), *later]


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) and (
        value.startswith(("\t", "\r", "\n")) or value.lstrip().startswith(_FORMULA_STARTS)
    ):
        return f"'{value}"
    return value


def _lines(rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([*row, *[None] * (len(_HEADER) - len(row))] for row in rows)
    return text.getvalue()


def _download(
    text: Iterator[str], project: Project, suffix: str, media_type: str
) -> StreamingResponse:
    headers = download_headers(f"{project.name}.{suffix}")
    return StreamingResponse(text, media_type=media_type, headers=headers)


_pages = APIRouter(include_in_schema=False)
_rest = APIRouter(
    prefix="/api/v1",
    tags=["trends"],
    dependencies=[access.BEARER],
    responses=FAILURES,
)
router = APIRouter()
for _each in (_pages, _rest):
    _each.add_api_route(
        "/projects/{project}/export.csv",
        export_csv,
        response_class=StreamingResponse,
        responses={200: {"content": {"text/csv": {"schema": {"type": "string"}}}}},
    )
    _each.add_api_route(
        "/projects/{project}/export.json", export_json, responses={200: {"model": Export}}
    )
    router.include_router(_each)
