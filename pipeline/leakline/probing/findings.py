"""From the probes that leak to the few lines of RTL that are to blame, and what is seen there."""

import collections
import itertools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leakline._native import ProbeLayout
from leakline.cause import grouping
from leakline.cause.findings import Inquiry
from leakline.cause.gate_map import GateMap
from leakline.cause.source_map import SourceMap
from leakline.cluster import Cluster
from leakline.leakage.statistics import Table
from leakline.netlist.gates import read, signal_nets
from leakline.result import Source

__all__ = ["Hit", "ProbeInquiry", "hits"]

_MOST_HITS = 2048
_MOST_SEEN = 256
"""Nets behind one probe."""
_MOST_CYCLES = 10
"""Of a processor."""


@dataclass(frozen=True)
class Hit:
    """A probe in the first cycle in which it leaks."""

    nets: tuple[int, ...]
    """All on which it could be, each after those that feed it."""
    cycle: int
    t: float
    strongest: float
    """Its t where it leaks most."""
    sees: tuple[int, ...]
    partner: tuple[int, int] | None
    """The net and the cycle of a second probe."""


def hits(layout: ProbeLayout, labels: NDArray[Any], z: Table) -> tuple[Hit, ...]:
    """The earliest of the probes of these tables. Of a pair in one cycle, the wider is named."""
    nets, found = layout.nets(), dict[int, Hit]()
    for table in np.lexsort((-z, labels["cycles"][:, 0])):
        probes, cycles = (labels[field][table].tolist() for field in ("probes", "cycles"))
        (probe, other), (cycle, second) = probes[:: -1 if cycles[0] == cycles[1] else 1], cycles
        t = float(z[table])
        if probe in found and t > found[probe].strongest:
            found[probe] = replace(found[probe], strongest=t)
        elif probe not in found and len(found) < _MOST_HITS:
            sees = sorted({*layout.sees(probe, cycle), *layout.sees(other, second)})[:_MOST_SEEN]
            partner = None if (other, second) == (probe, cycle) else (nets[other][0], second)
            found[probe] = Hit(tuple(nets[probe]), cycle, t, t, tuple(sees), partner)
    return tuple(found.values())


@dataclass(frozen=True)
class ProbeInquiry(Inquiry):
    """The test has found its probes already, so no more traces are needed."""

    hits: tuple[Hit, ...] = ()

    code = ("probing/findings.py", *Inquiry.code)

    def _search(
        self, places: SourceMap | GateMap, cluster: Cluster, progress: Callable[[int, int], None]
    ) -> tuple[list[Source], list[str]]:
        assert self.gates is not None
        assert isinstance(places, GateMap)
        names = _Names(read(cluster.store, self.gates.tree), places)
        if not self.firmware:
            return _sources(self.hits, names, places), []
        # In a processor everything feeds everything, so each cycle has a source of its own.
        cycles = itertools.groupby(self.hits, lambda hit: hit.cycle)
        each = (_sources(its, names, places) for _, its in itertools.islice(cycles, _MOST_CYCLES))
        return [max(found, key=lambda source: (source.downstream, source.t)) for found in each], []


def _sources(found: Iterable[Hit], names: "_Names", places: GateMap) -> list[Source]:
    """One for each fault, the earliest first."""
    by_signal = collections.defaultdict[str, list[Hit]](list)
    for hit in found:
        for net in hit.nets:
            by_signal[names.of(net)].append(hit)

    def leak(name: str, its: list[Hit]) -> grouping.Leak:
        first, strongest = its[0], max(hit.strongest for hit in its)
        second = first.partner[1] if first.partner and first.partner[1] != first.cycle else None
        return grouping.Leak((name,), first.cycle, first.t, strongest, second)

    def with_sight(source: Source) -> Source:
        hit = by_signal[source.gate or source.signal][0]
        second = places.signal(names.of(hit.partner[0])) if hit.partner else None
        return source.model_copy(update={"sees": names.bits(hit.sees), "second_signal": second})

    leaks = itertools.starmap(leak, by_signal.items())
    return [with_sight(source) for source in grouping.findings(places, leaks)]


class _Names:
    def __init__(self, netlist: Mapping[str, Any], places: GateMap) -> None:
        self._places = places
        self._nets = signal_nets(netlist)
        self._holders = collections.defaultdict[int, list[str]](list)
        for path, nets in self._nets.items():
            for net in nets:
                self._holders[net].append(path)

    def of(self, net: int) -> str:
        """The signal at which it is driven."""
        return self._places.origin(self._holders[net]) if net in self._holders else f"net {net}"

    def bits(self, nets: Iterable[int]) -> list[str]:
        """Such as ``top.a[3:2]`` for two of them, counting from a signal's lowest bit."""
        by_signal = collections.defaultdict[str, set[int]](set)
        for net in nets:
            by_signal[self.of(net)].add(net)
        return [
            name + _selection([net in chosen for net in self._nets.get(name, ())])
            for name, chosen in sorted(by_signal.items())
        ]


def _selection(chosen: list[bool]) -> str:
    if all(chosen):
        return ""
    runs = itertools.groupby(reversed(range(len(chosen))), chosen.__getitem__)
    ends = [list(run) for is_chosen, run in runs if is_chosen]
    return f"[{','.join(f'{run[0]}:{run[-1]}' if run[1:] else str(run[0]) for run in ends)}]"
