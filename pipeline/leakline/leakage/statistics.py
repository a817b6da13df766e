"""Welch's t for each cycle and observer and for the traces' lengths, and what t must exceed."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from leakline._native import Sums
from leakline.result import T_LIMIT

__all__ = ["CLASSIC", "FEWEST_IN_CYCLE", "Statistics", "detectable_effect", "threshold"]

CLASSIC = 4.5
"""TVLA's usual threshold: the least of ours, and what a crossing must exceed on fresh traces."""

FEWEST_IN_CYCLE = 100
"""A cycle is tested once this many traces of each group have reached it."""

_ALPHA = 1e-5
_POWER = 1.28
"""Φ⁻¹(0.9)"""


def threshold(comparisons: int) -> float:
    """max(4.5, Φ⁻¹(1 − α/2m)), which keeps all false alarms together under α."""
    return max(CLASSIC, -NormalDist().inv_cdf(_ALPHA / (2 * max(1, comparisons))))


def detectable_effect(limit: float, traces: int) -> float:
    """δ/σ = 2(z + 1.28)/√N"""
    return 2 * (limit + _POWER) / math.sqrt(traces)


@dataclass(frozen=True)
class Statistics:
    t: NDArray[np.float64]
    """By cycle and observer, for the cycles that are tested."""
    lengths: NDArray[np.float64]
    """For the mean and the spread of the lengths. Zero if all are equal."""
    shortest: int
    longest: int

    @classmethod
    def of(cls, sums: Sums, observers: int) -> "Statistics":
        fixed, random = sums.lengths(0), sums.lengths(1)
        tested = sum(
            min(reach) >= FEWEST_IN_CYCLE
            for reach in zip(sums.reach(0), sums.reach(1), strict=True)
        )
        t = np.frombuffer(sums.welch_t()).reshape(-1, observers)[:tested]
        pooled = [*fixed.items(), *random.items()]
        mean = Fraction(sum(n * length for length, n in pooled), sum(n for _, n in pooled))
        lengths = [
            _welch(fixed, random, Fraction),
            _welch(fixed, random, lambda x: (x - mean) ** 2),
        ]
        return cls(
            t=t.clip(-T_LIMIT, T_LIMIT),
            lengths=np.clip(lengths, -T_LIMIT, T_LIMIT),
            shortest=min(pooled)[0],
            longest=max(pooled)[0],
        )

    @property
    def comparisons(self) -> int:
        return self.t.size + (self.lengths.size if self.shortest != self.longest else 0)

    @property
    def max_t(self) -> float:
        return float(max(np.abs(self.t).max(initial=0), np.abs(self.lengths).max()))


def _welch(
    fixed: Mapping[int, int], random: Mapping[int, int], measure: Callable[[int], Fraction]
) -> float:
    """Between two histograms, exactly."""
    means, spread = [], Fraction(0)
    for histogram in (fixed, random):
        total = sum(histogram.values())
        if total < 2:
            return 0.0
        mean = sum((n * measure(x) for x, n in histogram.items()), Fraction(0)) / total
        squares = sum((n * (measure(x) - mean) ** 2 for x, n in histogram.items()), Fraction(0))
        spread += squares / (total - 1) / total
        means.append(mean)
    difference = means[0] - means[1]
    if spread == 0:
        return math.copysign(math.inf, difference) if difference else 0.0
    return difference / math.sqrt(spread)
