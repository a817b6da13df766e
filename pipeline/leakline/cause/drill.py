"""Runs the failing cycles of a test again, with statistics for each signal."""

import sys
from collections.abc import Callable, Iterator, Sequence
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
from leakline.result import Peak

__all__ = ["MORE_TRACES", "Drill", "Drilled"]

_FIRST_ORDER_COLUMNS = 1 << 19
_HIGHER_ORDER_COLUMNS = 1 << 16
_FIRST_ORDER_SAMPLES = 1 << 35
_HIGHER_ORDER_SAMPLES = 1 << 32
"""Columns times traces, on a netlist."""
_FEWEST_TRACES = 1 << 14
_FEWEST_CYCLES = 4
_MOST_RUNS = 12
_CYCLES_OF_ALL_RUNS = 1 << 28
_LEAD = 2
"""A leak that is too weak to fail a module may start a little before the first cycle that does."""
MORE_TRACES = 4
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
    traces: int

    @property
    def crosses(self) -> bool:
        return statistics.largest(self.family.t) > self.limit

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
        """A leak that is spread thinly over many signals gets more traces than the test had.

        On a netlist, a test has far more traces than can be summed for each of its gates. One gate
        also stands out far sooner than the module around it.
        """
        return self._run_within(self._choose(failing), traces)

    def run_all(self, failing: Sequence[int], traces: int) -> Iterator[Drilled]:
        """``failing`` and the cycles that lead to them, as far as a few runs can take them."""
        cycles = sorted({max(0, cycle - lead) for cycle in failing for lead in range(_LEAD + 1)})
        runs = min(_MOST_RUNS, max(2, _CYCLES_OF_ALL_RUNS // (traces * (cycles[-1] + 1))))
        for start in range(0, len(cycles), self._room)[:runs]:
            yield self._run_within(tuple(cycles[start : start + self._room]), traces)

    def _run_within(self, cycles: tuple[int, ...], traces: int) -> Drilled:
        most = self._affordable(len(cycles))
        return self._run(cycles, {min(traces, most), min(MORE_TRACES * traces, most)})

    @property
    def _room(self) -> int:
        """The cycles that memory allows in one run."""
        columns = _FIRST_ORDER_COLUMNS if self._shard.order == 1 else _HIGHER_ORDER_COLUMNS
        return max(_FEWEST_CYCLES, columns // self._observers)

    def run_at(self, peak: Peak, traces: int) -> Drilled:
        """Only that module and cycle, which affords more traces."""
        inside = (n for names, _ in self._signals.values() for n in names)
        drill = self
        if any(name.startswith(f"{peak.where}.") for name in inside):
            view = replace(self._shard.view, scope=(peak.where,))
            drill = Drill(replace(self._shard, view=view), self._cluster, self._progress)
            # The test's own scope may have had only a part of the module.
            tested = {name for names, _ in self._signals.values() for name in names}
            drill._signals = {c: s for c, s in drill._signals.items() if tested.issuperset(s[0])}
        cycles = tuple(sorted({peak.cycle, peak.second_cycle or peak.cycle}))
        most = min(MORE_TRACES * traces, MORE_TRACES * drill._affordable(len(cycles)))
        return drill._run(cycles, {most // MORE_TRACES**2, most // MORE_TRACES, most})

    def _affordable(self, cycles: int) -> int:
        """How many traces are."""
        if self._shard.simulator.lanes == 1:  # Its samples cost little beside the waveform.
            return sys.maxsize
        first_order = self._shard.order == 1 and not self._shard.pairs
        samples = _FIRST_ORDER_SAMPLES if first_order else _HIGHER_ORDER_SAMPLES
        return max(_FEWEST_TRACES, samples // (max(cycles, 1) * self._observers))

    def _run(self, cycles: tuple[int, ...], cuts: set[int]) -> Drilled:
        """Up to the first of ``cuts`` at which a signal leaks."""
        shard, columns, goal = self._at_cycles(cycles), list(self._signals), min(cuts)
        with Acquisition(
            self._cluster, shard, cuts, lambda done: self._progress(done, goal)
        ) as source:
            for goal in sorted(cuts):
                sums = source.sums(0, goal, 0)
                family = Statistics.of(sums).families[-1]
                family = replace(family, t=family.t[:, columns])
                if statistics.largest(family.t) > (limit := statistics.threshold(family.t.size)):
                    break
        names = [tuple(names) for names, _ in self._signals.values()]
        varying = self._table(sums, 0, 1)[:, columns] > 0
        return Drilled(names, cycles, family, limit, varying, goal)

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
        room, first = self._room, min(failing, default=0)
        lead = range(first, max(-1, first - _LEAD - 1), -1)
        wanted = [*lead, *failing[: room // 2], *sorted(failing), *range(room)]
        return tuple(sorted(list(dict.fromkeys(wanted))[:room]))
