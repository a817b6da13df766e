"""The instructions of ``bench/block.h``, and the values whose bits they move."""

import sys
from collections.abc import Mapping, Sequence
from enum import IntEnum

from leakline.errors import InputError, Key, suggest
from leakline.manifest.schema import Value
from leakline.meter import Meter
from leakline.sim import selectors
from leakline.sim.program import Wait, words
from leakline.sim.values import Layout, Slot
from leakline.sim.wiring import Pin, Wiring

__all__ = ["ACTION", "SETTING", "Assembler", "At", "Op"]

ACTION = 10
"""What the meter is charged for one. A bit that is moved costs 1."""
_MOST_INSTRUCTIONS = 1 << 20
_NO_PIN = Pin(0, 0, 0)

At = tuple[Key, ...]


class Op(IntEnum):
    END = 0
    SET_CONSTANT = 1
    SET_VALUE = 2
    CYCLES = 3
    WAIT = 4
    READ = 5
    FORK = 6
    JOIN = 7
    JUMP = 8
    MARK = 9
    SET_PARITY = 10
    BRANCH = 11
    START_TIMER = 12
    LOOP = 13


SETTING = (Op.SET_CONSTANT, Op.SET_VALUE)


class Assembler:
    def __init__(self, values: Mapping[str, Value], wiring: Wiring, meter: Meter) -> None:
        self.values, self.wiring, self.spend = values, wiring, meter.spend
        self.code: list[tuple[int, ...]] = []
        self.waits: list[Wait] = []
        self._driven: set[int] = set()
        self._arriving: dict[int, dict[int, int]] = {}
        """By port and wire, the bits of values that it gets with the next cycle."""
        # Values in the order of their first use. A later one never moves an earlier one.
        self.inputs: dict[str, Slot] = {}
        self.outputs: dict[str, Slot] = {}

    def drives_all_shares(self, slot: Slot) -> bool:
        starts = range(8 * slot.offset, 8 * (slot.offset + slot.size), 8 * slot.share_bytes)
        return any(all(s + bit in self._driven for s in starts) for bit in range(slot.width))

    def bits(
        self, text: str, slots: dict[str, Slot], at: At, index: int | None
    ) -> tuple[list[int], Value]:
        """Where an operand's bits are among ``inputs`` or ``outputs``, least significant first."""
        selector = selectors.parse(text, index, at)
        name = selector.name
        if name not in self.values:
            raise InputError(
                f'uses "{name}", which is not in values.{suggest(name, self.values)}', at
            )
        if name not in slots:
            if name in self.inputs or name in self.outputs:
                raise InputError(f'both sets and reads "{name}". Give the result its own name.', at)
            self.spend(2 * len(slots) + self.values[name].width * self.values[name].shares // 4)
            slots[name] = Layout.of(self.values, [*slots, name], in_memory=False).slots[-1]
        bits = selector.value_bits(self.values[name], slots[name])
        self.spend(len(text) + len(bits) * (1 + self.wiring.held))
        return bits, self.values[name]

    def move(self, op: Op, pin: Pin, bits: Sequence[int]) -> None:
        """One instruction for each run of neighbouring bits."""
        if op == Op.SET_VALUE:
            wiring = self.wiring
            self._arriving.setdefault(pin.port, {}).update(
                (wire, bit)
                for wire, bit in enumerate(bits, pin.offset)
                if not (wiring.held and wiring.is_held(Pin(pin.port, wire, 1)))
            )
        start = 0
        for end in range(1, len(bits) + 1):
            if end == len(bits) or bits[end] != bits[end - 1] + 1:
                self.emit(op, Pin(pin.port, pin.offset + start, end - start), bits[start])
                start = end

    def level(self, op: Op, pin: Pin, number: int, count: int = 0) -> int:
        """An instruction whose operand is a constant."""
        content = number.to_bytes((pin.width + 7) // 8, "little")
        return self.emit(op, pin, self.wiring.keep(content), count)

    def parity(self, pin: Pin, first: int, bits: Sequence[int]) -> None:
        """Sets a pin to the XOR of ``first`` and some bits of the inputs."""
        self.spend(len(bits))
        self.emit(Op.SET_PARITY, pin, self.wiring.keep(words(first, *bits)), len(bits))

    def may_fail(self, message: str, at: At) -> None:
        """What to say if the next instruction gives up."""
        self.spend(3 * ACTION + len(at))
        self.waits.append(Wait(len(self.code), sys.intern(message), at))

    def land(self, *jumps: int) -> None:
        """Makes these jumps and branches go to the next instruction."""
        for jump in jumps:
            *head, operand, count = self.code[jump]
            here = len(self.code)
            self.code[jump] = (*head, here, count) if head[0] == Op.JUMP else (*head, operand, here)

    def emit(self, op: Op, pin: Pin = _NO_PIN, operand: int = 0, count: int = 0) -> int:
        """Returns the instruction's number."""
        self.spend(ACTION)
        if len(self.code) == _MOST_INSTRUCTIONS:
            raise InputError(
                f"has steps that unroll to over {len(self.code):,} actions.", ("drive",)
            )
        if op == Op.SET_CONSTANT and (wires := self._arriving.get(pin.port)):
            self.spend(pin.width)
            for wire in range(pin.offset, pin.offset + pin.width):
                wires.pop(wire, None)
        elif op == Op.CYCLES:  # What was overwritten before it never reached the design.
            self._driven.update(bit for wires in self._arriving.values() for bit in wires.values())
            self._arriving.clear()
        self.code.append((op, *pin, operand, count))
        return len(self.code) - 1
