"""Named values, and where their bits are in what the simulator takes and gives."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import reduce
from operator import xor

from leakline.errors import InputError, Key
from leakline.manifest.scalars import hex_digits, parse_integer
from leakline.manifest.schema import Value

__all__ = ["Data", "Layout", "Slot", "show"]

Data = int | bytes
"""A value as users see it: an integer for ``bits``, and bytes for ``bytes``."""


@dataclass(frozen=True)
class Slot:
    """One value. Its shares follow each other, each little-endian in whole bytes."""

    name: str
    width: int
    shares: int
    is_bytes: bool
    reversed: bool
    """Whether the first of its bytes is the most significant."""
    is_mask: bool
    offset: int
    arithmetic: bool = False
    elements: tuple[int, int] | None = None
    """The bits and the modulus of each number in the value."""

    @property
    def share_bytes(self) -> int:
        return (self.width + 7) // 8

    @property
    def size(self) -> int:
        return self.shares * self.share_bytes

    def parse(self, text: str, at: tuple[Key, ...]) -> bytes:
        """One share's worth of bytes from the manifest's text."""
        share = self._parse(text, at)
        if self.elements and max(self._split(int.from_bytes(share, "little"))) >= self.elements[1]:
            message = (
                f'gives "{self.name}" "{text}", which is not reduced modulo {self.elements[1]}.'
            )
            raise InputError(message, at)
        return share

    def _split(self, number: int) -> list[int]:
        bits = self.elements[0] if self.elements else self.width
        # Shifting once for each element would take quadratic time.
        digits = f"{number:0{self.width}b}"
        ends = range(len(digits), len(digits) - self.width, -bits)
        return [int(digits[end - bits : end], 2) for end in ends]

    def _parse(self, text: str, at: tuple[Key, ...]) -> bytes:
        if self.is_bytes:
            digits = hex_digits(text)
            if len(digits) == 2 * self.share_bytes and set(digits) <= set("0123456789abcdef"):
                return bytes.fromhex(digits)[:: -1 if self.reversed else 1]
            expected = f"{2 * self.share_bytes} hex digits"
            if set(digits) <= set("0123456789abcdef"):
                expected += f", not {len(digits)}"
        else:
            number = parse_integer(text)
            if number is not None and 0 <= number < 1 << self.width:
                return number.to_bytes(self.share_bytes, "little")
            expected = f"an integer of {self.width} bits, such as 0x1 or 0b1"
        raise InputError(f'gives "{self.name}" the value "{text}". Expected {expected}.', at)

    def decode(self, share: bytes) -> Data:
        if self.is_bytes:
            return share[:: -1 if self.reversed else 1]
        return int.from_bytes(share, "little")

    def unmask(self, record: bytes) -> Data:
        """The value whose shares are in ``record``."""
        starts = range(self.offset, self.offset + self.size, self.share_bytes)
        shares = (int.from_bytes(record[s : s + self.share_bytes], "little") for s in starts)
        if self.arithmetic:
            bits, modulus = self.elements or (self.width, 1 << self.width)
            columns = zip(*map(self._split, shares), strict=True)
            value = sum(sum(column) % modulus << bits * n for n, column in enumerate(columns))
        else:
            value = reduce(xor, shares)
        return self.decode(value.to_bytes(self.share_bytes, "little"))


@dataclass(frozen=True)
class Layout:
    slots: tuple[Slot, ...]

    @classmethod
    def of(cls, values: Mapping[str, Value], names: Iterable[str], in_memory: bool) -> "Layout":
        """Values in a processor's memory keep their bytes in order, whatever ``endian`` says."""
        slots: list[Slot] = []
        for name in names:
            value, offset = values[name], slots[-1].offset + slots[-1].size if slots else 0
            is_bytes, first_is_high = value.bytes is not None, value.endian == "big"
            slots.append(
                Slot(
                    name=name,
                    width=value.width,
                    shares=value.shares,
                    is_bytes=is_bytes,
                    reversed=is_bytes and first_is_high and not in_memory,
                    is_mask=value.random,
                    offset=offset,
                    arithmetic=value.sharing == "arithmetic",
                    elements=value.elements,
                )
            )
        return cls(tuple(slots))

    @property
    def size(self) -> int:
        return sum(slot.size for slot in self.slots)

    @property
    def by_name(self) -> dict[str, Slot]:
        return {slot.name: slot for slot in self.slots}

    def unmask(self, record: bytes) -> dict[str, Data]:
        return {slot.name: slot.unmask(record) for slot in self.slots}


def show(data: Data) -> str:
    return data.hex() if isinstance(data, bytes) else hex(data)
