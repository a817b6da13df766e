"""Every metric, declared once. Tables, plots and budgets are driven by this list."""

from dataclasses import dataclass
from typing import Literal

__all__ = ["METRICS", "Metric"]


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    unit: str
    better: Literal["lower", "higher"]
    spec: str
    """A format specification for the number."""
    ppa: bool = False
    """Whether it comes from synthesis, and so is absent under ``--skip ppa``."""

    def format(self, value: float) -> str:
        """The value with its unit, as people read it."""
        gap = "" if self.unit in ("", "%", "×") else " "
        return f"{value:{self.spec}}{gap}{self.unit}"

    def within(self, value: float, limit: float) -> bool:
        """Whether ``value`` is no worse than ``limit``."""
        return value <= limit if self.better == "lower" else value >= limit


METRICS: dict[str, Metric] = {
    metric.name: metric
    for metric in (
        Metric("cycles", "Cycles", "", "lower", ",.10g"),
        Metric("speedup", "Speedup", "×", "higher", ",.2f"),
        Metric("code_bytes", "Code", "B", "lower", ",.0f"),
        Metric("area_um2", "Area", "µm²", "lower", ",.1f", ppa=True),
        Metric("area_overhead_pct", "Area overhead", "%", "lower", "+,.2f", ppa=True),
        Metric("cells", "Cells", "", "lower", ",.0f", ppa=True),
        Metric("flip_flops", "Flip-flops", "", "lower", ",.0f", ppa=True),
        Metric("critical_path_ns", "Critical path", "ns", "lower", ".3f", ppa=True),
    )
}
