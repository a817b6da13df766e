"""One module as operators on bits. Slices, concatenations and extensions are only wiring."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from leakline.errors import InputError
from leakline.stages.sources import as_user_paths
from leakline.vhdl.dump import Cell, Place
from leakline.vhdl.shapes import Shape

__all__ = [
    "CONSTANT",
    "ONE",
    "STORAGE",
    "UNKNOWN",
    "ZERO",
    "Bit",
    "Bits",
    "Graph",
    "Instance",
    "Node",
    "Run",
    "Signal",
    "literal",
    "number",
    "refusal",
    "runs",
]

STORAGE = ("dff", "adff", "dlatch")


@dataclass(eq=False)
class Node:
    kind: str
    width: int
    inputs: list["Bits"] = field(default_factory=list)
    place: Place | None = None
    initial: "Bits" = field(default_factory=list)
    rising: bool = True
    """The edge of the clock, which is the first input."""
    word: "tuple[Signal, int] | None" = None
    """For a memory's port, the memory and the offset in its word."""

    @property
    def bits(self) -> "Bits":
        return [(self, index) for index in range(self.width)]


@dataclass(eq=False)
class Signal(Node):
    """Its kind is input, output, signal, variable or memory. Its one input is its driver."""

    path: str = ""
    shape: Shape = field(default_factory=lambda: Shape(0))


Bit = tuple[Node, int]
Bits = list[Bit]
"""The least significant comes first."""

CONSTANT = Node("constant", 3)
ZERO, ONE, UNKNOWN = CONSTANT.bits


@dataclass(eq=False)
class Instance:
    path: str
    cell: Cell
    inputs: dict[str, Bits]
    outputs: dict[str, Bits]


@dataclass
class Graph:
    ports: list[Signal] = field(default_factory=list)
    signals: list[Signal] = field(default_factory=list)
    instances: list[Instance] = field(default_factory=list)
    writes: list[Node] = field(default_factory=list)
    """Of memories. A later one wins."""


class Run(NamedTuple):
    """Bits that follow each other in one node, or constants."""

    offset: int
    bits: Bits

    @property
    def node(self) -> Node:
        return self.bits[0][0]

    @property
    def start(self) -> int:
        return self.bits[0][1]


def runs(bits: Sequence[Bit]) -> Iterator[Run]:
    start = 0
    for end in range(1, len(bits) + 1):
        node, index = bits[end - 1]
        same = end < len(bits) and bits[end][0] is node
        if same and (node is CONSTANT or bits[end][1] == index + 1):
            continue
        yield Run(start, [*bits[start:end]])
        start = end


def literal(value: int, width: int) -> Bits:
    return [ONE if value >> index & 1 else ZERO for index in range(width)]


def number(bits: Sequence[Bit]) -> int:
    """Of constant bits. Metavalues are 0."""
    return int("0" + "".join("01"[bit == ONE] for bit in reversed(bits)), 2)


def refusal(place: Place | None, what: str) -> InputError:
    where = f"{as_user_paths(place.file)}:{place.line}: " if place else ""
    return InputError(f"has VHDL that leakline cannot make a circuit of:\n  {where}{what}")
