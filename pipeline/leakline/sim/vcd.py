"""The declarations of a simulator's VCD. The design's own code may have written them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from leakline.meter import Meter

__all__ = ["Variable", "declarations"]

_RANGE = re.compile(rb"\[(-?\d{1,10}):(-?\d{1,10})\]")
_WIDTH = re.compile(rb"\d{1,10}")


@dataclass(frozen=True)
class Variable:
    path: str
    code: bytes
    left: int
    right: int

    def offsets(self, left: int, right: int) -> tuple[int, int] | None:
        """The ends of the RTL's ``[left:right]``, counted from 0. None if it has no such bits."""
        lowest, highest = sorted((self.left, self.right))
        high, low = abs(left - self.right), abs(right - self.right)
        fits = high >= low and all(lowest <= end <= highest for end in (left, right))
        return (high, low) if fits else None


def declarations(lines: Iterable[bytes], memory: Meter) -> Iterator[Variable]:
    """Takes the lines up to ``$enddefinitions``. ``memory`` pays for each path twice."""
    scopes: list[bytes] = []
    for line in lines:
        memory.spend(len(line) + 64)
        match line.split():
            case [b"$scope", _, name, *_]:
                scopes.append(name)
            case [b"$upscope", *_]:
                del scopes[-1:]
            case [b"$var", _, width, code, name, *rest] if _WIDTH.fullmatch(width):
                memory.spend(2 * (sum(map(len, scopes)) + len(scopes)) + len(name) + 256)
                bits = _RANGE.fullmatch(rest[0]) if rest else None
                left, right = (int(bits[1]), int(bits[2])) if bits else (int(width) - 1, 0)
                path = b".".join([*scopes, name]).decode(errors="replace").replace("\0", "")
                yield Variable(path, code, left, right)
            case [b"$enddefinitions", *_]:
                return
