"""From a failed test to the few lines of RTL, or instructions, that are to blame."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from leakline.cause import grouping
from leakline.cause.drill import MORE_TRACES, Drill, Drilled
from leakline.cause.gate_map import GateMap
from leakline.cause.instructions import Attribute, FirmwareView, FirstVisits
from leakline.cause.meetings import by_pair, meetings
from leakline.cause.source_map import SourceMap
from leakline.cluster import Cluster
from leakline.leakage.experiment import LEAKAGE_CODE
from leakline.leakage.shards import Shard
from leakline.leakage.verdict import Judged
from leakline.netlist.gates import Gates
from leakline.result import Peak, Source
from leakline.sim.session import Simulator
from leakline.stages.base import cache_key
from leakline.stages.sources import Sources
from leakline.store import Tree

__all__ = ["Cause", "Inquiry"]

_EARLIEST_CYCLES = 6
_STRONGEST_CYCLES = 12
_MOST_INSTRUCTIONS = 10
_MOST_NAMED = 8

_IN_A_SUM = (
    "No signal leaks alone. The leak is in the sum of several signals' toggles, "
    "as when all shares of a value switch together."
)
_IN_NO_SIGNAL = "No signal was seen to leak alone. To look closer, narrow the test with scope."


@dataclass(frozen=True)
class Cause:
    sources: list[Source]
    notes: list[str]


@dataclass(frozen=True)
class Inquiry:
    shard: Shard
    """With the order that failed."""
    traces: int
    failing: tuple[int, ...]
    peaks: tuple[Peak, ...]
    sources: Sources
    source_map: Tree
    firmware: FirmwareView | None
    gates: Gates | None = None
    """If the shard simulates those."""

    code: ClassVar[tuple[str, ...]] = (
        *("cause/*.py", "netlist/gates.py", "stages/sources.py", "patterns.py"),
        *LEAKAGE_CODE,
    )

    @classmethod
    def of(
        cls,
        shard: Shard,
        judged: Judged,
        sources: Sources,
        source_map: Tree,
        firmware: FirmwareView | None,
    ) -> "Inquiry":
        result = judged.result
        pairs = result.points == 2
        failed = replace(shard, order=1 if pairs else result.order, pairs=pairs)
        return cls(
            failed,
            result.traces,
            judged.failing,
            tuple(result.peaks),
            sources,
            source_map,
            firmware,
        )

    def run(self, cluster: Cluster, progress: Callable[[int, int], None]) -> Cause:
        key = cache_key("Inquiry", self, ("clang",), self.code)
        if (cause := cluster.recall(key, Cause)) is None:
            progress(0, self.traces)
            cluster.remember(key, cause := self._find(cluster, progress))
        return cause

    def _find(self, cluster: Cluster, progress: Callable[[int, int], None]) -> Cause:
        rtl = SourceMap.read(cluster.store, self.source_map, self.sources)
        places = GateMap.read(cluster.store, self.gates, rtl) if self.gates else rtl
        if self.firmware and (cause := self._pairs(self.firmware, places, cluster, progress)):
            return cause
        found, notes = self._search(places, cluster, progress)
        if self.firmware:
            job = Attribute(self.shard.simulator, self.shard.stimulus, self.firmware, tuple(found))
            found = _by_instruction(cluster.run(job))
        elif found and self._is_masked():
            # A netlist's registers may be nameless, and weighted by their load.
            model = Simulator(self.shard.simulator.model, self.shard.simulator.program)
            drill = Drill(replace(self.shard, simulator=model), cluster, progress)
            names = map(rtl.origin, drill.constants(found[0].cycle))
            if registers := [name for name in names if rtl.is_register(name)]:
                notes.append(_constant_note(registers, found[0].cycle))
        return Cause(found, notes)

    def _pairs(
        self,
        firmware: FirmwareView,
        places: SourceMap | GateMap,
        cluster: Cluster,
        progress: Callable[[int, int], None],
    ) -> Cause | None:
        """Masked firmware leaks at first order where one instruction's value follows another's."""
        shard = self.shard
        of_transitions = shard.order == 1 and not shard.pairs and not shard.view.weight
        if not (of_transitions and self.failing and self._is_masked()):
            return None
        trace = shard.simulator, shard.stimulus, firmware
        visits = cluster.run(FirstVisits(*trace, self.failing))
        cycles = sorted({*visits, *self.failing[:_STRONGEST_CYCLES]})
        leaks: list[list[grouping.Leak]] = []
        traces, last = self.traces, -1
        for drilled in Drill(shard, cluster, progress).run_all(cycles, self.traces):
            leaks += map(drilled.leaks, range(len(drilled.family.t)))
            traces, last = min(traces, drilled.traces), drilled.cycles[-1]
        if not (found := meetings(places, leaks)):
            return None
        notes = [_fewer_traces(traces)] if traces < self.traces else []
        if last < cycles[-1]:
            notes.append(
                f"The cause was sought up to cycle {last:,}. More instructions leak later."
            )
        found = cluster.run(Attribute(*trace, tuple(found), with_earlier=True))
        return Cause(by_pair(places, found), notes)

    def _search(
        self, places: SourceMap | GateMap, cluster: Cluster, progress: Callable[[int, int], None]
    ) -> tuple[list[Source], list[str]]:
        """The sources, and notes on how they were found."""
        drill = Drill(self.shard, cluster, progress)
        drilled, notes = drill.run(self.failing, self.traces), []
        if self.peaks and not drilled.crosses and drilled.traces < MORE_TRACES * self.traces:
            drilled = drill.run_at(self._narrowest_peak(), self.traces)
        if drilled.traces < self.traces:
            notes.append(_fewer_traces(drilled.traces))
        found = (
            self._by_cycle(drilled, places)
            if self.firmware
            else grouping.findings(places, drilled.leaks())
        )
        if not found and self.peaks:
            found = [self._smallest_module(drilled, places)]
            notes.append(_IN_NO_SIGNAL if drilled.traces < self.traces else _IN_A_SUM)
        return found, notes

    def _is_masked(self) -> bool:
        slots = self.shard.simulator.program.inputs.slots
        return self.shard.stimulus.randomness and any(s.shares > 1 or s.is_mask for s in slots)

    def _by_cycle(self, drilled: Drilled, places: SourceMap | GateMap) -> list[Source]:
        """In a processor everything feeds everything, so each cycle has a source of its own."""
        strength = np.abs(drilled.family.t).max(axis=1, initial=0)
        rows = np.flatnonzero(strength > drilled.limit)
        strongest = rows[np.argsort(-strength[rows], kind="stable")][:_STRONGEST_CYCLES]
        chosen = sorted({*map(int, rows[:_EARLIEST_CYCLES]), *map(int, strongest)})
        each = (grouping.findings(places, drilled.leaks(only=row)) for row in chosen)
        return [max(found, key=lambda source: (source.downstream, abs(source.t))) for found in each]

    def _narrowest_peak(self) -> Peak:
        strong = [peak for peak in self.peaks if 2 * abs(peak.t) >= abs(self.peaks[0].t)]
        return max(strong, key=lambda peak: (peak.where.count("."), abs(peak.t)))

    def _smallest_module(self, drilled: Drilled, places: SourceMap | GateMap) -> Source:
        peak = self._narrowest_peak()
        rows = [
            drilled.cycles.index(c) for c in (peak.cycle, peak.second_cycle) if c in drilled.cycles
        ]
        varying = np.flatnonzero(
            drilled.varying[[row for row in rows if row < len(drilled.varying)]].any(axis=0)
        )
        inside = (drilled.names[column] for column in varying)
        inside = (n for n in inside if any(name.startswith(f"{peak.where}.") for name in n))
        members = list(dict.fromkeys(places.signal(places.origin(names)) for names in inside))
        place = places.place(peak.where)
        return Source(
            signal=peak.where,
            cycle=peak.cycle,
            second_cycle=peak.second_cycle,
            t=peak.t,
            file=place.file if place else None,
            line=place.line if place else None,
            text=(place.text or None) if place else None,
            others=members[:_MOST_NAMED],
        )


def _by_instruction(sources: list[Source]) -> list[Source]:
    """The first to leak, and then each instruction's strongest cycle."""
    ranked = [*sources[:1], *sorted(sources, key=lambda source: -abs(source.t))]
    distinct: dict[tuple[int | None, int], Source] = {}
    for source in ranked:
        distinct.setdefault((source.pc, source.cycle if source.pc is None else 0), source)
    return sorted(list(distinct.values())[:_MOST_INSTRUCTIONS], key=lambda source: source.cycle)


def _fewer_traces(traces: int) -> str:
    return f"The cause was sought in {traces:,} traces, so weaker sources may be missing."


def _constant_note(registers: list[str], cycle: int) -> str:
    more = f" and {len(registers) - 3} more" if len(registers) > 3 else ""
    return (
        f"In cycle {cycle:,} these wide registers hold the same value in every trace: "
        f"{', '.join(registers[:3])}{more}. If one is a PRNG or a mask, seed it afresh for each "
        "trace in setup, or give it a warmup."
    )
