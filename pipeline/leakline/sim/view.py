"""What a test makes of a design's activity. ``native/core/src/view.rs`` applies it."""

from dataclasses import dataclass
from typing import Literal

from leakline.sim.stimulus import stream_key

__all__ = ["LAST_CYCLE", "Moment", "Ranges", "View"]

LAST_CYCLE = 1 << 62

Moment = tuple[bool, int]
"""True and the number of a mark, or False and the cycle that follows the moment."""
Ranges = tuple[tuple[int, int], ...]
"""Of each, the first cycle and the one after the last."""


@dataclass(frozen=True)
class View:
    granularity: Literal["design", "module", "signal"] = "design"
    scope: tuple[str, ...] = ()
    """Patterns for the instances and signals that are observed, if not all."""
    apart: tuple[tuple[str, Ranges], ...] = ()
    """In those cycles, what a pattern covers goes to a last observer of its own and to no other."""
    spared: tuple[tuple[int, str], ...] = ()
    """Signals that one of those patterns does not take, by its index and their path."""
    excluded: tuple[tuple[Moment, Moment], ...] = ()
    weight: bool = False
    """Hamming weight, not distance."""
    noise: float = 0
    noise_seed: int = 0
    cycles: tuple[int, ...] | None = None
    """In rising order, the only cycles that a trace keeps."""

    @property
    def noise_key(self) -> bytes:
        return stream_key("noise", self.noise_seed)
