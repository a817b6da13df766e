"""A test's t statistics as arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from leakline.errors import InputError
from leakline.result import LeakageResult

__all__ = ["Curves"]


@dataclass(frozen=True, eq=False, repr=False)
class Curves:
    """What the report draws. Beyond 4,096 cycles, a point is the extreme of several."""

    cycles: NDArray[np.int64]
    """The first cycle of each point."""
    design: NDArray[np.float64]
    """Welch's t for the whole design, or the test's scope."""
    strongest: NDArray[np.float64]
    """Welch's t of whichever module or signal has the largest |t| in that cycle."""
    threshold: float
    order: int
    """The moment that these are of."""
    traces: NDArray[np.int64]
    """The number of traces at each checkpoint."""
    max_t: NDArray[np.float64]
    """The largest |t| at each checkpoint."""

    @classmethod
    def of(cls, test: LeakageResult) -> Self:
        if (trace := test.t_trace) is None or test.threshold is None:
            why = test.reason or "the result holds none"
            raise InputError(f'the test "{test.name}" has no t curves: {why.rstrip(".")}.')
        return cls(
            cycles=np.arange(len(trace.strongest), dtype=np.int64) * trace.cycles_per_point,
            design=np.array(trace.design, np.float64),
            strongest=np.array(trace.strongest, np.float64),
            threshold=test.threshold,
            order=trace.order,
            traces=np.array([point.traces for point in test.checkpoints], np.int64),
            max_t=np.array([point.max_t for point in test.checkpoints], np.float64),
        )

    def __repr__(self) -> str:
        peak = np.abs(self.strongest).max(initial=0)
        return (
            f"<Curves of order {self.order}: {len(self.cycles):,} points, "
            f"max |t| {peak:.1f}, threshold {self.threshold:.1f}>"
        )
