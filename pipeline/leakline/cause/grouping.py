"""Many leaking signals as few findings: one for each fault."""

import heapq
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from leakline.cause.circuit import Kind, Span
from leakline.cause.gate_map import GateMap
from leakline.cause.intervals import Intervals
from leakline.cause.source_map import Place, SourceMap
from leakline.result import Source

__all__ = ["Leak", "feeders_of", "findings", "source_at", "spreads"]

_MOST_QUIET = 2
"""Signals in a row that a leak may cross unseen. Ports and other plain copies are not counted."""
_MOST_FEEDERS = 32
"""Of the words of a memory that leak, the earliest stand for all."""
_MOST_OTHERS = 5


@dataclass(frozen=True)
class Leak:
    """One leaking signal."""

    names: tuple[str, ...]
    cycle: int
    """The first in which it leaks."""
    t: float
    strongest_t: float
    second_cycle: int | None = None


def findings(
    source_map: SourceMap | GateMap, leaks: Iterable[Leak], most: int = 12
) -> list[Source]:
    """Where the leaks start, the earliest first.

    Of more than ``most``, the strongest are kept. The earliest and the one that leads to the
    strongest signal are always among them.
    """
    ordered = sorted(leaks, key=lambda leak: (leak.cycle, -abs(leak.t), sorted(leak.names)))
    names = [source_map.origin(leak.names) for leak in ordered]

    def by_strength(number: int) -> tuple[float, int]:
        return -abs(ordered[number].strongest_t), number

    faults: dict[Place | int, _Fault] = {}
    for reached in spreads(source_map, names, feeders_of(source_map, ordered)):
        place = source_map.place(names[start := reached[0]])
        fault = faults.setdefault(place or start, _Fault([], []))
        fault.starts.append(start)
        fault.members.extend(reached)

    def signals(numbers: list[int]) -> list[str]:
        return list(dict.fromkeys(source_map.signal(names[number]) for number in numbers))

    def describe(fault: _Fault) -> Source:
        first = ordered[fault.starts[0]]
        # The gates of one signal count as that signal.
        signal, *alike = signals(fault.starts)
        others = [s for s in signals(sorted(fault.members, key=by_strength)) if s != signal]
        return source_at(source_map, names[fault.starts[0]], first, others, len(alike))

    earliest = list(faults.values())[:1]
    strongest = sorted(faults.values(), key=lambda fault: min(map(by_strength, fault.members)))
    required = earliest + [fault for fault in strongest[:1] if fault not in earliest]
    kept = required + [f for f in strongest if f not in required][: max(0, most - len(required))]
    return [describe(fault) for fault in sorted(kept, key=lambda fault: fault.starts[0])]


def source_at(
    places: SourceMap | GateMap, name: str, leak: Leak, others: Sequence[str], alike: int = 0
) -> Source:
    """``others`` are the signals that the finding stands for. So many of them leak ``alike``."""
    signal, place = places.signal(name), places.place(name)
    return Source(
        signal=signal,
        gate=None if signal == name else name,
        cycle=leak.cycle,
        t=leak.t,
        second_cycle=leak.second_cycle,
        file=place.file if place else None,
        line=place.line if place else None,
        text=(place.text or None) if place else None,
        downstream=len(others) - alike,
        alike=alike,
        others=list(others[:_MOST_OTHERS]),
    )


def feeders_of(source_map: SourceMap | GateMap, leaks: Sequence[Leak]) -> list[list[int]]:
    """For each leak, those that feed it and start no later. ``leaks`` must be in that order."""
    if isinstance(source_map, GateMap):
        names = [source_map.origin(leak.names) for leak in leaks]
        return source_map.feeders(names, [leak.cycle for leak in leaks])
    return _Tracer(source_map, leaks).feeders()


def spreads(
    source_map: SourceMap | GateMap, names: Sequence[str], feeders: list[list[int]]
) -> Iterator[list[int]]:
    """Each leak that nothing feeds, and then all that it reaches and no earlier one does."""

    def as_start(number: int) -> tuple[bool, bool, int]:
        # In a loop that leaks all at once, a register cannot have it from the rest.
        name = names[number]
        return not source_map.is_register(name), source_map.is_wiring(name), number

    fed: list[list[int]] = [[] for _ in feeders]
    for number, sources in enumerate(feeders):
        for source in sources:
            fed[source].append(number)
    claimed: set[int] = set()
    for start in sorted(min(loop, key=as_start) for loop in _unfed_loops(feeders, fed)):
        claimed.update(reached := _reach(start, fed, claimed))
        yield reached


@dataclass(eq=False)
class _Fault:
    """The leaks that start at one line, by their numbers."""

    starts: list[int]
    members: list[int]
    """Those, and all that are downstream of them and of no earlier start."""


class _Bits(NamedTuple):
    start: int
    stop: int
    leak: int


class _Tracer:
    """Walks back from each leak to those that feed it. Leaks are numbered by their first cycle."""

    def __init__(self, source_map: SourceMap, leaks: Sequence[Leak]) -> None:
        self._map, self._cycles = source_map, [leak.cycle for leak in leaks]
        self._spans = [sorted(filter(None, map(source_map.span, leak.names))) for leak in leaks]
        bits: dict[int, list[_Bits]] = defaultdict(list)
        for number, spans in enumerate(self._spans):
            for span in spans:
                bits[span.variable].append(_Bits(span.start, span.stop, number))
        self._bits = {variable: Intervals(parts) for variable, parts in bits.items()}
        self._known: dict[Span, list[int]] = {}

    def feeders(self) -> list[list[int]]:
        return [self._feeders_of(number) for number in range(len(self._cycles))]

    def _feeders_of(self, leak: int) -> list[int]:
        cycle, seen = self._cycles[leak], set(self._spans[leak])
        queue = [(0, flow.source) for span in self._spans[leak] for flow in self._map.inputs(span)]
        heapq.heapify(queue)
        found: set[int] = set()
        farthest = _MOST_QUIET
        while queue and queue[0][0] <= farthest:
            quiet, span = heapq.heappop(queue)
            if span in seen:
                continue
            seen.add(span)
            if here := [n for n in self._leaks_in(span) if n != leak and self._cycles[n] <= cycle]:
                found.update(here)
                # One of the same cycle may be this leak's own effect, come round a loop.
                if self._cycles[here[0]] < cycle:
                    farthest = quiet
                continue
            for flow in self._map.inputs(span):
                heapq.heappush(queue, (quiet + (flow.kind != Kind.COPY), flow.source))
        return sorted(found)

    def _leaks_in(self, span: Span) -> list[int]:
        if span.variable not in self._bits:
            return []
        if span not in self._known:
            parts = self._bits[span.variable].overlapping(span.start, span.stop)
            self._known[span] = [part.leak for part in parts[:_MOST_FEEDERS]]
        return self._known[span]


def _unfed_loops(feeders: list[list[int]], fed: list[list[int]]) -> list[list[int]]:
    """The strongly connected components that nothing else feeds. Most are a single leak.

    A search from each leak that no earlier search has reached leaves one start in each of them.
    The other starts are reached from later ones.
    """
    starts = []
    seen: set[int] = set()
    for number in range(len(fed)):
        if number not in seen:
            starts.append(number)
            seen.update(_reach(number, fed, seen))
    loops = []
    seen.clear()
    for number in reversed(starts):
        if number not in seen:
            loops.append(_reach(number, feeders, ()))
            seen.update(_reach(number, fed, seen))
    return loops


def _reach(start: int, edges: list[list[int]], avoided: Container[int]) -> list[int]:
    reached, seen = [start], {start}
    for number in reached:
        fresh = [n for n in edges[number] if n not in seen and n not in avoided]
        seen.update(fresh)
        reached += fresh
    return reached
