"""How the inputs of a set of traces are chosen."""

import hashlib
from dataclasses import dataclass
from typing import Literal

from leakline import _native
from leakline.sim.program import Program
from leakline.sim.values import Slot

__all__ = ["Field", "Stimulus", "stream_key"]

_STREAMS = ("groups", "inputs", "masks", "fresh")


def stream_key(purpose: str, seed: int) -> bytes:
    return hashlib.sha256(f"leakline {purpose} {seed}".encode()).digest()


@dataclass(frozen=True)
class Field:
    """A value as the extension takes it."""

    bits: int
    shares: int
    role: Literal["random", "constant", "fixed", "mask"]
    value: bytes = b""
    arithmetic: bool = False
    elements: tuple[int, int] | None = None


@dataclass(frozen=True)
class Stimulus:
    """Values that are neither ``fixed`` nor ``constant`` are random in both groups."""

    seed: int
    fixed: tuple[tuple[str, bytes], ...] = ()
    constant: tuple[tuple[str, bytes], ...] = ()
    randomness: bool = True
    back_to_back: bool = False
    """The operation before the observed one has the fixed and constant values too."""

    def generator(self, program: Program) -> _native.Stimulus:
        keys = [stream_key(name, self.seed) for name in _STREAMS]
        fields = [self._field(slot) for slot in program.inputs.slots]
        return _native.Stimulus(keys, fields, program.warmup, self.back_to_back, self.randomness)

    def first_of(self, group: int, program: Program) -> int:
        """The number of a group's first trace. 0 is fixed and 1 is random."""
        return self.generator(program).groups(0, 256).index(group)

    def _field(self, slot: Slot) -> Field:
        fixed, constant = dict(self.fixed).get(slot.name), dict(self.constant).get(slot.name)
        return Field(
            bits=slot.width,
            shares=slot.shares,
            role="fixed"
            if fixed
            else "constant"
            if constant
            else "mask"
            if slot.is_mask
            else "random",
            value=fixed or constant or b"",
            arithmetic=slot.arithmetic,
            elements=slot.elements,
        )
