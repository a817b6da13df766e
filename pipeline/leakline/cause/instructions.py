"""Which instruction a processor was working on in a cycle."""

import functools
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple

from leakline.cause.disassembly import Mnemonic, disassemble, locate
from leakline.cause.timeline import Timeline
from leakline.errors import InputError, suggest
from leakline.patterns import matches
from leakline.result import Earlier, Source
from leakline.sim.session import Simulator
from leakline.sim.stimulus import Stimulus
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

    @classmethod
    def parse(cls, text: str) -> "Counter":
        """Such as ``u_cpu.pc``, ``u_cpu.pipe[119:88]`` or ``$past(u_cpu.pc, 2)``."""
        past = _PAST.fullmatch(text)
        text, delay = (past[1], int(past[2] or 1)) if past else (text, 0)
        if sliced := _SLICE.fullmatch(text):
            return cls(sliced[1], int(sliced[2]), int(sliced[3]), delay)
        return cls(text, delay=delay)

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


@dataclass(frozen=True)
class _OnOneTrace:
    """Of the fixed group."""

    simulator: Simulator
    stimulus: Stimulus
    firmware: FirmwareView

    def _timeline(self, space: Workspace, signals: Collection[str], last_cycle: int) -> Timeline:
        trace = self.stimulus.first_of(0, self.simulator.program)
        vcd = space.folder / "trace.vcd"
        with vcd.open("wb") as file:
            self.simulator.write_traces(space.store, self.stimulus, range(trace, trace + 1), file)
        names = {*signals, *(counter.signal for _, counter in self.firmware.counters)}
        return Timeline(vcd, names, self.simulator.program.period, last_cycle)

    def _pc(self, timeline: Timeline, counter: Counter, cycle: int) -> int | None:
        if counter.signal not in (codes := timeline.codes):
            inner = (p for p in codes if "." not in p or p.partition(".")[2] not in codes)
            hint = suggest(counter.signal, inner)
            raise InputError(f'has the pc "{counter.signal}", which is no signal.{hint}', _AT)
        changes = timeline.until(counter.signal, max(-1, cycle - counter.delay))
        # A bus may carry the addresses of data too.
        held, code = (counter.address(value) for _, value in changes), self.firmware.code
        return next((pc for pc in held if any(0 <= pc - at < size for at, size in code)), None)


@dataclass(frozen=True)
class FirstVisits(_OnOneTrace, Job[list[int]]):
    """Of some cycles, those with instructions in the pipeline that no earlier one had."""

    cycles: tuple[int, ...]

    def run(self, space: Workspace) -> list[int]:
        timeline = self._timeline(space, (), max(self.cycles, default=0))
        counters = {counter: None for _, counter in self.firmware.counters}
        first: dict[tuple[int | None, ...], int] = {}
        for cycle in sorted(self.cycles):
            first.setdefault(tuple(self._pc(timeline, each, cycle) for each in counters), cycle)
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
        last_cycle = max((source.cycle for source in self.sources), default=0)
        timeline = self._timeline(space, signals, last_cycle)
        describe = functools.cache(functools.partial(self._describe, space))
        return [self._attribute(source, timeline, describe) for source in self.sources]

    def _attribute(
        self, source: Source, timeline: Timeline, describe: Callable[[int], dict[str, object]]
    ) -> Source:
        counter = self.firmware.counter_for(source.signal)
        if counter is None or (pc := self._pc(timeline, counter, source.cycle)) is None:
            return source
        found = describe(pc)
        if self.with_earlier:
            # The waveform has no gates, so theirs is the instruction of the cycle before.
            changes = () if source.gate else timeline.until(source.signal, source.cycle - 1)
            since, _ = next(iter(changes), (source.cycle - 1, 0))
            if since == -1:
                found = {**found, "earlier": Earlier()}
            elif (earlier := self._pc(timeline, counter, since)) is not None:
                found = {
                    **found,
                    "earlier": Earlier(cycle=since).model_copy(update=describe(earlier)),
                }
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
