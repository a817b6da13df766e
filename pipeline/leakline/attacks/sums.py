"""Exact sums over traces, which merge in any order.

A batch of samples is a matrix by trace and cycle, with the number of cycles that each trace has.
What lies beyond a trace's end is zero, and is counted nowhere.
"""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leakline.attacks.ciphers import Octets

__all__ = ["BATCH", "MOST_TRACES", "Histograms", "Integers", "Products"]

Integers = NDArray[np.int64]

BATCH = 4096
"""Up to here, sums of a byte times a 32-bit sample are exact in doubles."""
MOST_TRACES = 8_000_000
"""And up to here in 64 bits."""

_ROWS = 256


def _empty() -> Any:
    return np.zeros((0, 0), np.int64)


@dataclass
class Products:
    """For each cycle's sample x and each predictor h: Σx, Σx², Σh, Σh² and Σhx.

    A predictor is a hypothesis for CPA, and for SNR it is 1 in one class and 0 in the others.
    """

    lengths: Counter[int] = field(default_factory=Counter)
    x: NDArray[Any] = field(default_factory=_empty)
    """Σx and Σx² by cycle, as Python's integers."""
    h: dict[int, Integers] = field(default_factory=dict)
    """Σh and Σh² by predictor, over the traces of each length."""
    hx: Integers = field(default_factory=_empty)
    """By predictor and cycle."""

    @classmethod
    def of(cls, predictors: Octets, samples: Integers, lengths: Integers) -> "Products":
        """``predictors`` is by predictor and trace, for at most :data:`BATCH` traces."""
        high, low = samples >> 16, samples & 0xFFFF
        pieces = ((high * high, 32), (high * low, 17), (low * low, 0))
        squares = sum(piece.sum(0).astype(object) << shift for piece, shift in pieces)
        hx, real = np.empty((len(predictors), samples.shape[1]), np.int64), samples.astype(float)
        kinds = np.unique(lengths)
        members = (lengths[:, None] == kinds).astype(float)
        h = np.empty((len(kinds), 2, len(predictors)), np.int64)
        for start in range(0, len(predictors), _ROWS):
            rows = slice(start, start + _ROWS)
            some = predictors[rows].astype(float)
            hx[rows], h[:, 0, rows] = some @ real, (some @ members).T
            h[:, 1, rows] = (np.square(some, out=some) @ members).T
        x = np.array([samples.sum(0).astype(object), squares])
        return cls(Counter(lengths.tolist()), x, dict(zip(kinds.tolist(), h, strict=True)), hx)

    def merge(self, other: "Products") -> None:
        self.lengths += other.lengths
        self.x, self.hx = _add(self.x, other.x), _add(self.hx, other.hx)
        for length, sums in other.h.items():
            self.h[length] = _add(self.h.get(length, _empty()), sums)

    @property
    def size(self) -> int:
        """In bytes."""
        return self.hx.nbytes + sum(sums.nbytes for sums in self.h.values())


@dataclass
class Histograms:
    """How many traces have each cycle, sample and group."""

    lengths: Counter[int] = field(default_factory=Counter)
    groups: Counter[int] = field(default_factory=Counter)
    cells: Integers = field(default_factory=lambda: np.zeros(0, np.int64))
    """In rising order, each as cycle · 2³³ + sample · 2 + group."""
    counts: Integers = field(default_factory=lambda: np.zeros(0, np.int64))

    @classmethod
    def of(cls, groups: Integers, samples: Integers, lengths: Integers) -> "Histograms":
        cycles = np.arange(samples.shape[1])
        cells = (cycles << 33 | samples << 1 | groups[:, None])[cycles < lengths[:, None]]
        found, counts = np.unique(cells, return_counts=True)
        return cls(Counter(lengths.tolist()), Counter(groups.tolist()), found, counts)

    def merge(self, other: "Histograms") -> None:
        self.lengths += other.lengths
        self.groups += other.groups
        self.cells, places = np.unique(np.r_[self.cells, other.cells], return_inverse=True)
        self.counts = np.bincount(places, np.r_[self.counts, other.counts]).astype(np.int64)

    @property
    def size(self) -> int:
        return self.cells.nbytes + self.counts.nbytes

    def table(self, cycle: int) -> Integers:
        """Counts by sample and group, in rising order after those of the traces that have ended."""
        within = slice(*np.searchsorted(self.cells, [cycle << 33, cycle + 1 << 33]))
        cells = self.cells[within]
        values, rows = np.unique(cells >> 1 & 0xFFFFFFFF, return_inverse=True)
        table = np.zeros((len(values), 2), np.int64)
        table[rows, cells & 1] = self.counts[within]
        ended = np.array([self.groups[0], self.groups[1]]) - table.sum(0)
        return np.vstack([ended, table])


def _add(total: NDArray[Any], more: NDArray[Any]) -> NDArray[Any]:
    """``total`` may be reused, and grows to hold ``more``."""
    if any(ours < theirs for ours, theirs in zip(total.shape, more.shape, strict=True)):
        grown = np.zeros(np.maximum(total.shape, more.shape), more.dtype)
        grown[: total.shape[0], : total.shape[1]] = total
        total = grown
    total[: more.shape[0], : more.shape[1]] += more
    return total
