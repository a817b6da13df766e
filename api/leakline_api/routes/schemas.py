"""What REST answers."""

from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict

from leakline.progress import Event
from leakline.result import Result, Status, Verdict
from leakline_api.store import results
from leakline_api.store.models import Run, RunState, VariantRow

__all__ = ["Failure", "Health", "History", "RunDetail", "RunSummary"]


class _Schema(BaseModel):
    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)


class Failure(_Schema):
    detail: str


class Health(_Schema):
    ready: bool
    database: bool
    workers: int


class LeakageOutcome(_Schema):
    name: str
    verdict: Verdict
    expect: Literal["leak", "no-leak"]
    waived: bool
    traces: int
    max_t: float | None
    threshold: float | None


class Outcome(_Schema):
    status: Status
    metrics: dict[str, float]
    leakage: list[LeakageOutcome]

    @classmethod
    def of(cls, row: VariantRow) -> Self:
        leakage = [LeakageOutcome.model_validate(test) for test in row.leakage]
        return cls(status=row.status, metrics=row.values, leakage=leakage)


class _Run(_Schema):
    id: int
    project: str
    page: str
    """The path of the run's page."""
    state: RunState
    status: Status | None
    """The worst status of any variant, once the state is `done`."""
    error: str | None
    """Why the state is `error`."""
    repository: str | None
    commit: str | None
    branch: str | None
    base: str | None
    manifest: str
    variants: list[str]
    """Those asked for. Empty stands for all."""
    attempt: int
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class RunSummary(_Run):
    outcomes: dict[str, Outcome]
    """By variant."""

    @classmethod
    def of(cls, run: Run) -> Self:
        return cls(**_common(run), outcomes={row.name: Outcome.of(row) for row in run.outcomes})


class RunDetail(_Run):
    progress: list[Event]
    result: Result | None
    """As `leakline run --json` prints it, once the state is `done`."""

    @classmethod
    def of(cls, run: Run) -> Self:
        progress = [Event(**step) for step in run.progress]
        return cls(**_common(run), progress=progress, result=results.result_of(run))


class History(_Schema):
    runs: list[RunSummary]
    """Newest first."""
    next: str | None
    """The path of the next page, if there is one."""


def _common(run: Run) -> dict[str, Any]:
    columns = {name: getattr(run, name) for name in _Run.model_fields if name != "page"}
    return columns | {"project": run.project.name, "page": f"/runs/{run.id}"}
