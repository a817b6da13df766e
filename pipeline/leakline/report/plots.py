"""The data behind each plot, as ``static/plots.js`` reads it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import takewhile

from leakline.metrics import METRICS
from leakline.report import attacks, findings
from leakline.result import T_LIMIT, AttackResult, LeakageResult, Result, VariantResult

__all__ = ["Plot", "attack_trace", "comparisons", "growth", "heat_map", "key_rank", "t_trace"]

CUSTOMARY_THRESHOLD = 4.5

_LINEAR_REACH = 10
"""How many thresholds a linear axis spans before the lines at them can hardly be told apart."""

_SHORT_NAME = 28


@dataclass(frozen=True)
class Plot:
    title: str
    caption: str
    data: dict[str, object]


def comparisons(result: Result) -> list[Plot]:
    """Speedup, area and energy as multiples of each variant's baseline, where there are any."""
    counted = {name: each for name, each in result.variants.items() if each.on_spike}
    built = {name: each for name, each in result.variants.items() if name not in counted}
    plots = (
        _bars(built, "speedup", "Speedup", "Higher", lambda speedup: speedup),
        _bars(counted, "speedup", "Speedup in instructions, not cycles", "Higher", lambda it: it),
        _bars(built, "area_overhead_pct", "Area", "Lower", lambda percent: 1 + percent / 100),
        _bars(built, "energy_ratio", "Energy", "Lower", lambda ratio: ratio),
    )
    return [plot for plot in plots if plot]


def _bars(
    variants: Mapping[str, VariantResult],
    metric: str,
    title: str,
    better: str,
    ratio: Callable[[float], float],
) -> Plot | None:
    groups: dict[str, list[dict[str, object]]] = {}
    for name, variant in variants.items():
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
    scale = _scale(values, test.threshold)
    title = "Welch's t"
    caption = ["TVLA between the two groups: a t beyond the threshold points to a leak."]
    if test.model == "probing":
        title = "Strongest probe"
        caption = ["Pearson's χ² between the two groups, as the t that has the same p-value."]
    if (test.verdict != "leak" or test.waived) and (test.order > 1 or test.points > 1):
        caption.append("Of all that was tested, the plot shows what had the largest |t|.")
    if trace.points > 1:
        caption.append("A cycle shows the extreme of the pairs that it is in.")
    if test.waived:
        caption.append("What is waived is left out.")
    if test.sources:
        caption.append("Numbers mark the findings.")
    if test.timing_leak:
        caption.append("The plot shows power; the verdict comes from the traces' lengths.")
    if trace.cycles_per_point > 1:
        caption.append(f"Each point is the extreme of {trace.cycles_per_point:,} cycles.")
    if scale["compressed"]:
        caption.append("The t axis is logarithmic away from zero.")
    if any(abs(t) >= T_LIMIT for t in values):
        caption.append("A triangle marks an infinite t: each group holds a different constant.")
    data: dict[str, object] = {
        "kind": "trace",
        "design": [round(t, 3) for t in trace.design],
        "strongest": [round(t, 3) for t in trace.strongest],
        "granularity": test.granularity,
        "scoped": bool(test.scope),
        "step": trace.cycles_per_point,
        "excluded": test.excluded,
        "findings": [
            {"number": finding.number, "cycle": cycle}
            for finding in findings.of(test)
            for cycle in (finding.source.cycle, finding.source.second_cycle)
            if cycle is not None
        ],
        **scale,
    }
    return Plot(f"{title} by cycle, order {trace.order}", " ".join(caption), data)


def _scale(values: Iterable[float], threshold: float | None) -> dict[str, object]:
    """What a t axis needs to fit the finite ``values`` and the threshold."""
    limit = max(threshold or 0, CUSTOMARY_THRESHOLD)
    reach = max([limit, *(abs(t) for t in values if abs(t) < T_LIMIT)])
    return {
        "threshold": threshold,
        "customary": CUSTOMARY_THRESHOLD,
        "infinite": T_LIMIT,
        "reach": reach,
        "compressed": reach > _LINEAR_REACH * limit,
    }


def growth(test: LeakageResult) -> Plot | None:
    """The largest |t| at each checkpoint."""
    if not (steps := test.checkpoints):
        return None
    largest, limits = [abs(step.max_t) for step in steps], [step.threshold for step in steps]
    caption = "A leak grows with the traces, and chance does not."
    if len(steps) == 1:
        caption = "The test ended at its first checkpoint."
    data = {"kind": "growth", "traces": [step.traces for step in steps], "t": largest}
    scale = _scale(largest, max(limits))
    return Plot("Max |t| by traces", caption, {**data, "thresholds": limits, **scale})


def heat_map(test: LeakageResult) -> Plot | None:
    """|t| by module and cycle. The path that all the modules share is named once."""
    heat = test.heat_map
    if heat is None or not (
        rows := [row for row in zip(heat.rows, heat.t, strict=False) if row[1]]
    ):
        return None
    # The map is rounded, which must not lift a cell over the threshold.
    top = T_LIMIT if test.verdict == "leak" and not test.waived else test.max_t or T_LIMIT
    shared = _shared_path([name for name, _ in rows])
    caption = ["Dark cells are above the threshold. Each row ends with its largest |t|."]
    if shared:
        caption.append(f"A name that starts with … is inside {shared}.")
    if test.excluded:
        caption.append("Empty boxes are excluded.")
    data = {
        "kind": "heat",
        "rows": [
            {
                "name": name,
                "label": f"…{name[len(shared) + 1 :]}" if shared and name != shared else name,
                "t": [min(abs(t), top) for t in values],
            }
            for name, values in rows
        ],
        "step": heat.cycles_per_point,
        "excluded": test.excluded,
        **_scale((t for _, values in rows for t in values), test.threshold),
    }
    return Plot("|t| by module and cycle", " ".join(caption), data)


def _shared_path(names: list[str]) -> str:
    """The instances that every name starts with, if leaving them out is worth it."""
    levels = zip(*(name.split(".") for name in names), strict=False)
    shared = ".".join(level[0] for level in takewhile(lambda level: len(set(level)) == 1, levels))
    return shared if names[1:] and max(map(len, names)) > _SHORT_NAME else ""


def key_rank(attack: AttackResult) -> Plot | None:
    """The rank of the right guess for each part of the key, as the traces grow."""
    if not (worst := attacks.worst_ranks(attack)):
        return None
    parts = zip(*(step.ranks for step in attack.key_ranks if step.ranks), strict=False)
    data = {"traces": list(worst), "worst": list(worst.values()), "parts": list(parts)}
    caption = "The key is recovered once every part has rank 1."
    return Plot("Key rank by traces", caption, {"kind": "rank", **data})


def attack_trace(attack: AttackResult) -> Plot | None:
    """What the attack measures, against the cycle."""
    if not attack.by_cycle:
        return None
    quantity = attacks.QUANTITIES[attack.kind]
    caption = {
        "cpa": "For the right key: the largest over its parts.",
        "snr": "The variance that the target explains, over the variance that it does not.",
        "chi2": "A value above the threshold means that the distributions differ.",
    }[attack.kind]
    if attack.cycles_per_point > 1:
        caption += f" Each point is the largest of {attack.cycles_per_point:,} cycles."
    data: dict[str, object] = {
        "kind": "curve",
        "quantity": quantity,
        "values": [float(f"{value:.4g}") for value in attack.by_cycle],
        "step": attack.cycles_per_point,
        "threshold": attack.threshold,
    }
    return Plot(f"{quantity} by cycle", caption, data)
