"""A test's plots for a terminal: one line of block characters each."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from leakline.report.text import STYLES, literal
from leakline.report.wording import count
from leakline.result import LeakageResult

__all__ = ["by_cycle"]

_WIDTH = 32
_MODULES = 3


def by_cycle(test: LeakageResult) -> Iterator[Text]:
    """|t| of the whole design and of the modules where it is largest, under a key."""
    trace, limit = test.t_trace, test.threshold
    if trace is None or not trace.design or not limit:
        return
    rows = [("whole scope" if test.scope else "whole design", trace.design, trace.cycles_per_point)]
    if heat := test.heat_map:
        modules = sorted(zip(heat.rows, heat.t, strict=False), key=lambda row: -_largest(row[1]))
        rows += [(name, t, heat.cycles_per_point) for name, t in modules[:_MODULES]]
    cycles = len(trace.design) * trace.cycles_per_point
    span = -(-cycles // _WIDTH)
    key = f"|t| at order {trace.order}, {count(span, 'cycle')} a mark: █ is above {limit:.1f}"
    yield Text(f"{key}, · is excluded" if test.excluded else key, "dim")
    for name, values, step in rows:
        strip = Text()
        for first in range(0, cycles, span):
            last = min(first + span, cycles) - 1
            t = _largest(values[first // step : last // step + 1])
            if t > limit:
                strip.append("█", STYLES["bad"])
            elif any(a <= first and last <= b for a, b in test.excluded):
                strip.append("·", "dim")
            else:
                strip.append("▁▂▃"[min(int(3 * t / limit), 2)], "dim")
        yield Text.assemble(strip, "  ", literal(name))


def _largest(values: Sequence[float]) -> float:
    return max(map(abs, values), default=0)
