"""From the sums of several stages to means, and to what must be said of them."""

from collections import Counter
from collections.abc import Iterator, Sequence

from leakline.errors import some
from leakline.performance import wording
from leakline.performance.classes import CLASSES
from leakline.performance.results import FunctionCount, PerformanceResult, Region
from leakline.performance.stage import WINDOW
from leakline.spike.stages import Counts, Total

__all__ = ["summarise"]

_MOST_FUNCTIONS = 100


def summarise(parts: Sequence[Counts]) -> PerformanceResult:
    runs = sum(part.runs for part in parts)
    by_region = list(zip(*(part.regions for part in parts), strict=True))
    entered = sorted((totals for totals in by_region if _first(totals)), key=_first)
    window = _mean(WINDOW, [part.window for part in parts], runs)
    regions = [_mean(totals[0].name, totals, runs) for totals in entered]
    notes = list(_notes(window, regions, by_region, runs))
    return PerformanceResult(window=window, regions=regions, runs=runs, notes=notes)


def _first(totals: Sequence[Total]) -> tuple[int, ...]:
    """When the region is first entered. Empty if never."""
    return next(((index, total.rank) for index, total in enumerate(totals) if total.calls), ())


def _mean(name: str, totals: Sequence[Total], runs: int) -> Region:
    functions, classes = Counter[str](), Counter[str]()
    for total in totals:
        functions.update(total.functions)
        classes.update(total.classes)
    largest = sorted(functions.items(), key=lambda item: (-item[1], item[0]))[:_MOST_FUNCTIONS]
    fewest, most = min(total.fewest for total in totals), max(total.most for total in totals)
    return Region(
        name=name,
        calls=sum(total.calls for total in totals) / runs,
        instructions=classes.total() / runs,
        classes={kind: classes[kind] / runs for kind in CLASSES if classes[kind]},
        instructions_range=None if fewest == most else (fewest, most),
        functions=[
            FunctionCount(name=function, instructions=count / runs, share=count / classes.total())
            for function, count in largest
        ],
    )


def _notes(
    window: Region, regions: list[Region], named: Sequence[Sequence[Total]], runs: int
) -> Iterator[str]:
    if never := [totals[0].name for totals in named if not _first(totals)]:
        yield wording.never(never, runs)
    labelled = [("the window", window), *((f'"{region.name}"', region) for region in regions)]
    if empty := [label for label, region in labelled if not region.instructions]:
        yield wording.empty(empty)
    ranges = [(label, r.instructions_range) for label, r in labelled if r.instructions_range]
    if ranges:
        spans = [f"{fewest:,} to {most:,} in {label}" for label, (fewest, most) in ranges]
        yield (
            f"Instructions range from {some(spans)}. "
            f"Each count is the mean of {runs} runs on random inputs."
        )
    if unsure := [totals[0].name for totals in named if any(each.unsure for each in totals)]:
        yield wording.unsure(unsure, "instructions")
