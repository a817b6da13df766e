"""Limits on metrics."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

from leakline import metrics, parts
from leakline.comparison.limits import Limit
from leakline.errors import InputError, suggest
from leakline.manifest.schema import VariantSpec
from leakline.metrics import METRICS, Metric
from leakline.result import BudgetResult

if TYPE_CHECKING:
    from leakline.evaluation.variant import Findings

__all__ = ["judge", "judge_all", "validate", "validate_views"]


def validate(budgets: Mapping[str, str]) -> None:
    for name, limit in budgets.items():
        at = ("budgets", name)
        metric = metrics.find(name)
        if metric is None:
            raise InputError(f'has a budget for "{name}", {_why_unknown(name)}', at)
        if Limit.parse(metric, limit) is None:
            fixed = "at most 60" if metric.better == "lower" else "at least -0.1"
            hint = f' In words, it is "{fixed}".' if limit.startswith("at ") else ""
            raise InputError(f'has the budget "{limit}". Expected one such as 60 or +2%.{hint}', at)


def validate_views(spec: VariantSpec) -> None:
    """Regions and modules, unlike views, are known only once they are measured."""
    views = spec.ppa.all_views
    for metric in metrics.known(spec.budgets):
        if metric.per == "view" and (view := metric.part) and view not in views:
            raise InputError(
                f'has a budget for "{metric.name}", but no view "{view}".{suggest(view, views)}',
                ("budgets", metric.name),
            )


def _why_unknown(name: str) -> str:
    plain = name.partition("@")[0]
    if plain not in METRICS:
        return f"which is no metric.{suggest(plain, METRICS)}"
    if (per := METRICS[plain].per) is None:
        return f"but {plain} is not measured by view, region or module."
    return f'where "@" needs a {per}, of at most {metrics.LONGEST_PART} printable characters.'


def judge_all(
    spec: VariantSpec, found: "Findings", values: Mapping[str, float], skipped: Collection[str]
) -> list[BudgetResult]:
    judged = []
    for name, limit in spec.budgets.items():
        budget = judge(name, limit, values, () if spec.spike else skipped)
        if (metric := metrics.find(name)) and budget.state == "broken" and name not in values:
            needs_rtl = metric.ppa or metric.plain in ("cycles", "time_us")
            hint = ", as that needs RTL" if spec.spike and needs_rtl else _hint(metric, found)
            budget = budget.model_copy(update={"detail": budget.detail + hint})
        judged.append(budget)
    return judged


def _hint(metric: Metric, found: "Findings") -> str:
    names = []
    if metric.per == "module" and (area := found.area):
        names = [parts.inner_path(module.path, area) or module.path for module in area.modules]
    elif metric.per == "region" and found.performance:
        names = [region.name for region in found.performance.regions]
    if metric.part is None or metric.part in names:
        return ""
    return suggest(metric.part, names).replace("\n", ". ")


def judge(
    name: str, limit: str, values: Mapping[str, float], skipped: Collection[str]
) -> BudgetResult:
    """A metric that should have been measured and was not breaks its budget."""
    metric, value = metrics.find(name), values.get(name)
    if metric and metric.ppa and "ppa" in skipped:
        return BudgetResult(metric=name, limit=limit, state="skipped", detail="PPA was skipped")
    if metric is None or value is None:
        return BudgetResult(metric=name, limit=limit, state="broken", detail="it was not measured")
    parsed = Limit.parse(metric, limit)
    if parsed is None or parsed.kind != "absolute":
        detail = "there is no commit to compare with"
        if metric.plain == "slack_ns" and parsed and parsed.kind == "difference":
            detail += f'. A sign makes it a change: a fixed limit is "at least {limit}"'
        return BudgetResult(metric=name, limit=limit, state="skipped", detail=detail)
    held = metric.within(value, parsed.bound())
    detail = f"measured {metric.format(value)}"
    return BudgetResult(metric=name, limit=limit, state="held" if held else "broken", detail=detail)
