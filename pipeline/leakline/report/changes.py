"""How a comparison is phrased. Every function returns plain text, for any medium to escape."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from leakline import metrics
from leakline.comparison import (
    Comparison,
    LeakageOutcome,
    MetricChange,
    ModuleChange,
    Objection,
    ObjectionKind,
    VariantComparison,
)
from leakline.errors import some
from leakline.report import wording
from leakline.report.tables import Cell, Row, Table
from leakline.result import LeakageResult
from leakline.spike.results import counts_instructions

__all__ = [
    "TITLES",
    "as_test",
    "change",
    "compared_with",
    "is_leading",
    "label",
    "leading",
    "lesser",
    "modules",
    "one_line",
    "repository_file",
    "tally",
    "value",
]

TITLES: dict[ObjectionKind, str] = {
    "leak": "Leak",
    "problem": "Problem",
    "attack": "Failed attack check",
    "control": "Failed control",
    "inconclusive": "Inconclusive test",
    "weakened": "Weakened check",
    "budget": "Broken budget",
    "missing-metric": "Missing metric",
}

_ALSO_LEADING = ("code_bytes", "luts", "power_mw")
_LESSER_NAMED = 12
_TONES: dict[str | None, wording.Tone] = {"better": "good", "worse": "caution"}

_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def one_line(text: str) -> str:
    """Without line breaks, controls, or marks that reverse the text after them."""
    return _UNPRINTABLE.sub("\ufffd", " ".join(text.split()))


def repository_file(file: str | None) -> str | None:
    """None for a file of a library, or one outside the repository."""
    if not file or ":" in file.partition("/")[0]:
        return None
    path = PurePosixPath(file)
    return None if path.is_absolute() or ".." in path.parts else str(path)


def tally(objections: list[Objection]) -> str:
    """Such as ``2 leaks, 1 weakened check``."""
    kinds = Counter(objection.kind for objection in objections)
    return ", ".join(wording.count(number, TITLES[kind].lower()) for kind, number in kinds.items())


def compared_with(comparison: Comparison, base: str | None) -> str:
    if comparison.has_base:
        return f"Compared with {base or 'an earlier result'}."
    return f"There is no result to compare with{f' ({base})' if base else ''}."


def label(metric: str, variant: VariantComparison | None = None) -> str:
    known = metrics.find(metric)
    counted = metric == "speedup" and variant is not None and _is_counted(variant)
    return (known.label if known else metric) + " in instructions" * counted


def _is_counted(variant: VariantComparison) -> bool:
    return counts_instructions(
        [name for name, it in variant.metrics.items() if it.value is not None]
    )


def value(metric: str, number: float | None) -> str:
    if number is None:
        return "–"
    known = metrics.find(metric)
    return known.format(number) if known else f"{number:,g}"


def change(metric: str, moved: MetricChange) -> str:
    """Such as ``+3.20%, worse``. Empty if nothing moved, or one side was not measured."""
    if not moved.delta:
        return ""
    return ", ".join(filter(None, (_size(metric, moved), moved.direction(metric))))


def _size(metric: str, moved: MetricChange) -> str:
    if not moved.delta:
        return ""
    known = metrics.find(metric)
    if known and known.unit == "%":
        return f"{moved.delta:+,.2f} points"
    if known and known.signed:
        return f"{moved.delta:+,.4g} {known.unit}"
    if moved.percent is None or abs(moved.percent) < 0.005:
        return f"{moved.delta:+,.4g}"
    return f"{moved.percent:+,.2f}%"


def is_leading(metric: str, budgeted: Collection[str] = ()) -> bool:
    """Whether its change gets a row. Most of the others follow from these."""
    known = metrics.find(metric)
    return known is None or known.headline or metric in _ALSO_LEADING or metric in budgeted


def leading(variant: VariantComparison) -> dict[str, MetricChange]:
    """Those of them that changed, came or went."""
    wanted = {budget.metric for budget in variant.budgets}
    wanted |= {"instructions"} if _is_counted(variant) else set()
    return {
        name: variant.metrics[name]
        for name in metrics.ordered(variant.metrics)
        if variant.metrics[name].base != variant.metrics[name].value and is_leading(name, wanted)
    }


def lesser(variant: VariantComparison) -> str:
    """The other metrics that moved, such as ``Cells +1.20%, Slack -0.05 ns``."""
    names = metrics.ordered(variant.metrics.keys() - leading(variant).keys())
    sizes = ((name, _size(name, variant.metrics[name])) for name in names)
    return some([f"{label(name)} {size}" for name, size in sizes if size], _LESSER_NAMED)


def modules(moved: Sequence[ModuleChange]) -> Table | None:
    def cells(name: str, change: MetricChange) -> list[Cell]:
        metric = metrics.METRICS[name]
        if change.delta is None or change.value is None:
            return [Cell(), Cell()]
        difference = Cell("0", "same", "neutral")
        if change.delta:
            sign = "+" if change.delta > 0 else ""
            share = "new" if change.percent is None else wording.percent(change.percent / 100)
            tone = _TONES.get(change.direction(name))
            difference = Cell(sign + metric.number(change.delta), share, tone)
        return [Cell(metric.number(change.value)), difference]

    rows = [
        Row([Cell(it.path), *cells("area_um2", it.area_um2), *cells("power_mw", it.power_mw)])
        for it in moved
    ]
    columns = ["Module", "Area, µm²", "Change, µm²", "Power, mW", "Change, mW"]
    caption = "Each without the modules inside it. Power is of the first view."
    return (
        Table("Modules that moved most", columns, rows, caption=caption).filled() if rows else None
    )


def as_test(outcome: LeakageOutcome) -> LeakageResult:
    """For the phrases of :mod:`leakline.report.wording`."""
    return LeakageResult(name="", **outcome.model_dump())
