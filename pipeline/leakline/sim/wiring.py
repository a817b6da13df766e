"""A design's ports, and the ones that the test bench drives by itself."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from leakline.errors import InputError, Key, suggest
from leakline.manifest.drive import Drive
from leakline.sim import selectors
from leakline.sim.port_types import PortType
from leakline.sim.program import NONE, blob, table, words

__all__ = ["Pin", "Port", "Wiring"]

_WIDEST_RATIO = 10_000
_PART = 1 << 31
"""Marks a number that stands for a part of a port. ``Bench::pin`` in bench.h takes it apart."""
_STOPS_AT_ZERO = re.compile(
    r"(\w+_)?(a?(clk|clock)|a?(rst|reset)_?[nb]|n_?(rst|reset))(_?i)?|(clk_\w+_i|rst_\w+_ni)", re.I
)
"""Clocks and active-low resets, by their usual names."""


@dataclass(frozen=True)
class Port:
    name: str
    direction: Literal["input", "output", "inout"]
    width: int
    """0 for one that the bench cannot reach."""
    lowest: int
    """The index of its least significant bit."""
    unpacked: PortType | None = None
    """The type of an unpacked array or struct."""


class Pin(NamedTuple):
    """Some bits of a port."""

    port: int
    offset: int
    width: int

    def overlaps(self, other: "Pin") -> bool:
        start, end = (
            max(self.offset, other.offset),
            min(self.offset + self.width, other.offset + other.width),
        )
        return self.port == other.port and start < end


class Wiring:
    """Finds pins by name, and keeps the constants that a program refers to."""

    def __init__(
        self,
        top: str,
        ports: Sequence[Port],
        drive: Drive,
        types: Callable[[], Mapping[str, PortType]] = dict,
        is_vhdl: bool = False,
    ) -> None:
        """``types`` are by port. They take a stage to find, so it is called only if need be."""
        self.top, self.ports, self._types, self._is_vhdl = top, ports, types, is_vhdl
        self._named: dict[Pin, tuple[str, PortType | None]] = {}
        """How each pin was last named, and its type unless that is its port's."""
        self._index = {port.name: index for index, port in enumerate(ports)}
        self._constants = bytearray()
        self._offsets: dict[bytes, int] = {}
        self._taken: list[tuple[Pin, str]] = []
        self._driven: set[int] = set()
        self._reset_cycles = drive.reset_cycles
        self._clocks = self._find_clocks(drive)
        self._held: list[tuple[int, ...]] = []
        self._ties: list[tuple[int, ...]] = []
        self._asserted: list[tuple[int, ...]] = []
        self._released: list[tuple[int, ...]] = []
        self._random: list[Pin] = []
        for name, text in drive.reset.items():
            at: tuple[Key, ...] = ("drive", "reset", name)
            pin = self.take(name, "resets with", "a reset", at, one_bit=True)
            self._asserted.append((*pin, self.constant(text, pin, at)))
            released = "0" if self.number(text, pin) else "1"
            self._released.append((*pin, self.constant(released, pin, at)))
        for name, text in drive.tie.items():
            at = ("drive", "tie", name)
            pin = self.take(name, "ties", "tied", at)
            self._ties.append((*pin, self.constant(text, pin, at)))
        for position, name in enumerate(drive.random):
            self._random.append(
                self.take(name, "randomises", "random", ("drive", "random", position))
            )

    @property
    def taken(self) -> int:
        """How many pins :meth:`input` looks through."""
        return len(self._taken)

    @property
    def held(self) -> int:
        """How many pins :meth:`is_held` looks through."""
        return len(self._held)

    @property
    def undriven(self) -> list[str]:
        """The inputs of which no part has been named for driving so far."""
        idle = (port for number, port in enumerate(self.ports) if number not in self._driven)
        return [port.name for port in idle if port.direction == "input"]

    def has(self, name: str) -> bool:
        return name in self._index

    def type(self, port: Port) -> PortType:
        found = port.unpacked or self._types().get(port.name)
        return found or PortType.vector(port.width, port.lowest)

    def type_of(self, pin: Pin) -> PortType:
        return self._named.get(pin, ("", None))[1] or self.type(self.ports[pin.port])

    def name_of(self, pin: Pin) -> str:
        return self._named.get(pin, (self.ports[pin.port].name, None))[0]

    def pin(
        self, text: str, verb: str, at: tuple[Key, ...], index: int | None = None, width: int = 1
    ) -> Pin:
        """A pin to look at. ``verb`` is what the variant does with it, for messages.

        ``width`` is that of the value that it is connected to.
        """
        pin = self._find(text, verb, at, index, width)
        # Verilator gives what a design drives on an inout a port of its own.
        return pin._replace(port=self._index.get(f"{self.ports[pin.port].name}__out", pin.port))

    def _find(
        self, text: str, verb: str, at: tuple[Key, ...], index: int | None, width: int = 1
    ) -> Pin:
        name, parts = selectors.parse_port(text, index, at)
        if not self.has(name):
            hint = suggest(name, self._index)
            raise InputError(f'{verb} port "{text}", which {self.top} does not have.{hint}', at)
        port = self.ports[self._index[name]]
        if not port.width:
            why = "is an unpacked inout, or is not made of bits. Wrap it in other ports"
            raise InputError(f'{verb} port "{text}", which {why}.', at)
        offset, found = 0, port.unpacked
        try:
            if parts:
                offset, found = self._seen_as(port, parts, width).select(name, parts)
        except ValueError as error:
            raise InputError(f'uses "{text}", {error}', at) from None
        pin = Pin(self._index[name], offset, found.width if found else port.width)
        self._named[pin] = text, found
        return pin

    def _seen_as(self, port: Port, parts: Sequence[selectors.Part], width: int) -> PortType:
        """A lone ``[3]`` or ``[7:0]`` takes a packed port's bits, whatever its type.

        Only an index that meets a wider value, or a rising range, cannot be meant so. Nor
        can what VHDL itself would take for elements.
        """
        if len(parts) == 1 and isinstance(parts[0], tuple) and not port.unpacked:
            first, last = parts[0]
            is_typed = self._is_vhdl and (last is None or self.type(port).has(first, last))
            if not is_typed and (width == 1 if last is None else first >= last):
                return PortType.vector(port.width, port.lowest)
        return self.type(port)

    def refuse_bit_for_element(
        self, text: str, pin: Pin, width: int, at: tuple[Key, ...], index: int | None
    ) -> None:
        """A value of ``width`` bits would go through ``pair[1]`` bit by bit, and miss its place."""
        name, parts = selectors.parse_port(text, index, at)
        match parts:
            case [(int(first), None)] if pin.width == 1 < width:
                kind = self.type(self.ports[self._index[name]])
                size = kind.element.width if kind.element else 1
                if size > 1 and width % size == 0 and kind.element and first in kind.indices:
                    whole = f"{name}[{first}][{kind.element.left}:{kind.element.right}]"
                    raise InputError(
                        f'uses "{text}", which may be a bit or an element.\n'
                        f"Write {whole} for the element, or {name}[{first}:{first}] for the bit.",
                        at,
                    )

    def input(
        self, text: str, verb: str, at: tuple[Key, ...], index: int | None = None, width: int = 1
    ) -> Pin:
        """A pin that may be driven, and that nothing else drives in every cycle."""
        pin = self._find(text, verb, at, index, width)
        self._driven.add(pin.port)
        if self.ports[pin.port].direction == "output":
            raise InputError(f'{verb} port "{text}", which is an output of {self.top}.', at)
        for other, role in self._taken:
            if other.overlaps(pin) and not (role == "a reset" and verb == "sets"):
                raise InputError(f'{verb} port "{text}", which is already {role}.', at)
        return pin

    def role(self, pin: Pin) -> str | None:
        """What drives any of its bits in every cycle."""
        return next((role for other, role in self._taken if other.overlaps(pin)), None)

    def bit(self, text: str, at: tuple[Key, ...]) -> tuple[str, int | None]:
        """The port of a clock or a reset, and its bit's index there unless it is all of it."""
        pin = self._find(text, "uses", at, None)
        port = self.ports[pin.port]
        return port.name, None if port.width == 1 else port.lowest + pin.offset

    def handle(self, pin: Pin, at: tuple[Key, ...]) -> int:
        """One number for a whole port, or for at most 64 bits of one."""
        if pin.width == self.ports[pin.port].width:
            return pin.port
        if pin.width > 64 or pin.offset >= 1 << 13 or pin.port >= (1 << 12) - 1:
            message = f'needs "{self.name_of(pin)}" as a port of its own: it lies too far inside.'
            raise InputError(message, at)
        return _PART | pin.port << 19 | pin.offset << 6 | pin.width - 1

    def number(self, text: str, pin: Pin, index: int | None = None) -> int | None:
        """An integer, or a label of the pin's enum with or without its package."""
        if (number := selectors.evaluate(text, index)) is not None:
            return number
        return self.type_of(pin).label_values.get(text.strip().rpartition("::")[2])

    def constant(self, text: str, pin: Pin, at: tuple[Key, ...], index: int | None = None) -> int:
        """The offset in bits of a number that fits ``pin``."""
        number = self.number(text, pin, index)
        if number is None or not 0 <= number < 1 << pin.width:
            name, labels = self.name_of(pin), self.type_of(pin).label_values
            expected = f"an integer of {pin.width} bit{'s' * (pin.width > 1)}"
            expected += f", or a label.{suggest(text, labels)}" if labels else "."
            raise InputError(f'gives port "{name}" "{text}". Expected {expected}', at)
        return self.keep(number.to_bytes((pin.width + 7) // 8, "little"))

    def keep(self, content: bytes) -> int:
        """Its offset in bits among the constants."""
        if content not in self._offsets:
            self._offsets[content] = 8 * len(self._constants)
            self._constants += content
        return self._offsets[content]

    def hold(self, ports: Mapping[str, str], at: tuple[Key, ...]) -> None:
        """Keep these at their values, whatever else drives them."""
        for name, text in ports.items():
            pin = self._find(name, "holds", (*at, name), None)
            if self.ports[pin.port].direction == "output" or self.role(pin) == "the clock":
                raise InputError(f'holds "{name}", which is an output or a clock.', (*at, name))
            self._held.append((*pin, self.constant(text, pin, (*at, name))))

    def is_held(self, pin: Pin) -> bool:
        return any(Pin(*held[:3]).overlaps(pin) for held in self._held)

    @property
    def period(self) -> int:
        return 2 * self._clocks[0][1]

    def encode(self) -> bytes:
        """Once all that is driven is known."""
        for number, port in enumerate(self.ports):
            idle = port.direction == "input" and port.width == 1 and number not in self._driven
            if idle and _STOPS_AT_ZERO.fullmatch(port.name):
                raise InputError(
                    f'never drives "{port.name}", which at 0 may keep the design from running.\n'
                    "Name it under clock or reset, or else under tie.",
                    ("drive",),
                )
        slowest = -(-max(half for _, half in self._clocks) // self._clocks[0][1])
        levels = b"".join(map(table, (self._ties, self._asserted, self._released, self._held)))
        start = blob(bytes(self._constants)) + words(min(self._reset_cycles * slowest, NONE))
        return start + table(self._clocks) + levels + table(self._random)

    def _find_clocks(self, drive: Drive) -> list[tuple[int, int]]:
        """Each clock's handle and half its period, in the largest unit that keeps them whole."""
        periods = {name: int(1000 * period) for name, period in drive.clocks.items()}
        unit, clocks = math.gcd(*periods.values()), []
        for name, period in periods.items():
            at = ("drive", "clock", name)
            pin = self.take(name, "clocks", "the clock", at, one_bit=True)
            if period > _WIDEST_RATIO * min(periods.values()):
                raise InputError(f"has clocks over {_WIDEST_RATIO:,} times apart.", at)
            clocks.append((self.handle(pin, at), period // unit))
        return clocks or [(NONE, 1)]

    def take(
        self, text: str, verb: str, role: str, at: tuple[Key, ...], one_bit: bool = False
    ) -> Pin:
        """An input that nothing else may drive from now on."""
        pin = self.input(text, verb, at)
        if one_bit and pin.width != 1:
            raise InputError(f'{verb} port "{text}", which has {pin.width} bits, not one.', at)
        self._taken.append((pin, role))
        return pin
