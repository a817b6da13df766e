"""What a commit did to each variant, in the few words that fit a cell."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from leakline.comparison.model import (
    Comparison,
    LeakageChange,
    MetricChange,
    Objection,
    VariantComparison,
)
from leakline.report import wording
from leakline.result import Result, Status, VariantResult

__all__ = [
    "KINDS",
    "Cell",
    "Note",
    "against",
    "cells",
    "guilty_text",
    "judged",
    "percent",
]

KINDS = {
    "problem": "problem",
    "leak": "leak",
    "inconclusive": "inconclusive",
    "control": "missed control",
    "attack": "attack",
    "budget": "over budget",
    "missing-metric": "metric missing",
    "weakened": "weaker check",
}

# The others follow from these.
_METRICS = {
    "cycles": "cycles",
    "area_um2": "area",
    "critical_path_ns": "path",
    "energy_nj": "energy",
    "code_bytes": "code",
}


@dataclass(frozen=True)
class Note:
    text: str
    tone: str
    """``better``, ``worse`` or ``plain``."""
    metric: bool = False


@dataclass(frozen=True)
class Cell:
    status: Status
    removed: bool
    notes: list[Note]
    """What is wrong and what changed, the gravest first."""
    standing: wording.Label
    """What is known of its leakage, which a pass alone does not say."""


def cells(comparison: Comparison) -> dict[str, Cell]:
    return {
        name: Cell(
            variant.status,
            variant.presence == "removed",
            list(dict.fromkeys(_notes(variant, against(comparison, name)))),
            _standing(variant),
        )
        for name, variant in comparison.variants.items()
    }


def against(comparison: Comparison, name: str) -> list[Objection]:
    return [objection for objection in comparison.objections if objection.concerns(name)]


def judged(variant: VariantResult, by: VariantComparison) -> VariantResult:
    """With the gate's verdicts, which also count weaker checks and relative budgets."""
    budgets = by.budgets or variant.budgets
    return variant.model_copy(update={"status": by.status, "budgets": budgets})


def percent(change: MetricChange) -> str:
    """Such as ``+2.1%``. Empty if nothing changed."""
    if not change.delta:
        return ""
    sign = "+" if change.delta > 0 else "\N{MINUS SIGN}"
    if change.percent is None:
        return f"{sign}{abs(change.delta):,.4g}"
    size = abs(change.percent)
    return f"{sign}<0.1%" if size < 0.05 else f"{sign}{size:,.{0 if size >= 99.95 else 1}f}%"


def _is_mended(change: LeakageChange) -> bool:
    base, head = change.base, change.head
    if base is None or head is None:
        return False
    return (base.verdict, head.verdict, head.expect) == ("leak", "no-leak", "no-leak")


def guilty_text(objection: Objection, result: Result) -> str | None:
    """The line of source that an objection points at."""
    variant = result.variants.get(objection.variant)
    if variant is None or objection.file is None:
        return None
    sources = [
        s for test in variant.leakage if test.name == objection.subject for s in test.sources
    ]
    for place in (place for source in sources for place in (source, source.firmware) if place):
        if place.line == objection.line and _is_same_file(objection.file, place.file):
            return place.text
    return None


def _is_same_file(from_top: str, from_manifest: str | None) -> bool:
    parts = [part for part in PurePosixPath(from_manifest or "").parts if part != ".."]
    return bool(parts) and list(PurePosixPath(from_top).parts[-len(parts) :]) == parts


def _notes(variant: VariantComparison, objections: list[Objection]) -> Iterator[Note]:
    if variant.presence == "removed":
        yield Note("removed", "plain" if variant.status == "pass" else "worse")
        return
    for objection in objections:
        if not objection.accepted:
            is_new_leak = objection.kind == "leak" and objection.new
            yield Note("new leak" if is_new_leak else KINDS[objection.kind], "worse")
    if any(objection.accepted for objection in objections):
        yield Note("accepted", "plain")
    if variant.presence == "added":
        yield Note("added", "plain")
    # A leak that went away with a weaker test, or while another stays, has not been mended.
    doubtful = any(objection.kind in ("leak", "weakened") for objection in objections)
    if not doubtful and any(map(_is_mended, variant.leakage.values())):
        yield Note("mended", "better")
    moved = [(name, c) for name, c in variant.metrics.items() if name in _METRICS and c.delta]
    counted = variant.metrics.get("instructions")
    if counted and counted.delta and "cycles" not in variant.metrics:  # As on Spike.
        moved.append(("instructions", counted))
    for name, change in sorted(moved, key=lambda item: -abs(item[1].percent or 0)):
        tone = change.direction(name) or "plain"
        yield Note(f"{_METRICS.get(name, name)} {percent(change)}", tone, metric=True)


def _standing(variant: VariantComparison) -> wording.Label:
    tests = [change.head for change in variant.leakage.values() if change.head]
    guarded = [test for test in tests if test.expect == "no-leak"]
    if not tests:
        return wording.Label("leakage not assessed", "∅", "caution")
    if leaks := [test for test in guarded if test.verdict == "leak"]:
        return wording.label("waived-leak" if all(t.waived for t in leaks) else "leak")
    if any(test.verdict == "inconclusive" for test in tests):
        return wording.label("inconclusive")
    if guarded:
        return wording.label("no-leak")
    if all(test.verdict == "leak" for test in tests):
        return wording.label("expected-leak")
    return wording.Label(KINDS["control"], "✗", "bad")
