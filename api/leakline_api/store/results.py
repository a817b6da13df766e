"""A result as it is stored: whole, and as rows for lists and trends."""

import json
from typing import Any

from pydantic import BaseModel

from leakline.comparison import Comparison, compare
from leakline.errors import storable
from leakline.result import Result, VariantResult
from leakline_api.store.models import LeakageRow, MetricRow, Run, VariantRow

__all__ = ["comparison_of", "document", "result_of", "rows"]

_LEAKAGE_COLUMNS = ("verdict", "expect", "timing_leak", "waived", "traces", "max_t", "threshold")


def document(model: BaseModel) -> Any:
    """As the command line prints it."""
    return json.loads(model.model_dump_json())


def result_of(run: Run) -> Result | None:
    return Result.model_validate(run.result) if run.state == "done" else None


def comparison_of(run: Run) -> Comparison | None:
    """A run that was stored before there were gates is judged by itself."""
    if run.state != "done":
        return None
    if run.comparison is None:
        return compare(Result.model_validate(run.result))
    return Comparison.model_validate(run.comparison)


def rows(run_id: int, result: Result) -> list[VariantRow]:
    return [_row(run_id, name, variant) for name, variant in result.variants.items()]


def _row(run_id: int, name: str, variant: VariantResult) -> VariantRow:
    return VariantRow(
        run_id=run_id,
        name=storable(name),
        status=variant.status,
        baseline=variant.baseline and storable(variant.baseline),
        metrics=[MetricRow(name=metric, value=value) for metric, value in variant.metrics.items()],
        leakage=[
            LeakageRow(
                position=position,
                name=storable(test.name),
                **{column: getattr(test, column) for column in _LEAKAGE_COLUMNS},
            )
            for position, test in enumerate(variant.leakage)
        ],
    )
