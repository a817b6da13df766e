"""A result as it is stored: whole, and as rows for lists and trends."""

import json
from typing import Any

from leakline.result import LeakageResult, Result, VariantResult
from leakline_api.store.models import LeakageRow, MetricRow, Run, VariantRow, storable

__all__ = ["document", "leakage_of", "result_of", "rows"]

_LEAKAGE_COLUMNS = ("verdict", "expect", "timing_leak", "waived", "traces", "max_t", "threshold")


def document(result: Result) -> Any:
    """The result as ``leakline run --json`` prints it."""
    return json.loads(result.model_dump_json())


def result_of(run: Run) -> Result | None:
    return None if run.result is None else Result.model_validate(run.result)


def rows(run_id: int, result: Result) -> list[VariantRow]:
    return [_row(run_id, name, variant) for name, variant in result.variants.items()]


def leakage_of(row: LeakageRow) -> LeakageResult:
    """As much of a test's result as its row holds."""
    return LeakageResult(name=row.name, **{name: getattr(row, name) for name in _LEAKAGE_COLUMNS})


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
