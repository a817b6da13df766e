"""Values as a bench takes and returns them."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from leakline.cocotb.host.failures import MistakeError

__all__ = ["Shares", "Value"]


class Shares(tuple[int | bytes, ...]):
    packed: int
    """All shares as one port takes them, by the value's ``layout``."""


@dataclass(frozen=True)
class Value:
    """In a record its shares follow each other, each little-endian in whole bytes."""

    name: str
    width: int
    shares: int
    order: Literal["big", "little"] | None
    """Of a value in bytes."""
    interleaved: bool
    offset: int

    def take(self, record: bytes) -> int | bytes | Shares:
        size = (self.width + 7) // 8
        starts = range(self.offset, self.offset + self.shares * size, size)
        numbers = [int.from_bytes(record[start : start + size], "little") for start in starts]
        shares = Shares(n.to_bytes(size, self.order) if self.order else n for n in numbers)
        if self.shares == 1:
            return shares[0]
        rows = [f"{number:0{self.width}b}" for number in reversed(numbers)]
        digits = map("".join, zip(*rows, strict=True)) if self.interleaved else rows
        shares.packed = int("".join(digits), 2)
        return shares

    def give(self, returned: Any) -> bytes:
        is_list = isinstance(returned, list | tuple)
        numbers: Sequence[int | None]
        if is_list:
            numbers = [self._number(share, self.width) for share in returned]
        elif (whole := self._number(returned, self.width * self.shares)) is None:
            numbers = []
        else:
            numbers = self._unpack(whole)
        known = [number for number in numbers if number is not None]
        if not len(known) == len(numbers) == self.shares:
            one = f"{self.width // 8} bytes" if self.order else f"an integer of {self.width} bits"
            several = f"a list of {self.shares} shares, each {one}, or all of them in one integer"
            raise MistakeError(
                f'returned {returned!r:.80} for "{self.name}". '
                f"Expected {several if self.shares > 1 else one}."
            )
        return b"".join(number.to_bytes((self.width + 7) // 8, "little") for number in known)

    def _number(self, item: Any, width: int) -> int | None:
        if isinstance(item, bytes | bytearray):
            fits = 8 * len(item) == self.width == width
            return int.from_bytes(item, self.order) if fits and self.order else None
        try:
            number = operator.index(item)
        except TypeError:
            return None
        return number if 0 <= number < 1 << width else None

    def _unpack(self, whole: int) -> list[int]:
        digits, width = f"{whole:0{self.width * self.shares}b}", self.width
        rows = (
            digits[n :: self.shares] if self.interleaved else digits[n * width : (n + 1) * width]
            for n in reversed(range(self.shares))
        )
        return [int(row, 2) for row in rows]
