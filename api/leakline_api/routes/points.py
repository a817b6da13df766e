"""A run as trends and exports give it, and what they are asked with."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from fastapi import Query
from pydantic import BaseModel, ConfigDict, Field

from leakline.result import Status, Verdict
from leakline_api.routes.schemas import Failure
from leakline_api.store.models import Run, RunState
from leakline_api.store.trends import Figures
from leakline_api.submission import PLAIN_TEXT

__all__ = ["FAILURES", "Export", "Name", "Point", "Trend", "Variants"]

FAILURES: dict[int | str, dict[str, Any]] = {
    status: {"content": {"application/json": {"schema": Failure.model_json_schema()}}}
    for status in (401, 404, 422, 503)
}
"""Spelled out, as FastAPI would give a failure the media type of the route's success."""

Name = Annotated[str, Query(max_length=255, pattern=PLAIN_TEXT)]
Variants = Annotated[
    Sequence[Annotated[str, Field(max_length=255, pattern=PLAIN_TEXT)]],
    Query(max_length=100, description="Only these variants. Repeat it for each."),
]


class _Schema(BaseModel):
    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)


class LeakageFigures(_Schema):
    name: str
    verdict: Verdict
    expect: Literal["leak", "no-leak"]
    waived: bool
    timing_leak: bool
    traces: int
    max_t: float | None
    """1,000,000 stands for infinity."""
    threshold: float | None


class VariantFigures(_Schema):
    status: Status
    """By its own checks. The gate may fail more, and its verdict is the run's `status`."""
    metrics: dict[str, int | float]
    """A metric that was not measured is absent. `NAME@PART` is of a view, region or module."""
    leakage: list[LeakageFigures]
    speedup_in: Literal["cycles", "instructions"] | None = None
    """What `speedup` is a ratio of. It is instructions for a variant that runs on Spike."""


class Point(_Schema):
    run: int
    commit: str | None
    branch: str | None
    committed_at: datetime
    title: str | None
    author: str | None
    current: bool
    """Whether the run stands for its commit on its branch."""
    state: RunState
    status: Status | None
    """The gate's verdict."""
    variants: dict[str, VariantFigures]

    @classmethod
    def of(cls, run: Run, figures: Mapping[str, Figures]) -> Self:
        own = {"run": run.id, "committed_at": run.committed_at.astimezone(UTC), "variants": figures}
        columns = {name: getattr(run, name) for name in cls.model_fields if name not in own}
        return cls.model_validate(columns | own)


class Export(_Schema):
    project: str
    runs: list[Point]


class Trend(_Schema):
    branch: str | None
    """Null for all branches, which is the default while the default branch has no run."""
    commits: list[Point]
    """The oldest first."""
    older: str | None
    newer: str | None
    """The paths of the neighbouring windows, if there are any."""
