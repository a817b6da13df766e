"""Where firmware spends its cycles and instructions."""

from leakline.stored import Stored

__all__ = ["FunctionCount", "PerformanceResult", "Region"]


class FunctionCount(Stored):
    name: str
    instructions: float
    """Its own, with those of what was inlined into it and without those of what it calls."""
    share: float
    """Of the region's instructions, from 0 to 1."""


class Region(Stored):
    """Each figure is the total of one run, as a mean over runs on random inputs."""

    name: str
    calls: float
    cycles: float | None = None
    """None on Spike, which knows no cycles."""
    instructions: float | None = None
    """Those retired. None unless the manifest says how the processor shows them."""
    classes: dict[str, float] = {}
    """Those instructions by class, such as ``load``."""
    instructions_range: tuple[int, int] | None = None
    """On Spike, the fewest and the most of a run, if they differ."""
    functions: list[FunctionCount] = []
    """On Spike, those that retire the most instructions, the largest first."""
    instruction_speedup: float | None = None
    """On Spike, the instructions per operation of the baseline's region over those of this one."""


class PerformanceResult(Stored):
    window: Region
    """The traced window, which the ``cycles`` metric is of."""
    regions: list[Region] = []
    """In the order in which they are first entered."""
    runs: int = 0
    """How many runs the means are of."""
    notes: list[str] = []
