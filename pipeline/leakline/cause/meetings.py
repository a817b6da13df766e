"""Where the shares of masked firmware meet: one finding for each leak that runs down a pipeline."""

from collections.abc import Iterable, Sequence

from leakline.cause import grouping
from leakline.cause.gate_map import GateMap
from leakline.cause.grouping import Leak
from leakline.cause.source_map import SourceMap
from leakline.result import Source

__all__ = ["by_pair", "meetings"]

_MOST_MEETINGS = 200
_MOST_PAIRS = 24


def meetings(places: SourceMap | GateMap, cycles: Iterable[Sequence[Leak]]) -> list[Source]:
    """``cycles`` has the leaks of one cycle after another. Each finding is named after the first
    register that its leak reaches, as that is what firmware can clear."""
    leaks: list[Leak] = []
    names: list[str] = []
    feeders: list[list[int]] = []
    before = range(0)
    for present in filter(None, cycles):
        now = range(len(leaks), len(leaks) + len(present))
        leaks += sorted(present, key=lambda leak: (-abs(leak.t), sorted(leak.names)))
        names += (places.origin(leaks[number].names) for number in now)
        # Logic follows what leaks in its own cycle, and a register what leaked in the one before.
        fed = _feeders(places, leaks, now)
        registers = [number for number in now if places.is_register(names[number])]
        follows = bool(before) and leaks[before[0]].cycle + 1 == present[0].cycle
        stored = _feeders(places, leaks, [*before, *registers]) if follows and registers else {}
        for number in registers:
            sources = stored.get(number, ())
            fed[number] = [n for n in sources if n in before and names[n] != names[number]]
        feeders += (fed[number] for number in now)
        before = now

    def describe(members: list[int]) -> Source:
        registers = sorted(number for number in members if places.is_register(names[number]))
        first = (registers or members)[0]
        signal = places.signal(names[first])
        ranked = sorted(members, key=lambda n: (n not in registers, -abs(leaks[n].t)))
        others = [s for s in dict.fromkeys(places.signal(names[n]) for n in ranked) if s != signal]
        return grouping.source_at(places, names[first], leaks[first], others)

    spreads = sorted(grouping.spreads(places, names, feeders), key=len, reverse=True)
    return [describe(members) for members in spreads[:_MOST_MEETINGS]]


def by_pair(places: SourceMap | GateMap, sources: Sequence[Source]) -> list[Source]:
    """One for each two instructions: the first, and then the strongest.

    A leak that reaches no register stands only for an instruction that has nothing better.
    """

    def is_stored(source: Source) -> bool:
        return places.is_register(source.gate or source.signal)

    stored = {source.pc for source in sources if is_stored(source)}
    distinct: dict[object, Source] = {}
    for source in sorted(sources, key=lambda source: (-source.downstream, source.cycle)):
        if is_stored(source) or source.pc not in stored:
            pair = source.pc, source.earlier and source.earlier.pc
            distinct.setdefault(source.cycle if source.pc is None else pair, source)
    in_time = sorted(distinct.values(), key=lambda source: source.cycle)
    kept = [*in_time[:1], *sorted(in_time[1:], key=lambda source: -abs(source.t))][:_MOST_PAIRS]
    return sorted(kept, key=lambda source: source.cycle)


def _feeders(
    places: SourceMap | GateMap, leaks: Sequence[Leak], among: Sequence[int]
) -> dict[int, list[int]]:
    found = grouping.feeders_of(places, [leaks[number] for number in among])
    return {number: [among[n] for n in each] for number, each in zip(among, found, strict=True)}
