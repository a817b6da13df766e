"""How one variant of a result differs from its standard."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from leakline import metrics, parts
from leakline.comparison import outline, weakening
from leakline.comparison.costs import Stakes
from leakline.comparison.model import VariantStandard
from leakline.comparison.rules import Json, Loss
from leakline.comparison.spelling import stem
from leakline.comparison.weakening import Change
from leakline.errors import some
from leakline.result import VariantResult

__all__ = ["BOXES", "Review", "black_boxes", "ppa_metrics", "review_of"]

BOXES = ("black_boxes",)


@dataclass(frozen=True)
class Review:
    defined: list[Change]
    outlined: list[Change]
    measured: list[Change]
    """Under the keys of :func:`_measurements`."""


def review_of(
    name: str,
    former: VariantStandard,
    variant: VariantResult,
    others: Mapping[str, VariantStandard],
) -> Review:
    old, new = former.definition, variant.definition
    defined: Iterable[Change] = ()
    outlined: Iterable[Change] = ()
    ratios = _ratios(name, others)
    if old is not None and new is not None:
        defined = weakening.between(old, new, ratios)
    if new is not None and former.outline:
        outlined = outline.changes(former.outline, outline.of_definition(new))
    elif new is None and variant.status != "error":
        known = (outline.of_definition(old) if old else {}) | (former.outline or {})
        outlined = outline.changes(known, outline.of_result(variant))
    told = any(change.loss and change.path == ("ppa", *BOXES) for change in defined)
    boxed = _boxed(former, variant, None if told else Stakes(old or {}, ratios))
    return Review(list(defined), list(outlined), [*_measurements(former, variant), *boxed])


def _ratios(name: str, others: Mapping[str, VariantStandard]) -> set[str]:
    definitions: list[Json] = [other.definition or {} for other in others.values()]
    return {
        metric.plain
        for other in definitions
        if stem(other.get("baseline", "")) == name
        for metric in metrics.known(other.get("budgets", ()))
        if metric.against_baseline
    }


def ppa_metrics(names: Iterable[str]) -> set[str]:
    return {metric.name for metric in metrics.known(names) if metric.ppa}


def black_boxes(variant: VariantResult) -> list[str] | None:
    area = variant.area
    return sorted(parts.inner_path(box.path, area) for box in area.black_boxes) if area else None


def _boxed(
    former: VariantStandard, variant: VariantResult, stakes: Stakes | None
) -> Iterator[Change]:
    """The RTL alone can bring more under a pattern of ``ppa.black_boxes``."""
    old, new = former.black_boxes, black_boxes(variant)
    if new is None or old == new:
        return
    moved = []
    if old is not None and stakes is not None and stakes.on_netlist:
        moved = sorted({*new} ^ {*old} if stakes.is_yardstick else {*new} - {*old})
    yield Change(BOXES, Loss(some(moved, 3), old, moved) if moved else None)


def _is_missed(name: str, former: VariantStandard, variant: VariantResult) -> bool:
    """Whether a metric that the result does not list is an objection of its own."""
    metric = metrics.find(name)
    if metric is None or metric.per != "view" or metric.part is None:
        return parts.value(variant, name) is None
    if metric.plain in former.metrics and metric.plain not in variant.metrics:
        return False
    # A view's removal is told once, and the only view has no metrics under its name.
    views = {other.part for other in metrics.known(variant.metrics) if other.per == "view"}
    return metric.part in views and len(views - {None}) > 1


def _measurements(former: VariantStandard, variant: VariantResult) -> Iterator[Change]:
    """Paths are ``metrics.NAME``, ``skipped.PART`` and ``unobserved``."""
    checks: Json = former.definition or former.outline or {}
    tested = bool(checks.get("leakage") or checks.get("attacks"))
    of_ppa = ppa_metrics([*former.metrics, *checks.get("budgets", ())])
    needed = {"leakage": tested, "ppa": bool(of_ppa)}
    for part in sorted({*former.skipped} ^ {*variant.skipped}):
        lost = part in variant.skipped and needed[part]
        yield Change(("skipped", part), Loss("", None, None) if lost else None)
    for metric in sorted({*variant.metrics} - {*former.metrics}):
        yield Change(("metrics", metric), None)
    if variant.problems:  # They fail already, and explain what is missing.
        return
    for metric in former.metrics:
        if metric not in variant.metrics and not (metric in of_ppa and "ppa" in variant.skipped):
            missed = _is_missed(metric, former, variant)
            yield Change(("metrics", metric), Loss("", None, None) if missed else None)
    if former.unobserved != (signals := sorted(variant.unobserved)):
        allowed = signals if former.unobserved is None or not tested else former.unobserved
        hidden = sorted({*signals} - {*allowed})
        kept = sorted({*signals} - {*hidden})
        yield Change(("unobserved",), Loss(some(hidden, 1), kept, hidden) if hidden else None)
