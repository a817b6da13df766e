"""What the masters of all register buses have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from leakline.errors import InputError
from leakline.manifest.registers import Registers
from leakline.sim.assembler import Assembler, At, Op
from leakline.sim.bus_ports import find_ports
from leakline.sim.program import NONE
from leakline.sim.wiring import Pin

__all__ = ["AT", "Bus", "Signal", "Transfer", "Word"]

AT = ("drive", "registers")
_DATA_WIDTHS = (8, 16, 32, 64)


@dataclass(frozen=True)
class Signal:
    driven: bool
    """By the master."""
    width: int | None = 1
    """None for any."""
    optional: bool = False
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True)
class Word:
    """A constant, or else some bits of a value from bit ``low`` up, among zeros."""

    constant: int = 0
    bits: Sequence[int] = ()
    low: int = 0
    lanes: int | None = None
    """The bytes that it has, as a mask, unless that is all."""


@dataclass(frozen=True)
class Transfer:
    address: int
    word: Word | None
    """None for a read."""
    name: str
    """For messages, such as ``the write to KEY (0x24)``."""
    limit: int
    at: At
    timed: bool = False
    """Whether a poll has started the thread's one timer."""


class Bus(ABC):
    """It makes one transfer at a time, and a port changes with the clock's next rising edge."""

    signals: ClassVar[Mapping[str, Signal]]
    addresses: ClassVar[tuple[str, ...]]
    write_data: ClassVar[str]
    read_data: ClassVar[str]
    strobes: ClassVar[str]

    def __init__(self, keys: Registers, code: Assembler) -> None:
        self.keys, self.code, self.pins = keys, code, dict[str, Pin]()
        spellings = {name: (name, *signal.aliases) for name, signal in self.signals.items()}
        self._names = find_ports(
            code.wiring, keys.protocol, spellings, keys.prefix, keys.ports, self.addresses[0], AT
        )
        for name, signal in self.signals.items():
            self._connect(name, signal)
        self.width = self.pins[self.write_data].width
        self.require(self.write_data, *_DATA_WIDTHS)
        self.require(self.read_data, self.width)
        self.require(self.strobes, self.width // 8)

    def _connect(self, name: str, signal: Signal) -> None:
        wiring, at, verb = self.code.wiring, (*AT, "ports", name), "needs the bus"
        if signal.optional and name not in self._names:
            return
        port = self._names.get(name, self.keys.prefix + name)
        pin = wiring.pin(port, verb, at)
        if signal.driven and signal.optional and wiring.role(pin) == "tied":
            return
        if signal.driven:
            pin = wiring.take(port, verb, "the register bus's", at)
        elif wiring.ports[pin.port].direction == "input":
            raise InputError(f'{verb} port "{port}" to be an output of {wiring.top}.', at)
        self.pins[name] = pin
        self.require(name, signal.width or pin.width)

    def require(self, name: str, *widths: int) -> None:
        if name in self.pins and (width := self.pins[name].width) not in widths:
            expected = " or ".join(map(str, widths))
            message = f'has the bus port "{self._names[name]}" of {width} bits, not {expected}.'
            raise InputError(message, (*AT, "ports", name))

    def start(self) -> None:
        """Before a trace's first step. TileLink checks a read's data, and zero has a code too."""
        self.put(Word())

    @abstractmethod
    def request(self, transfer: Transfer) -> None:
        """Runs up to the cycle in which the answer is on the bus, and checks that it is good."""

    @abstractmethod
    def release(self) -> None:
        """Sets the control signals as they are between transfers."""

    def finish(self) -> None:
        """Takes the answer, and leaves the bus idle for a cycle."""
        self.release()
        if self.keys.idle == "zero":
            self.set(**dict.fromkeys(self.addresses, 0))
            self.put(Word())
        self.cycle()

    def set(self, **levels: int) -> None:
        """Those that the peripheral has."""
        for name, number in levels.items():
            if pin := self.pins.get(name):
                self.code.level(Op.SET_CONSTANT, pin, number)

    def cycle(self) -> None:
        self.code.emit(Op.CYCLES, count=1)

    def shift(self, name: str) -> int:
        """How many low bits of an address its port leaves out, as one declared ``[7:2]`` does."""
        pin = self.pins[name]
        port = self.code.wiring.ports[pin.port]
        if pin.width == port.width:
            return max(0, port.lowest)
        inner = self.code.wiring.type_of(pin)
        return max(0, inner.indices[0]) if inner.kind == "vector" else 0

    def address(self, name: str, transfer: Transfer) -> None:
        shift, port = self.shift(name), self._names[name]
        number, rest = divmod(transfer.address, 1 << shift)
        if rest or number >> self.pins[name].width:
            has = f"bits [{self.pins[name].width + shift - 1}:{shift}]"
            message = f'cannot make {transfer.name}, as "{port}" has only an address\'s {has}.'
            raise InputError(message, transfer.at)
        self.set(**{name: number})

    def put(self, word: Word) -> None:
        """On the write data."""
        pin = self.pins[self.write_data]
        if len(word.bits) < pin.width:
            self.code.level(Op.SET_CONSTANT, pin, word.constant)
        self.code.move(Op.SET_VALUE, pin._replace(offset=pin.offset + word.low), word.bits)

    def lanes(self, transfer: Transfer) -> int:
        """The strobes of a write, or all of them for a read."""
        if transfer.word is None or transfer.word.lanes is None:
            return (1 << self.width // 8) - 1
        if self.strobes not in self.pins:
            message = f"cannot make {transfer.name} with part of a word, as the bus has no strobes."
            raise InputError(message, transfer.at)
        return transfer.word.lanes

    def wait(self, name: str, level: int, transfer: Transfer) -> None:
        if name in self.pins:
            self.gives_up(f'"{self._names[name]}" never was {level}', transfer)
            self.code.level(Op.WAIT, self.pins[name], level, transfer.limit)

    def wait_for_any(self, names: Sequence[str], transfer: Transfer) -> list[int]:
        """A branch for each of the signals that the peripheral has, taken once that is 1."""
        if not transfer.timed:
            self.code.emit(Op.START_TIMER)
        start = len(self.code.code)
        branches = [self.code.level(Op.BRANCH, self.pins[n], 1) for n in names if n in self.pins]
        self.cycle()
        self.gives_up(f'"{self._names[names[0]]}" never was 1', transfer)
        # A poll's last read may start just before its limit.
        limit = min(transfer.limit * (1 + transfer.timed), NONE)
        self.code.emit(Op.LOOP, operand=start, count=limit)
        return branches

    def gives_up(self, why: str, transfer: Transfer) -> None:
        self.code.may_fail(
            f"got no answer to {transfer.name} in {transfer.limit:,} cycles: {why}.\n"
            "If the design needs longer, give the step a higher limit.",
            transfer.at,
        )

    def expect_zero(self, name: str, transfer: Transfer) -> None:
        if name in self.pins:
            self.code.may_fail(
                f'got a bus error on "{self._names[name]}" for {transfer.name}.\n'
                "Is there such a register, and may it be used so at this point?",
                transfer.at,
            )
            self.code.level(Op.WAIT, self.pins[name], 0, count=0)
