"""Which instruction a processor was working on in a cycle."""

import functools
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from leakline.cause.disassembly import Mnemonic, disassemble, locate
from leakline.cause.timeline import Change, Timeline, latest
from leakline.errors import InputError, suggest
from leakline.patterns import matches
from leakline.result import Earlier, Source
from leakline.sim.session import Simulator
from leakline.sim.stimulus import Stimulus
from leakline.sim.vcd import Variable
from leakline.stages.base import Job, Workspace
from leakline.store import Tree
from leakline.tools import toolchain

__all__ = ["Attribute", "Counter", "FirmwareView", "FirstVisits"]

_AT = ("drive", "pc")
_PAST = re.compile(r"\$past\( *([^,]*?) *(?:, *(\d{1,3}) *)?\)")
_SLICE = re.compile(r"(.*)\[(\d{1,9}):(\d{1,9})\]")


class Counter(NamedTuple):
    """Where a pc is read."""

    signal: str
    high: int = 63
    low: int = 0
    delay: int = 0
    """In cycles."""
    shift: int = 0
    """The address's low bits that the signal leaves out."""
    as_declared: bool = False
    """Whether ``high`` and ``low`` are the RTL's indices, which need not count from 0."""

    @classmethod
    def parse(cls, text: str) -> "Counter":
        """Such as ``u_cpu.pc``, ``u_cpu.pipe[119:88]`` or ``$past(u_cpu.pc, 2)``."""
        past = _PAST.fullmatch(text)
        text, delay = (past[1], int(past[2] or 1)) if past else (text, 0)
        if sliced := _SLICE.fullmatch(text):
            return cls(sliced[1], int(sliced[2]), int(sliced[3]), delay, as_declared=True)
        return cls(text, delay=delay)

    def within(self, variable: Variable) -> "Counter":
        """With its bits counted from 0. Those that the declaration lacks are taken to be so."""
        offsets = variable.offsets(self.high, self.low) if self.as_declared else None
        high, low = offsets or (self.high, self.low)
        return self._replace(high=high, low=low, as_declared=False)

    def address(self, value: int) -> int:
        width = min(64, max(0, self.high - self.low + 1))
        return (value >> self.low & (1 << width) - 1) << self.shift


@dataclass(frozen=True)
class FirmwareView:
    image: Tree
    code: tuple[tuple[int, int], ...]
    sources: Tree | None
    counters: tuple[tuple[str, Counter], ...]
    """Patterns for signals, each with the signal that has their pc. The first match wins."""
    approximate: bool
    mnemonics: tuple[Mnemonic, ...] = ()

    def counter_for(self, signal: str) -> Counter | None:
        paths = f"{signal}.", f"{signal.partition('.')[2]}."
        fitting = (c for at, c in self.counters if any(matches(p, [f"{at}.*"]) for p in paths))
        return next(fitting, None)


class _Trace:
    """One run of the firmware, up to some cycle."""

    def __init__(self, timeline: Timeline, code: Sequence[tuple[int, int]]) -> None:
        self.timeline, self._code = timeline, sorted(code)
        self._pcs: dict[Counter, list[Change]] = {}

    def pc(self, counter: Counter, cycle: int) -> Change | None:
        """With the cycle since which the counter has had it."""
        if counter not in self._pcs:
            self._pcs[counter] = list(self._follow(counter))
        return latest(self._pcs[counter], max(-1, cycle - counter.delay))

    def _follow(self, counter: Counter) -> Iterator[Change]:
        if counter.signal not in (codes := self.timeline.codes):
            inner = (p for p in codes if "." not in p or p.partition(".")[2] not in codes)
            hint = suggest(counter.signal, inner)
            raise InputError(f'has the pc "{counter.signal}", which is no signal.{hint}', _AT)
        counter, last = counter.within(self.timeline.variables[counter.signal]), None
        for cycle, value in self.timeline.changes(counter.signal):
            # A bus may carry the addresses of data too.
            at, size = latest(self._code, pc := counter.address(value)) or (0, 0)
            if pc != last and pc - at < size:
                yield cycle, (last := pc)


@dataclass(frozen=True)
class _OnOneTrace:
    """Of the fixed group."""

    simulator: Simulator
    stimulus: Stimulus
    firmware: FirmwareView

    def _trace(self, space: Workspace, signals: Collection[str], last_cycle: int) -> _Trace:
        trace = self.stimulus.first_of(0, self.simulator.program)
        vcd = space.folder / "trace.vcd"
        with vcd.open("wb") as file:
            self.simulator.write_traces(space.store, self.stimulus, range(trace, trace + 1), file)
        names = {*signals, *(counter.signal for _, counter in self.firmware.counters)}
        timeline = Timeline(vcd, names, self.simulator.program.period, last_cycle)
        return _Trace(timeline, [section for section in self.firmware.code if section[1]])


@dataclass(frozen=True)
class FirstVisits(_OnOneTrace, Job[list[int]]):
    """Some cycles, without those that repeat an earlier one, as in a loop."""

    cycles: tuple[int, ...]

    def run(self, space: Workspace) -> list[int]:
        trace = self._trace(space, (), max(self.cycles, default=0))
        counters = [c for _, c in self.firmware.counters if c.signal in trace.timeline.codes]
        first: dict[object, int] = {}
        for cycle in sorted(self.cycles):
            held = [trace.pc(counter, cycle) or (-1, 0) for counter in counters]
            age = cycle - max((since for since, _ in held), default=-1)
            first.setdefault((age, *(pc for _, pc in held)), cycle)
        return list(first.values())


@dataclass(frozen=True)
class Attribute(_OnOneTrace, Job[list[Source]]):
    """Gives each source its instruction."""

    sources: tuple[Source, ...]
    with_earlier: bool = False
    """Also the instruction whose value the signal held until then."""

    def run(self, space: Workspace) -> list[Source]:
        toolchain.ensure("clang")
        signals = [source.signal for source in self.sources] if self.with_earlier else []
        trace = self._trace(space, signals, max((s.cycle for s in self.sources), default=0))
        describe = functools.cache(functools.partial(self._describe, space))
        return [self._attribute(source, trace, describe) for source in self.sources]

    def _attribute(
        self, source: Source, trace: _Trace, describe: Callable[[int], dict[str, object]]
    ) -> Source:
        counter = self.firmware.counter_for(source.signal)
        if counter is None or (held := trace.pc(counter, source.cycle)) is None:
            return source
        found = describe(held[1])
        if self.with_earlier:
            changes = [] if source.gate else trace.timeline.changes(source.signal)
            written = latest(changes, source.cycle - 1)
            since = written[0] if written else source.cycle - 1
            if since < 0:
                found = {**found, "earlier": Earlier()}
            elif held := trace.pc(counter, since):
                earlier = Earlier(cycle=since, approximate=written is None)
                found = {**found, "earlier": earlier.model_copy(update=describe(held[1]))}
        return source.model_copy(update=found)

    def _describe(self, space: Workspace, pc: int) -> dict[str, object]:
        view = self.firmware
        image, sources = space.store.path(view.image), view.sources
        folder = space.store.path(sources) if sources else None
        return {
            "pc": pc,
            "instruction": disassemble(image, pc, view.mnemonics),
            "firmware": locate(image, pc, folder, view.approximate),
        }
