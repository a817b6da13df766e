"""Finds out what a bench takes, gives and applies, by running it."""

import itertools
import json
from collections.abc import Iterator
from dataclasses import dataclass

from leakline.cocotb.files import AT
from leakline.errors import InputError
from leakline.sim.program import KEY_BYTES, Program
from leakline.sim.session import Piped, Simulator
from leakline.sim.stimulus import Stimulus
from leakline.sim.values import Slot
from leakline.stages.base import Stage, Workspace
from leakline.stages.check import SIMULATION_CODE

__all__ = ["REPORT", "Rehearsal", "Rehearse"]

REPORT = "report"
"""The one output of a rehearsal's program, which holds JSON."""

_STIMULUS = Stimulus(0)
_FRAMES = 32
_MOST_BITS = 128
_TRIES = 4


@dataclass(frozen=True)
class Rehearsal:
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    marks: tuple[str, ...]
    partial: tuple[tuple[str, tuple[int, ...]], ...]
    """Inputs of which no bit reaches the ports in all its shares, with the shares that never do."""
    moved: int | None
    """A port that the bench changes between rising edges."""
    wavers: bool
    """Whether the same inputs take other cycles with other random numbers."""


@dataclass(frozen=True)
class _Report:
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    marks: tuple[str, ...]
    digest: int
    """Of all that happened at the inputs."""
    moved: int
    cycles: int


@dataclass(frozen=True)
class Rehearse(Stage[Rehearsal]):
    """The simulator's program offers every value as an input."""

    simulator: Simulator

    output = Rehearsal
    code = SIMULATION_CODE

    def run(self, space: Workspace) -> Rehearsal:
        program = self.simulator.program
        with self.simulator.start(space.store) as session:
            assert isinstance(session, Piped)
            trials = _Trials(session, program)
            first, partial = trials.report(trials.frames[0]), []
            for slot in (program.inputs.by_name[name] for name in first.inputs):
                unseen = tuple(n for n in range(slot.shares) if not trials.applies(slot, n))
                if unseen or not trials.applies_a_whole_bit(slot):
                    partial.append((slot.name, unseen))
            values = trials.frames[0][KEY_BYTES:]
            rekeyed = [trials.report(frame[:KEY_BYTES] + values) for frame in trials.frames[:8]]
        return Rehearsal(
            inputs=first.inputs,
            outputs=first.outputs,
            marks=first.marks,
            partial=tuple(partial),
            moved=next((r.moved for r in trials.reports.values() if r.moved < 0xFFFFFFFF), None),
            wavers=len({report.cycles for report in rekeyed}) > 1,
        )


class _Trials:
    """Something is applied if changing it alone changes what happens at the ports."""

    def __init__(self, session: Piped, program: Program) -> None:
        self._session, self._names = session, program.inputs.by_name.keys()
        generator = _STIMULUS.generator(program)
        self.frames = [generator.frames(trace, trace + 1) for trace in range(_FRAMES)]
        self.reports: dict[bytes, _Report] = {}

    def report(self, frame: bytes) -> _Report:
        if frame not in self.reports:
            [run] = self._session.run_frames(_STIMULUS, frame)
            text = run.outputs[REPORT]
            assert isinstance(text, bytes)
            try:
                inputs, outputs, marks, digest, moved = json.loads(text)
                names = [tuple(map(str, each)) for each in (inputs, outputs, marks)]
                if not {*names[0], *names[1]} <= self._names:
                    raise ValueError
                found = _Report(names[0], names[1], names[2], int(digest), int(moved), run.cycles)
            except (ValueError, TypeError, OverflowError, RecursionError):
                raise InputError("has a cocotb bench that spoils leakline's report.", AT) from None
            self.reports[frame] = found
        return self.reports[frame]

    def applies(self, slot: Slot, share: int) -> bool:
        start = KEY_BYTES + slot.offset + share * slot.share_bytes
        end = start + slot.share_bytes
        return any(
            self._differ(frame, frame[:start] + other[start:end] + frame[end:])
            for frame, other in itertools.pairwise(self.frames)
        )

    def applies_a_whole_bit(self, slot: Slot) -> bool:
        """Half of one share and the other half of the next would tell nothing of the value."""
        bits = range(0, slot.width, -(-slot.width // _MOST_BITS))
        return slot.shares == 1 or any(
            all(
                any(itertools.starmap(self._differ, itertools.islice(pairs, _TRIES)))
                for pairs in (self._cleared(slot, share, bit) for share in range(slot.shares))
            )
            for bit in bits
        )

    def _cleared(self, slot: Slot, share: int, bit: int) -> Iterator[tuple[bytes, bytes]]:
        """Frames with that bit and without it. To set one might take a number past its modulus."""
        at, mask = KEY_BYTES + slot.offset + share * slot.share_bytes + bit // 8, 1 << bit % 8
        for frame in (frame for frame in self.frames if frame[at] & mask):
            yield frame, frame[:at] + bytes([frame[at] ^ mask]) + frame[at + 1 :]

    def _differ(self, frame: bytes, other: bytes) -> bool:
        return self.report(frame).digest != self.report(other).digest
