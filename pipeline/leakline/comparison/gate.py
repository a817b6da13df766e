"""Compares a result with its base, and gives the verdict."""

from collections.abc import Collection, Iterator, Mapping

from leakline import metrics, parts
from leakline.comparison import modules
from leakline.comparison.failures import failures
from leakline.comparison.limits import Limit
from leakline.comparison.model import (
    Comparison,
    LeakageChange,
    LeakageOutcome,
    MetricChange,
    Objection,
    ObjectionKind,
    Standard,
    VariantComparison,
)
from leakline.comparison.notes import ignored_its_library, notes
from leakline.comparison.standard import kept_as, lapses, next_standard
from leakline.result import BudgetResult, Result, Status, VariantResult

__all__ = ["compare"]

_GRAVEST_FIRST: tuple[ObjectionKind, ...] = (
    *("leak", "problem", "attack", "control"),
    *("inconclusive", "weakened", "budget", "missing-metric"),
)
_BEST_FIRST: tuple[Status, ...] = ("pass", "fail", "error")


def compare(
    head: Result,
    base: Result | None = None,
    *,
    standard: Standard | None = None,
    accepted: Collection[str] = (),
    only: Collection[str] = (),
) -> Comparison:
    """Metrics and verdicts are compared with ``base``, and the checks with ``standard``.

    That is by default the one that ``base`` sets. ``accepted`` holds ids of objections. ``only``
    has the names or patterns of the variants that were asked for, if not all were.
    """
    if standard is None and base is not None:
        standard = next_standard(None, base)
    objections = list(lapses(standard, head, frozenset(accepted), only))
    standard = standard or Standard()
    if base is not None:
        objections = list(_dated(objections, standard, base, only))
    budgets = {}
    for name, variant in head.variants.items():
        before = _counterpart(name, base)
        earlier = _earlier(variant, before, standard.values.get(name, {}))
        budgets[name] = [_judge(budget, variant, earlier) for budget in variant.budgets]
        own = list(failures(name, variant, budgets[name], before, base is not None))
        if variant.status != "pass" and not own:
            message = f"{name}: its status is {variant.status}, for no reason that is recorded"
            own = [Objection(kind="problem", variant=name, message=message)]
        objections += own
    objections.sort(key=lambda o: (o.accepted, _GRAVEST_FIRST.index(o.kind), o.new is False))

    def status(name: str, own: Status) -> Status:
        against = (o for o in objections if not o.accepted and o.concerns(name))
        return "fail" if own == "pass" and any(against) else own

    variants = {}
    for name, variant in head.variants.items():
        before = _counterpart(name, base)
        variants[name] = VariantComparison(
            status=status(name, variant.status),
            presence="added" if base and before is None else "kept",
            metrics=_metrics(before, variant),
            modules=modules.moved(before, variant),
            leakage=_leakage(before, variant),
            unselected=variant.unselected.count if variant.unselected else 0,
            budgets=budgets[name],
        )
    for name in (o.variant for o in objections if o.variant not in head.variants):
        before = _counterpart(name, base)
        variants[name] = VariantComparison(
            status=status(name, "pass"),
            presence="removed",
            metrics=_metrics(before, None),
            leakage=_leakage(before, None),
        )
    statuses = (head.status, *(variant.status for variant in variants.values()))
    return Comparison(
        status=max(statuses, key=_BEST_FIRST.index),
        has_base=base is not None,
        variants=variants,
        objections=objections,
        notes=list(notes(head, base, standard, variants)),
    )


def _dated(
    objections: list[Objection], standard: Standard, base: Result, only: Collection[str]
) -> Iterator[Objection]:
    inherited = {old.id for old in lapses(standard, base, (), only)} if objections else set()
    return (o.model_copy(update={"new": o.id not in inherited}) for o in objections)


def _counterpart(name: str, base: Result | None) -> VariantResult | None:
    return None if base is None else base.variants.get(name)


def _earlier(
    variant: VariantResult, base: VariantResult | None, last: Mapping[str, float]
) -> dict[str, float]:
    """What each of a variant's budgets is relative to."""
    earlier = {}
    for metric in metrics.known(budget.metric for budget in variant.budgets):
        value = _of_base(base, variant, metric.name)
        value = last.get(kept_as(metric.name, variant)) if value is None else value
        if value is not None and not (metric.ppa and base and ignored_its_library(base)):
            earlier[metric.name] = value
    return earlier


def _of_base(base: VariantResult | None, head: VariantResult | None, metric: str) -> float | None:
    if base is None or (head and kept_as(metric, head) != kept_as(metric, base)):
        return None
    return parts.value(base, metric)


def _judge(
    budget: BudgetResult, variant: VariantResult, earlier: Mapping[str, float]
) -> BudgetResult:
    metric, value = metrics.find(budget.metric), variant.metrics.get(budget.metric)
    limit = metric and Limit.parse(metric, budget.limit)
    if budget.state != "skipped" or not limit or limit.kind == "absolute" or value is None:
        return budget
    metric = limit.metric
    if metric.name not in earlier:
        return budget.model_copy(update={"detail": "there is no earlier value to compare with"})
    change = MetricChange(base=earlier[metric.name], value=value)
    bound = limit.bound(earlier[metric.name])
    percent = "" if change.percent is None or metric.signed else f" ({change.percent:+,.2f}%)"
    detail = (
        f"from {metric.format(earlier[metric.name])} to {metric.format(value)}{percent}, "
        f"where the limit is {metric.format(bound)}"
    )
    state = "held" if metric.within(value, bound) else "broken"
    return budget.model_copy(update={"state": state, "detail": detail})


def _metrics(base: VariantResult | None, head: VariantResult | None) -> dict[str, MetricChange]:
    def change(name: str) -> MetricChange:
        value = parts.value(head, name) if head else None
        return MetricChange(base=_of_base(base, head, name), value=value)

    names = metrics.ordered(name for side in (base, head) if side for name in side.metrics)
    return {name: change(name) for name in names}


def _leakage(base: VariantResult | None, head: VariantResult | None) -> dict[str, LeakageChange]:
    shown = set(LeakageOutcome.model_fields)
    old, new = (
        {test.name: LeakageOutcome(**test.model_dump(include=shown)) for test in tests}
        for tests in (base.leakage if base else (), head.leakage if head else ())
    )
    unselected = head.unselected.leakage if head and head.unselected else ()
    names = (name for name in new | old if name not in unselected)
    return {name: LeakageChange(base=old.get(name), head=new.get(name)) for name in names}
