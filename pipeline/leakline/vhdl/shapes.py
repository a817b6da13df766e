"""VHDL's types, as GHDL's synthesis lays them out in bits."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

__all__ = ["Leaf", "Shape"]


class Leaf(NamedTuple):
    """A vector or scalar inside a signal."""

    selector: str
    """Such as ``[1].key``."""
    offset: int
    shape: "Shape"


@dataclass(frozen=True)
class Shape:
    """A record has its first field lowest, and an array its rightmost element."""

    width: int
    fields: tuple[tuple[str, "Shape"], ...] = ()
    element: "Shape | None" = None
    """None for a vector of bits, too."""
    bounds: tuple[int, int] | None = None
    """Left and right, of an array or a vector."""
    leftmost: int = 0
    """The value that a scalar starts with."""
    is_bit: bool = False

    def index(self, position: int) -> int:
        """That of the element or bit that lies so far from the right."""
        left, right = self.bounds or (self.width - 1, 0)
        return right + position if left >= right else right - position

    def leaves(self, selector: str = "", offset: int = 0) -> Iterator[Leaf]:
        if not self.width:
            return
        if self.element:
            for position in range(self.width // self.element.width):
                start = offset + position * self.element.width
                yield from self.element.leaves(f"{selector}[{self.index(position)}]", start)
        elif self.fields:
            for name, shape in self.fields:
                yield from shape.leaves(f"{selector}.{name}", offset)
                offset += shape.width
        else:
            yield Leaf(selector, offset, self)
