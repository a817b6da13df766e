"""From sums to a verdict: checkpoints, the threshold, and confirmation on fresh traces."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from leakline._native import Sums
from leakline.leakage import statistics
from leakline.leakage.statistics import CLASSIC, FEWEST_IN_CYCLE, Statistics
from leakline.result import Checkpoint, LeakageResult, Peak, TTrace

__all__ = ["FEWEST_TRACES", "Source", "checkpoints", "judge"]

FEWEST_TRACES = 1000
"""With fewer, the normal tail is far too optimistic."""

_FIRST_CHECKPOINT = 2048
_MOST_PEAKS = 50
_MOST_POINTS = 4096


class Source(Protocol):
    observers: list[str]

    def sums(self, start: int, stop: int, ahead: int) -> Sums: ...


def checkpoints(traces: int) -> list[int]:
    doubling = (_FIRST_CHECKPOINT << n for n in range(traces.bit_length()))
    return [*(count for count in doubling if count < traces), traces]


def judge(blank: LeakageResult, source: Source, traces: int) -> LeakageResult:
    """``blank`` with its verdict and its figures. Only a confirmed leak ends the test early."""
    counts, history = checkpoints(traces), []
    sums = source.sums(0, counts[0], traces)
    for done, count in zip([counts[0], *counts], counts, strict=False):
        if done < count:
            sums.merge(source.sums(done, count, traces))
        seen = Statistics.of(sums, len(source.observers))
        comparisons = seen.comparisons * len(counts)
        limit = statistics.threshold(comparisons)
        history.append(Checkpoint(traces=count, max_t=seen.max_t, threshold=limit))
        finding = None
        if seen.max_t > limit:
            fresh = Statistics.of(source.sums(count, 2 * count, 0), len(source.observers))
            if finding := _confirm(seen, fresh, limit, source.observers):
                break
    figures = {
        "traces": count,
        "max_t": seen.max_t,
        "threshold": limit,
        "comparisons": comparisons,
        "checkpoints": history,
        "t_trace": _t_trace(seen.t),
        "notes": [*blank.notes, *_length_notes(seen)],
    }
    return blank.model_copy(update=figures | (finding or _without_leak(sums, seen, limit, count)))


def _confirm(
    seen: Statistics, fresh: Statistics, limit: float, observers: list[str]
) -> dict[str, Any] | None:
    def repeated(first: NDArray[np.float64], second: NDArray[np.float64]) -> NDArray[np.float64]:
        """``first`` where it crosses and ``second`` agrees, and zero elsewhere."""
        first, second = first[: len(second)], second[: len(first)]
        return np.where((np.abs(first) > limit) & (second * np.sign(first) > CLASSIC), first, 0.0)

    t, timing = (
        repeated(seen.t, fresh.t),
        float(np.abs(repeated(seen.lengths, fresh.lengths)).max()),
    )
    peaks = []
    for observer in np.flatnonzero(t.any(axis=0)):
        cycle = int(np.abs(t[:, observer]).argmax())
        peaks.append(Peak(where=observers[observer], cycle=cycle, t=t[cycle, observer]))
    peaks.sort(key=lambda peak: (-abs(peak.t), peak.cycle))
    if timing:
        return {
            "verdict": "leak",
            "timing_leak": True,
            "max_t": timing,
            "peaks": peaks[:_MOST_PEAKS],
        }
    return {"verdict": "leak", "peaks": peaks[:_MOST_PEAKS]} if peaks else None


def _without_leak(sums: Sums, seen: Statistics, limit: float, traces: int) -> dict[str, Any]:
    if seen.max_t > limit:
        reason = (
            "|t| crossed the threshold, and did not again on as many fresh traces. Run more traces."
        )
    elif not seen.t.size:
        reason = f"no cycle was reached by {FEWEST_IN_CYCLE} traces of each group."
    elif not sums.varies():
        reason = (
            "every trace had the same toggles, so the values may never have reached the design. "
            "Check the steps, or observe each signal."
        )
    else:
        effect = statistics.detectable_effect(limit, traces)
        return {"verdict": "no-leak", "detectable_effect": effect}
    return {"verdict": "inconclusive", "reason": reason}


def _length_notes(seen: Statistics) -> list[str]:
    if seen.shortest == seen.longest:
        return []
    notes = [
        f"Traces have {seen.shortest:,} to {seen.longest:,} cycles. "
        "Each cycle was tested over the traces that reach it."
    ]
    if len(seen.t) < seen.longest:
        notes.append(
            f"Cycles from {len(seen.t):,} on were not tested, as fewer than {FEWEST_IN_CYCLE} "
            "traces of a group reach them."
        )
    return notes


def _t_trace(t: NDArray[np.float64]) -> TTrace | None:
    if not t.size:
        return None
    step = -(-len(t) // _MOST_POINTS)

    def extremes(columns: NDArray[np.float64]) -> list[float]:
        blocks = (columns[start : start + step].ravel() for start in range(0, len(t), step))
        return [round(float(block[np.abs(block).argmax()]), 3) for block in blocks]

    return TTrace(cycles_per_point=step, design=extremes(t[:, :1]), strongest=extremes(t))
