"""Every metric, declared once. Tables, plots and budgets are driven by this list."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

__all__ = ["LONGEST_PART", "METRICS", "Metric", "Per", "find", "known", "ordered"]

Per = Literal["view", "region", "module"]

LONGEST_PART = 200
"""Characters after the ``@``. A metric's name is a key in Postgres, and a parameter of pages."""


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    unit: str
    better: Literal["lower", "higher"]
    spec: str
    """A format specification for the number. ``.4r`` gives 4 significant digits, no exponent."""
    ppa: bool = False
    """Whether it comes from synthesis, and so is absent under ``--skip ppa``."""
    per: Per | None = None
    """What ``NAME@PART`` names."""
    headline: bool = False
    """Whether an overview of all variants shows it."""
    signed: bool = False
    """Whether it may cross zero, so that a change is told in its unit and not as a percentage."""
    against_baseline: bool = False
    small: float = 0
    """A value between 0 and this gets two significant digits, as ``spec`` would round it away."""

    @property
    def plain(self) -> str:
        """The name without a view, region or module."""
        return self.name.partition("@")[0]

    @property
    def part(self) -> str | None:
        """The view, region or module."""
        return self.name.partition("@")[2] or None

    def number(self, value: float) -> str:
        spec = ".2r" if 0 < value < self.small else self.spec
        if not spec.endswith("r"):
            return f"{value + 0:{spec}}"
        digits = int(spec[1:-1])
        exponent = int(f"{value:.{digits - 1}e}".partition("e")[2])
        return f"{value:,.{max(0, digits - 1 - exponent) if value else 0}f}"

    def format(self, value: float) -> str:
        """The value with its unit, as people read it."""
        gap = "" if self.unit in ("", "%", "×") else " "
        return f"{self.number(value)}{gap}{self.unit}"

    def within(self, value: float, limit: float) -> bool:
        """Whether ``value`` is no worse than ``limit``."""
        return value <= limit if self.better == "lower" else value >= limit


def _of_netlist(name: str, label: str, unit: str, spec: str, per: Per | None = None) -> Metric:
    return Metric(name, label, unit, "lower", spec, ppa=True, per=per)


_HEADLINES = ("cycles", "speedup", "area_um2", "area_overhead_pct", "critical_path_ns", "energy_nj")
_AGAINST_BASELINE = ("speedup", "area_overhead_pct", "energy_ratio")
_SIGNED = ("area_overhead_pct", "slack_ns")

METRICS: dict[str, Metric] = {
    metric.name: replace(
        metric,
        headline=metric.name in _HEADLINES,
        signed=metric.name in _SIGNED,
        against_baseline=metric.name in _AGAINST_BASELINE,
    )
    for metric in (
        Metric("cycles", "Cycles", "", "lower", ",.10g", per="region"),
        Metric("speedup", "Speedup", "×", "higher", ",.2f", small=0.1),
        Metric("instructions", "Instructions", "", "lower", ",.10g", per="region"),
        Metric("time_us", "Time", "µs", "lower", ".4r", per="view"),
        Metric("code_bytes", "Code", "B", "lower", ",.0f"),
        Metric("data_bytes", "Data", "B", "lower", ",.0f"),
        _of_netlist("area_um2", "Area", "µm²", ",.1f", "module"),
        _of_netlist("area_ge", "Gate equivalents", "GE", ",.0f", "module"),
        _of_netlist("area_overhead_pct", "Area overhead", "%", "+,.2f"),
        _of_netlist("cells", "Cells", "", ",.0f", "module"),
        _of_netlist("flip_flops", "Flip-flops", "", ",.0f", "module"),
        _of_netlist("luts", "LUTs", "", ",.0f", "module"),
        _of_netlist("fpga_flip_flops", "FPGA flip-flops", "", ",.0f", "module"),
        _of_netlist("critical_path_ns", "Critical path", "ns", ".3f", "view"),
        Metric("slack_ns", "Slack", "ns", "higher", ".3f", ppa=True, per="view"),
        Metric("max_mhz", "Top frequency", "MHz", "higher", ",.1f", ppa=True, per="view"),
        _of_netlist("power_mw", "Power", "mW", ".4r", "view"),
        _of_netlist("internal_mw", "Internal power", "mW", ".4r", "view"),
        _of_netlist("switching_mw", "Switching power", "mW", ".4r", "view"),
        _of_netlist("static_mw", "Static power", "mW", ".4r", "view"),
        _of_netlist("energy_nj", "Energy", "nJ", ".4r", "view"),
        _of_netlist("energy_ratio", "Energy ratio", "×", ".3r", "view"),
    )
}
_POSITIONS = {name: position for position, name in enumerate(METRICS)}


def find(name: str) -> Metric | None:
    """A metric by its plain name, or by one such as ``power_mw@slow``."""
    plain, at, part = name.partition("@")
    metric = METRICS.get(plain)
    if metric is None or not at:
        return metric
    if metric.per is None or not 0 < len(part) <= LONGEST_PART or not part.isprintable():
        return None
    return replace(metric, name=name, label=f"{metric.label} ({part})", headline=False)


def ordered(names: Iterable[str]) -> list[str]:
    """Each name once: the plain ones as declared, then those with a part, then the unknown."""

    def position(name: str) -> tuple[int, int, str]:
        plain, _, part = name.partition("@")
        return (bool(part), _POSITIONS[plain], part) if plain in METRICS else (2, 0, name)

    return sorted(set(names), key=position)


def known(names: Iterable[str]) -> list[Metric]:
    """The metrics of those names that this version knows, in order."""
    return [metric for name in ordered(names) if (metric := find(name))]
