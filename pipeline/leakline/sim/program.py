"""What the test bench is told to do, in the form that ``bench/`` reads."""

import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from leakline.errors import Key
from leakline.sim.values import Layout
from leakline.store import Tree

__all__ = ["KEY_BYTES", "NONE", "Program", "Wait", "blob", "table", "words"]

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
