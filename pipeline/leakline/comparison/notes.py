"""What a comparison could not see."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping

from leakline.comparison import costs
from leakline.comparison.model import Standard, VariantComparison
from leakline.comparison.spelling import stem
from leakline.result import Result, VariantResult

__all__ = ["ignored_its_library", "notes"]

_NAMED = 5


def notes(
    head: Result, base: Result | None, standard: Standard, compared: Mapping[str, VariantComparison]
) -> Iterator[str]:
    variants, known = head.variants.items(), standard.variants
    present = set(map(stem, compared))
    yield from _about(
        "The checks of {} could not be compared in full, as one of the results has no definition "
        "of them.",
        (
            name
            for name, variant in variants
            if (former := standard.of(name)) and None in (variant.definition, former.definition)
        ),
    )
    yield from _about("Not evaluated: {}.", (name for name in known if stem(name) not in present))
    yield from _about(
        "Leakage was not assessed in {}.",
        (name for name, variant in variants if "leakage" in variant.skipped),
    )
    yield from _about(
        "Spike counts instructions, not cycles, and assesses no leakage, area or power: {}.",
        (name for name, variant in variants if variant.on_spike),
    )
    yield from _about(
        "Only selected tests and attacks ran in {}.",
        (name for name, variant in variants if variant.unselected),
    )
    yield from _about(
        "Budgets that were not judged: {}.",
        (
            f"{budget.metric} of {name}"
            for name, variant in compared.items()
            for budget in variant.budgets
            if budget.state == "skipped"
        ),
    )
    yield from _about(
        "The clock is missed in {}, so time and power are for a frequency that is not reached.",
        (
            f"{name} ({view.name})" if variant.views[1:] else name
            for name, variant in variants
            for view in variant.views
            if view.timing and view.timing.slack_ns < 0
        ),
    )
    if base is None:
        return
    yield from _about(
        "Metrics are not measured as in the base, so they can move without the design: {}.",
        (
            f"{name} ({', '.join(keys)})"
            for name, variant in variants
            if (keys := _remeasured(base.variants.get(name), variant))
        ),
    )
    yield from _about(
        "The firmware of {} changed, and its traced window is less than half as long. "
        "Check that it still covers the secret's whole use.",
        (name for name, variant in variants if _shrank(base.variants.get(name), variant)),
    )
    yield from _about(
        "The RTL of {} changed, and a netlist file that is tested in its place did not.",
        (name for name, variant in variants if _stale(base.variants.get(name), variant)),
    )
    if head.project != base.project:
        yield f'The base is of another project, "{base.project}".'
    if head.seed != base.seed:
        yield f"The base ran with seed {base.seed}, and this with seed {head.seed}."
    yield from _about(
        "Tools changed, which can move the metrics: {}.",
        (
            f"{tool} from {base.tools[tool]} to {version}"
            for tool, version in sorted(head.tools.items())
            if base.tools.get(tool, version) != version
        ),
    )


def ignored_its_library(variant: VariantResult) -> bool:
    """Whether the result is from when area and timing were of Nangate 45, whatever ``liberty``."""
    early = variant.area is None and "area_um2" in variant.metrics
    return early and "liberty" in (variant.definition or {})


def _remeasured(base: VariantResult | None, head: VariantResult) -> list[str]:
    if base is None:
        return []
    keys = ["liberty"] if ignored_its_library(base) and head.area else []
    if base.definition is not None and head.definition is not None:
        # A later version's key of another shape is a weakening already.
        with contextlib.suppress(AttributeError, LookupError, TypeError):
            keys += costs.differences(base.definition, head.definition)
    if base.area and head.area and base.area.black_boxes != head.area.black_boxes:
        keys.append("ppa.black_boxes")
    return list(dict.fromkeys(keys))


def _about(sentence: str, subjects: Iterable[str]) -> Iterator[str]:
    if names := list(subjects):
        more = f" and {len(names) - _NAMED:,} more" if names[_NAMED:] else ""
        yield sentence.format(", ".join(names[:_NAMED]) + more)


def _shrank(base: VariantResult | None, head: VariantResult) -> bool:
    if base is None or base.inputs.get("firmware") == head.inputs.get("firmware"):
        return False
    return 0 < 2 * head.metrics.get("cycles", 0) < base.metrics.get("cycles", 0)


def _stale(base: VariantResult | None, head: VariantResult) -> bool:
    if base is None or base.inputs.get("rtl") == head.inputs.get("rtl"):
        return False
    return bool(_netlist_files(base) & _netlist_files(head))


def _netlist_files(variant: VariantResult) -> set[str]:
    used = [test.netlist for test in variant.leakage] + [each.netlist for each in variant.attacks]
    return {netlist.digest for netlist in used if netlist and netlist.kind == "file"}
