"""Compiles ``write``, ``fetch`` and ``poll`` to transfers of one word."""

import re
from collections.abc import Iterator, Mapping, Sequence

from leakline.errors import InputError, suggest
from leakline.manifest.arithmetic import evaluate, sized
from leakline.manifest.registers import Registers
from leakline.manifest.steps import Step
from leakline.sim import selectors
from leakline.sim.assembler import Assembler, At, Op
from leakline.sim.registers.bus import Bus, Transfer, Word
from leakline.sim.registers.protocols import Apb, AxiLite, Wishbone
from leakline.sim.registers.tilelink import TileLink
from leakline.sim.values import Slot
from leakline.sim.wiring import Pin

__all__ = ["RegisterSteps"]

_BUSES: Mapping[str, type[Bus]] = {
    **{"apb": Apb, "axi4-lite": AxiLite, "tl-ul": TileLink},
    **{"wishbone": Wishbone, "wishbone-pipelined": Wishbone},
}
_BITS = re.compile(r"([^[]*)(\[.*\])\s*")
_NAME = re.compile(r"\b[A-Za-z_][\w$]*")


class RegisterSteps:
    def __init__(self, keys: Registers, code: Assembler) -> None:
        self._keys, self._code = keys, code
        self._bus = _BUSES[keys.protocol](keys, code)
        self._stride = keys.stride or self._bus.width // 8
        self._last = Word()
        """What the write data carry."""
        self._bus.start()

    def step(self, step: Step, limit: int, at: At, index: int | None) -> None:
        if step.poll is not None:
            [(register, level)] = step.poll.items()
            self._poll(register, level, step.mask, limit, (*at, "poll", register), index)
            return
        writes = step.write is not None
        for register, operands in (step.write or step.fetch or {}).items():
            here = (*at, "write" if writes else "fetch", register)
            first = address = self._address(register, here, index)
            for text in operands:
                for word in self._words(text, writes, step.fifo, here, index):
                    verb = "the write to" if writes else "the read of"
                    name = f"{verb} {_spell(register, first, address)}"
                    self._bus.request(
                        Transfer(address, word if writes else None, name, limit, here)
                    )
                    if writes:
                        self._follow(word, text, here)
                    else:
                        self._code.move(Op.READ, self._answer(word.low, len(word.bits)), word.bits)
                    self._bus.finish()
                    address += 0 if step.fifo else self._stride

    def names(self, text: str) -> bool:
        """Whether it is a register's name or address."""
        return evaluate(text, 0, self._keys.addresses) is not None

    def _answer(self, low: int, width: int) -> Pin:
        port, offset, _ = self._bus.pins[self._bus.read_data]
        return Pin(port, offset + low, width)

    def _address(self, text: str, at: At, index: int | None) -> int:
        self._code.spend(len(text))
        address = evaluate(text, index, self._keys.addresses)
        if address is None:
            unknown = (
                n for n in _NAME.findall(text) if evaluate(n, index, self._keys.addresses) is None
            )
            name = next(unknown, "")
            hint = suggest(name, self._keys.addresses) if name else ""
            if name in ("fifo", "mask", "limit"):
                hint = f"\nPut {name} beside {at[-2]}, and not inside it."
            message = f'uses the register "{text}", which is no number and not under addresses.'
            raise InputError(message + hint, at)
        if address < 0 or address % min(self._stride, self._bus.width // 8):
            raise InputError(
                f"uses the address {address:#x}, where no word starts.\n"
                "If the bus's addresses count words, give registers a stride of 1.",
                at,
            )
        return address

    def _words(
        self, text: str, writes: bool, fifo: bool, at: At, index: int | None
    ) -> Iterator[Word]:
        code, width = self._code, self._bus.width
        number = None if selectors.name_in(text) in code.values else evaluate(text, index)
        if writes and number is not None:
            if not 0 <= number < 1 << width:
                raise InputError(f'writes "{text}". Expected an integer of {width} bits.', at)
            size = (sized(text) or (width, 0))[0]
            partial = fifo and size < width and size % 8 == 0
            yield Word(number, lanes=(1 << size // 8) - 1 if partial else None)
            return
        bits, value = code.bits(text, code.inputs if writes else code.outputs, at, index)
        whole = text.strip().endswith(".shares") and value.layout == "packed"
        size, big = value.width if whole else len(bits), value.endian == "big"
        for start in range(0, len(bits), size):
            share, spare = bits[start : start + size], -size % width
            if not (fifo and spare and value.bytes and size % 8 == 0):
                words = [Word(bits=share[low : low + width]) for low in range(0, size, width)]
                yield from reversed(words) if big else words
                continue
            # A stream of bytes ends in a word that is not full.
            rest, lanes = width - spare, (1 << (width - spare) // 8) - 1
            if big:
                yield from (
                    Word(bits=share[top - width : top]) for top in range(size, rest, -width)
                )
                yield Word(bits=share[:rest], low=spare, lanes=lanes << spare // 8)
            else:
                yield from (Word(bits=share[n : n + width]) for n in range(0, size - rest, width))
                yield Word(bits=share[-rest:], lanes=lanes)

    def _follow(self, word: Word, text: str, at: At) -> None:
        """Whether two shares meet on a wire is for the system's bus to decide, and not for us."""
        last, self._last = self._last, word
        slot = self._code.inputs.get(selectors.name_in(text))
        if self._keys.idle is None and slot and _shares_meet(last, word, slot):
            raise InputError(
                f'writes two shares of "{slot.name}" one after the other.\n'
                'Under registers, say what the real bus carries in between: "idle: hold" keeps the '
                'first share, so the change to the second leaks, and "idle: zero" clears it.\n'
                "Or write something else between them.",
                at,
            )

    def _poll(
        self, text: str, level: str, mask: str | None, limit: int, at: At, index: int | None
    ) -> None:
        code, bus = self._code, self._bus
        register, bits = found.groups() if (found := _BITS.fullmatch(text)) else (text, "")
        address = self._address(register, at, index)
        chosen, wanted = self._condition(bits, level, mask, at, index)
        name = _spell(register, address, address)
        code.emit(Op.START_TIMER)
        start = len(code.code)
        bus.request(Transfer(address, None, f"the read of {name}", limit, at, timed=True))
        unlike = [
            code.level(Op.BRANCH, self._answer(bit, 1), ~wanted >> bit & 1)
            for bit in range(bus.width)
            if chosen >> bit & 1
        ]
        done = code.emit(Op.JUMP)
        code.land(*unlike)
        bus.finish()
        code.may_fail(
            f"polled {name} for {limit:,} cycles, and its bits {chosen:#x} never were {wanted:#x}."
            "\nIf the design needs longer, give the step a higher limit.",
            at,
        )
        code.emit(Op.LOOP, operand=start, count=limit)
        code.land(done)
        bus.finish()

    def _condition(
        self, bits: str, level: str, mask: str | None, at: At, index: int | None
    ) -> tuple[int, int]:
        """The bits that count, and their levels, both in place."""
        span = selectors.parse(f"register{bits}", index, at).bit_range(self._bus.width)
        every = (1 << len(span)) - 1
        chosen, wanted = every if mask is None else evaluate(mask, index), evaluate(level, index)
        if not chosen or chosen & ~every:
            message = f'has the mask "{mask}". Expected an integer of {len(span)} bits, and not 0.'
            raise InputError(message, (*at[:-2], "mask"))
        if wanted is None or wanted & ~chosen:
            raise InputError(f'polls for "{level}". Expected an integer within {chosen:#x}.', at)
        return chosen << span.start, wanted << span.start


def _spell(register: str, first: int, address: int) -> str:
    if evaluate(register) is not None:
        return hex(address)
    further = f" + {address - first}" if address != first else ""
    return f"{register.strip()}{further} ({address:#x})"


def _shares_meet(last: Word, word: Word, slot: Slot) -> bool:
    """Whether some wire carries one bit of a value in two of its shares."""
    own = range(8 * slot.offset, 8 * (slot.offset + slot.size))
    before: Mapping[int, int] = dict(enumerate(last.bits, last.low))
    pairs: Sequence[tuple[int, int]] = [
        (before[wire], bit) for wire, bit in enumerate(word.bits, word.low) if wire in before
    ]
    return any(a in own and a != b and (a - b) % (8 * slot.share_bytes) == 0 for a, b in pairs)
