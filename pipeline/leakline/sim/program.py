"""What the test bench is told to do, in the form that ``bench/`` reads."""

import abc
import struct
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from leakline.errors import Key, LeaklineError
from leakline.sim.values import Layout
from leakline.store import Store, Tree
from leakline.tools import runner

__all__ = ["KEY_BYTES", "NONE", "Host", "Program", "Wait", "blob", "table", "words"]

NONE = 0xFFFFFFFF
"""In place of a port that is absent."""

KEY_BYTES = 32
"""A frame starts with the key of the trace's fresh randomness."""


@dataclass(frozen=True)
class Wait:
    """What to say when the instruction at ``index`` waits in vain."""

    index: int
    message: str
    at: tuple[Key, ...]


class Host(abc.ABC):
    """A process that loads the model as a library, and speaks the simulator's pipes."""

    @abc.abstractmethod
    def start(
        self, store: Store, model: Path, folder: Path, pipes: Sequence[int]
    ) -> AbstractContextManager[runner.Process]:
        """In ``folder``, which is empty."""

    @abc.abstractmethod
    def explain(self, finished: runner.Finished) -> LeaklineError | None:
        """Why it ended, unless a simulator could have ended so too."""


@dataclass(frozen=True)
class Program:
    bench: bytes
    """Clock, resets, ties and random ports, for ``Bench``."""
    driver: bytes
    """For ``Processor`` if there is firmware, and otherwise for ``Block``."""
    inputs: Layout
    outputs: Layout
    warmup: int = 0
    waits: tuple[Wait, ...] = ()
    marks: tuple[str, ...] = ()
    """Those of the observed steps, by number."""
    partial: tuple[str, ...] = ()
    """Inputs of which no bit reaches the design in all its shares."""
    period: int = 2
    """Time units of the waveform in one cycle."""
    firmware: Tree | None = None
    limit: int = 0
    """The most cycles that the firmware may run."""
    host: Host | None = None
    """For a cocotb bench, whose ``driver`` only that host understands."""
    notes: tuple[str, ...] = ()
    """What a test's reader should know of how it was driven."""

    @property
    def frame_bytes(self) -> int:
        return KEY_BYTES + (1 + self.warmup) * self.inputs.size

    @property
    def output_bytes(self) -> int:
        """A processor adds a byte for each share of each input: whether the firmware read it."""
        flags = sum(slot.shares for slot in self.inputs.slots) if self.firmware else 0
        return self.outputs.size + flags

    def encode(self) -> bytes:
        sizes = words(self.firmware is not None, self.frame_bytes, self.output_bytes)
        return sizes + self.bench + self.driver


def words(*numbers: int) -> bytes:
    return struct.pack(f"<{len(numbers)}I", *numbers)


def blob(content: bytes) -> bytes:
    return words(len(content)) + content


def table(rows: Iterable[Sequence[int]]) -> bytes:
    encoded = [words(*row) for row in rows]
    return words(len(encoded)) + b"".join(encoded)
