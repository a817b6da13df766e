"""Runs the failing cycles of a test again, with statistics for each signal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from leakline._native import Sums
from leakline.cause.grouping import Leak
from leakline.cluster import Cluster
from leakline.leakage import statistics
from leakline.leakage.shards import Acquisition, Shard
from leakline.leakage.statistics import Family, Statistics
from leakline.leakage.survey import Survey

__all__ = ["Drill", "Drilled"]

_FIRST_ORDER_COLUMNS = 1 << 19
_HIGHER_ORDER_COLUMNS = 1 << 16
_FEWEST_CYCLES = 4
_LEAD = 2
"""A leak that is too weak to fail a module may start a little before the first cycle that does."""
_MORE_TRACES = 4
_WIDE_BITS = 16
_TRACES_FOR_CONSTANTS = 64

Names = tuple[str, ...]


@dataclass(frozen=True)
class Drilled:
    names: list[Names]
    """Of each column's signal."""
    cycles: tuple[int, ...]
    """Of each row of ``varying``, and as the family numbers them."""
    family: Family
    limit: float
    varying: NDArray[np.bool_]

    def leaks(self, only: int | None = None) -> list[Leak]:
        """The signals that cross the threshold, in any row or ``only`` in one."""
        first_row = only or 0
        t = self.family.t if only is None else self.family.t[only : only + 1]
        crossing, found = np.abs(t) > self.limit, []
        for column in np.flatnonzero(crossing.any(axis=0)):
            first, strongest = int(crossing[:, column].argmax()), int(np.abs(t[:, column]).argmax())
            cycle, second = self.family.cycles(first_row + first)
            found.append(
                Leak(
                    names=self.names[column],
                    cycle=self.cycles[cycle],
                    t=float(t[first, column]),
                    strongest_cycle=self.cycles[self.family.cycles(first_row + strongest)[0]],
                    strongest_t=float(t[strongest, column]),
                    second_cycle=None if second is None else self.cycles[second],
                )
            )
        return found


class Drill:
    def __init__(
        self, shard: Shard, cluster: Cluster, progress: Callable[[int, int], None]
    ) -> None:
        """``shard`` has the order that failed. Noise would only blur the picture."""
        self._shard = replace(shard, view=replace(shard.view, granularity="signal", noise=0))
        self._cluster, self._progress = cluster, progress
        signals = cluster.run(Survey(self._at_cycles(()))).signals
        self._observers = len(signals)
        ordinary = enumerate(signals[: len(signals) - len(shard.view.apart)])
        self._signals = {column: signal for column, signal in ordinary if signal is not None}

    def run(self, failing: Sequence[int], traces: int) -> Drilled:
        """A leak that is spread thinly over many signals gets more traces than the test had."""
        shard, columns = self._at_cycles(self._choose(failing)), list(self._signals)
        cuts = [traces, _MORE_TRACES * traces]
        goal = traces
        with Acquisition(
            self._cluster, shard, cuts, lambda done: self._progress(done, goal)
        ) as source:
            for goal in cuts:
                sums = source.sums(0, goal, 0)
                family = Statistics.of(sums).families[-1]
                family = replace(family, t=family.t[:, columns])
                if statistics.largest(family.t) > (limit := statistics.threshold(family.t.size)):
                    break
        names = [tuple(names) for names, _ in self._signals.values()]
        varying = self._table(sums, 0, 1)[:, columns] > 0
        return Drilled(names, shard.view.cycles or (), family, limit, varying)

    def constants(self, cycle: int) -> list[Names]:
        """The wide signals that hold the same busy value in all traces, the widest first."""
        shard = self._at_cycles((cycle,))
        view = replace(shard.view, weight=True, excluded=())
        few = replace(shard, view=view, order=1, pairs=False, stop=_TRACES_FOR_CONSTANTS)
        sums = Sums.from_bytes(self._cluster.run(few).sums)
        tables = [self._table(sums, group, moment) for group in (0, 1) for moment in (0, 1)]
        if not all(map(len, tables)):
            return []
        weight, spread, other_weight, other_spread = (table[0] for table in tables)
        steady = (weight == other_weight) & (spread == 0) & (other_spread == 0)
        found = [
            (-width, tuple(names))
            for column, (names, width) in self._signals.items()
            if width >= _WIDE_BITS and steady[column] and width <= 8 * weight[column] <= 7 * width
        ]
        return [names for _, names in sorted(found)]

    def _table(self, sums: Sums, group: int, moment: int) -> statistics.Table:
        return np.frombuffer(sums.moments(group)[moment]).reshape(-1, self._observers)

    def _at_cycles(self, cycles: tuple[int, ...]) -> Shard:
        return replace(self._shard, view=replace(self._shard.view, cycles=cycles))

    def _choose(self, failing: Sequence[int]) -> tuple[int, ...]:
        """As many as memory allows: the first to fail, the strongest, then all from the start."""
        if self._shard.pairs:
            return tuple(sorted(failing[:_FEWEST_CYCLES]))
        columns = _FIRST_ORDER_COLUMNS if self._shard.order == 1 else _HIGHER_ORDER_COLUMNS
        room, first = max(_FEWEST_CYCLES, columns // self._observers), min(failing, default=0)
        lead = range(first, max(-1, first - _LEAD - 1), -1)
        wanted = [*lead, *failing[: room // 2], *sorted(failing), *range(room)]
        return tuple(sorted(list(dict.fromkeys(wanted))[:room]))
