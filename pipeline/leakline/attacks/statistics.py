"""Correlation, the signal-to-noise ratio and Pearson's χ², from exact sums."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from leakline.attacks.sums import Histograms, Integers, Products
from leakline.result import T_LIMIT

__all__ = ["ALPHA", "Measured", "Reals", "chi2", "correlations", "pooled", "ranks", "reach", "snr"]

Reals = NDArray[np.float64]

ALPHA = 1e-5
_FEWEST_IN_CYCLE = 100
_FEWEST_EXPECTED = 10
_TIE = 1e-9
"""Scores this close differ only by rounding."""


@dataclass(frozen=True)
class Measured:
    """A statistic and what it must exceed, by part and cycle."""

    values: Reals
    limits: Reals
    """Infinite where nothing could be tested."""


def reach(sums: Products | Histograms) -> Integers:
    """How many traces have each cycle."""
    counts = np.bincount(list(sums.lengths), list(sums.lengths.values())).astype(np.int64)
    return counts[::-1].cumsum()[::-1][1:]


@dataclass(frozen=True)
class _Span:
    """Cycles that the same traces reach, with their sums about each cycle's mean."""

    cycles: slice
    traces: int
    h: Integers
    """Σh and Σh²."""
    hx: Reals
    """Σh(x − x̄)"""
    xx: Reals
    """Σ(x − x̄)²"""


def _spans(sums: Products) -> Iterator[_Span]:
    """Those that 100 traces reach, or all traces."""
    ends = sorted(sums.lengths, reverse=True)
    traces, h = 0, np.zeros((2, len(sums.hx)), np.int64)
    for stop, start in zip(ends, [*ends[1:], 0], strict=True):
        traces, h, cycles = traces + sums.lengths[stop], h + sums.h[stop], slice(start, stop)
        if traces >= min(_FEWEST_IN_CYCLE, sums.lengths.total()):
            x, squares = sums.x[:, cycles]
            # The mean's whole part goes in integers, so a large mean costs no precision.
            whole, rest = (x // traces).astype(np.int64), (x % traces / traces).astype(float)
            hx = sums.hx[:, cycles] - np.outer(h[0], whole) - np.outer(h[0], rest)
            yield _Span(cycles, traces, h, hx, ((traces * squares - x * x) / traces).astype(float))


def correlations(sums: Products) -> Reals:
    """Pearson's r by predictor and cycle, over the traces that reach it. A constant gives 0."""
    found = np.zeros(sums.hx.shape)
    for span in _spans(sums):
        hh = (span.traces * span.h[1] - span.h[0] ** 2) / span.traces
        scale = np.sqrt(np.outer(hh, span.xx))
        np.divide(span.hx, scale, out=found[:, span.cycles], where=scale > 0)
    return found


def ranks(scores: Reals, right: tuple[int, ...]) -> list[int]:
    """For each part, how many guesses score at least as well as the right one."""
    theirs = scores[np.arange(len(right)), right]
    return [int(count) for count in (scores >= theirs[:, None] - _TIE).sum(1)]


def snr(sums: Products) -> Measured:
    """The variance of the classes' means over the variance within them, B/W.

    Among n normal samples that do not depend on their k classes, B/(B + W) has the beta
    distribution with (k − 1)/2 and (n − k)/2, as in the analysis of variance. That gives the limit.
    """
    from scipy.special import betainccinv

    shape = len(sums.hx) // 256, sums.hx.shape[1]
    values, limits = np.zeros(shape), np.full(shape, np.inf)
    for span in _spans(sums):
        counts = span.h[0].reshape(-1, 256)
        weighted = np.square(span.hx) / np.maximum(span.h[0], 1)[:, None]
        between = weighted.reshape(len(counts), 256, len(span.xx)).sum(1)
        within = np.maximum(span.xx - between, between / T_LIMIT)
        for part, classes in enumerate(np.count_nonzero(counts, axis=1)):
            if 2 <= classes <= span.traces / 2:
                freedom = (classes - 1) / 2, (span.traces - classes) / 2
                share = betainccinv(*freedom, ALPHA / values.size)
                limits[part, span.cycles] = share / (1 - share)
                out = values[part, span.cycles]
                np.divide(between[part], within[part], out=out, where=span.xx > 0)
    return Measured(values, limits)


def pooled(table: Integers) -> Integers:
    """Joins neighbouring rows until each cell expects 10 traces. Only the margins decide how."""
    groups = table.sum(0)
    enough = _FEWEST_EXPECTED * groups.sum() / max(groups.min(), 1)
    starts, held = [0], 0
    for row, count in enumerate(table.sum(1).tolist()):
        held += count
        if held >= enough:
            starts.append(row + 1)
            held = 0
    return np.add.reduceat(table, starts[:-1] or [0])


def chi2(sums: Histograms) -> Measured:
    """−log₁₀ p for each cycle, that its samples have one distribution in both groups."""
    values = np.zeros((1, max(sums.lengths)))
    for cycle in range(values.size):
        table = pooled(sums.table(cycle))
        if len(table) > 1:
            expected = np.outer(table.sum(1), table.sum(0)) / table.sum()
            statistic = float((np.square(table - expected) / expected).sum())
            values[0, cycle] = _surprise(statistic / 2, (len(table) - 1) / 2)
    return Measured(values, np.full(values.shape, math.log10(max(values.size, 1) / ALPHA)))


def _surprise(x: float, a: float) -> float:
    """−log₁₀ of Γ(a, x)/Γ(a), from the first term of its continued fraction once doubles end."""
    from scipy.special import gammaincc

    if (p := gammaincc(a, x)) > 1e-300:
        return abs(math.log10(p))
    return (x - a * math.log(x) + math.log(x - a + 1) + math.lgamma(a)) / math.log(10)
