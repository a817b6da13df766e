"""A verdict on traces that exist already, so that no more can be made to confirm a crossing."""

from leakline._native import Sums
from leakline.leakage.statistics import Statistics
from leakline.leakage.verdict import FEWEST_TRACES, Look, NothingToTestError
from leakline.result import LeakageResult

__all__ = ["judge_recorded"]


def judge_recorded(
    blank: LeakageResult, halves: tuple[Sums, Sums], observers: list[str]
) -> LeakageResult:
    """A leak crosses the threshold in one half and is confirmed by the other.

    Otherwise all traces are tested together, and a crossing among them is inconclusive.
    """
    counts = [sum(sum(half.lengths(group).values()) for group in (0, 1)) for half in halves]
    if sum(counts) < FEWEST_TRACES:
        raise NothingToTestError(
            f"a test needs {FEWEST_TRACES:,} traces, and there are {sum(counts):,}."
        )
    first, second = (Statistics.of(half) for half in halves)
    looks = 3
    for seen, fresh, count in ((first, second, counts[0]), (second, first, counts[1])):
        if leak := Look(blank, observers, seen, count, looks).confirm(fresh):
            return leak.result
    whole = halves[0].empty_like()
    for half in halves:
        whole.merge(half)
    return (
        Look(blank, observers, Statistics.of(whole), sum(counts), looks)
        .conclude(whole.varies())
        .result
    )
