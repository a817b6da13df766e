"""How the inputs of a set of traces are chosen."""

import hashlib
from dataclasses import dataclass

from leakline import _native
from leakline.sim.program import Program

__all__ = ["Stimulus"]

_STREAMS = ("groups", "inputs", "masks", "fresh")


@dataclass(frozen=True)
class Stimulus:
    """Values that are neither ``fixed`` nor ``constant`` are random in both groups."""

    seed: int
    fixed: tuple[tuple[str, bytes], ...] = ()
    constant: tuple[tuple[str, bytes], ...] = ()
    randomness: bool = True

    def generator(self, program: Program) -> _native.Stimulus:
        keys = [
            hashlib.sha256(f"leakline {name} {self.seed}".encode()).digest() for name in _STREAMS
        ]
        roles = {name: ("fixed", value) for name, value in self.fixed}
        roles |= {name: ("constant", value) for name, value in self.constant}
        fields = [
            (
                slot.width,
                slot.shares,
                *roles.get(slot.name, ("mask" if slot.is_mask else "random", b"")),
            )
            for slot in program.inputs.slots
        ]
        return _native.Stimulus(keys, fields, program.warmup, self.randomness)
