"""Spike with its plug-ins and firmware. ``bench/main.cpp`` is the other end."""

import struct
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from leakline.errors import InputError
from leakline.sim.elf import Image
from leakline.sim.program import Program, blob, words
from leakline.sim.session import Run
from leakline.sim.stimulus import Stimulus
from leakline.spike import build, faults
from leakline.spike.buckets import Buckets
from leakline.spike.setup import Setup
from leakline.stages.base import Workspace
from leakline.store import Tree
from leakline.tools import runner, toolchain

__all__ = ["CALLS", "COUNTS", "RANK", "UNSURE", "Counted", "Machine", "Session"]

CALLS, RANK, UNSURE, COUNTS = 0, 1, 2, slice(3, None)
"""The columns of :attr:`Counted.totals`. The rank is the order in which regions are entered."""

_BATCH_BYTES = 32 << 20
_FAULT = struct.Struct("<4Q")


@dataclass(frozen=True)
class Machine:
    setup: Setup
    bench: Tree
    plugins: tuple[Tree, ...]
    """In the order of the setup's."""
    firmware: Tree
    program: Program
    """Its ``driver`` says where the values are."""


@dataclass(frozen=True)
class Counted:
    run: Run
    retired: int
    """From reset to the end."""
    totals: NDArray[np.uint64]
    """A row for the window, and one for each region."""


class Session:
    def __init__(self, machine: Machine, space: Workspace) -> None:
        toolchain.ensure(*build.TOOLS)
        self._machine, self._space = machine, space
        setup, image = machine.setup, Image.read(space.store, machine.firmware)
        self.buckets = buckets = Buckets.of(image, space.store)
        if not 0 <= buckets.entry - setup.memory_base < setup.memory_size:
            message = f"has firmware that starts at {buckets.entry:#x}, outside the memory."
            raise InputError(message, ("firmware",))
        self._shape = (1 + len(buckets.regions), COUNTS.start + len(buckets.names))
        self._reply_bytes = machine.program.outputs.size + 8 + 8 * self._shape[0] * self._shape[1]
        self._preamble = (
            words(len(buckets.regions), len(buckets.names), setup.memory_base, setup.memory_size)
            + blob(image.contents(setup.memory_base, setup.memory_size))
            + struct.pack("<IQ", buckets.entry, setup.limit)
            + buckets.encoded
            + machine.program.driver
            + words(machine.program.frame_bytes)
        )

    def run(self, stimulus: Stimulus, traces: range) -> Iterator[Run]:
        return (counted.run for counted in self.count(stimulus, traces))

    def count(self, stimulus: Stimulus, traces: range) -> Iterator[Counted]:
        program, each = self._machine.program, self._reply_bytes
        generator, outputs = stimulus.generator(program), program.outputs.size
        size = max(1, _BATCH_BYTES // (program.frame_bytes + each))
        for batch in (traces[start : start + size] for start in range(0, len(traces), size)):
            frames = generator.frames(batch.start, batch.stop)
            replies = self._exchange(frames, len(batch) * each)
            for index in range(len(batch)):
                frame = frames[index * program.frame_bytes : (index + 1) * program.frame_bytes]
                reply = replies[index * each : (index + 1) * each]
                numbers = np.frombuffer(reply[outputs:], np.uint64)
                run = Run.of(program, frame, 0, reply[:outputs])
                yield Counted(run, int(numbers[0]), numbers[1:].reshape(self._shape))

    def _exchange(self, frames: bytes, size: int) -> bytes:
        machine, store = self._machine, self._space.store
        libraries = [store.path(tree) / build.PLUGIN for tree in machine.plugins]
        command: list[str | Path] = [store.path(machine.bench) / build.BENCH]
        command += [machine.setup.spike_isa, str(machine.setup.vlen or 0)]
        for name, library in zip(machine.setup.plugins, libraries, strict=True):
            command += [name, library]
        with tempfile.TemporaryDirectory(dir=self._space.folder) as scratch:
            folder = Path(scratch)
            (folder / "request.bin").write_bytes(self._preamble + blob(frames))
            finished = runner.run(command, cwd=folder, env=build.environment(), reads=libraries)
            replies = _content(folder / "replies.bin", size)
            if finished.status == 0 and replies:
                return replies
            fault = _content(folder / "fault.bin", _FAULT.size)
        context = faults.Context(machine.setup, machine.program, self.buckets.regions, store)
        raise context.explain(_FAULT.unpack(fault) if fault else None, finished)


def _content(file: Path, size: int) -> bytes | None:
    """None unless it has that size, as a plug-in can write anything."""
    return file.read_bytes() if file.is_file() and file.stat().st_size == size else None
