"""The data behind each plot, as ``static/plots.js`` reads it."""

from collections.abc import Callable
from dataclasses import dataclass

from leakline.metrics import METRICS
from leakline.result import T_LIMIT, LeakageResult, Result

__all__ = ["Plot", "comparisons", "t_trace"]

CUSTOMARY_THRESHOLD = 4.5

_LINEAR_REACH = 10
"""How many thresholds a linear axis spans before the lines at them can hardly be told apart."""


@dataclass(frozen=True)
class Plot:
    title: str
    caption: str
    data: dict[str, object]


def comparisons(result: Result) -> list[Plot]:
    """Speedup and area as multiples of each variant's baseline, where there are any."""
    plots = (
        _bars(result, "speedup", "Speedup", "Higher", lambda speedup: speedup),
        _bars(result, "area_overhead_pct", "Area", "Lower", lambda percent: 1 + percent / 100),
    )
    return [plot for plot in plots if plot]


def _bars(
    result: Result, metric: str, title: str, better: str, ratio: Callable[[float], float]
) -> Plot | None:
    groups: dict[str, list[dict[str, object]]] = {}
    for name, variant in result.variants.items():
        if variant.baseline is None or metric not in variant.metrics:
            continue
        value = variant.metrics[metric]
        baseline = {"name": variant.baseline, "ratio": 1, "text": "baseline", "baseline": True}
        groups.setdefault(variant.baseline, [baseline]).append(
            {"name": name, "ratio": ratio(value), "text": METRICS[metric].format(value)}
        )
    if not groups:
        return None
    bars = [bar for group in groups.values() for bar in group]
    caption = f"Against the hatched baseline above each group. {better} is better."
    return Plot(title, caption, {"kind": "bars", "bars": bars})


def t_trace(test: LeakageResult) -> Plot | None:
    """Welch's t against the cycle, scaled to its finite values."""
    trace = test.t_trace
    if trace is None or not (values := trace.design + trace.strongest):
        return None
    limit = max(test.threshold or 0, CUSTOMARY_THRESHOLD)
    reach = max([limit, *(abs(t) for t in values if abs(t) < T_LIMIT)])
    compressed = reach > _LINEAR_REACH * limit
    caption = ["TVLA, fixed against random: a t beyond the threshold points to a leak."]
    if test.timing_leak:
        caption.append("The plot shows power; the verdict comes from the traces' lengths.")
    if trace.cycles_per_point > 1:
        caption.append(f"Each point is the extreme of {trace.cycles_per_point:,} cycles.")
    if compressed:
        caption.append("The t axis is logarithmic away from zero.")
    if any(abs(t) >= T_LIMIT for t in values):
        caption.append("A triangle marks an infinite t: each group holds a different constant.")
    data: dict[str, object] = {
        "kind": "trace",
        "design": [round(t, 3) for t in trace.design],
        "strongest": [round(t, 3) for t in trace.strongest],
        "granularity": test.granularity,
        "step": trace.cycles_per_point,
        "threshold": test.threshold,
        "customary": CUSTOMARY_THRESHOLD,
        "infinite": T_LIMIT,
        "reach": reach,
        "compressed": compressed,
    }
    return Plot("Welch's t by cycle", " ".join(caption), data)
