"""Selections by an index that varies, as multiplexers."""

import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from leakline.vhdl.dump import Place
from leakline.vhdl.graph import CONSTANT, ONE, Bits, Node, literal, number

__all__ = ["Index", "both", "extract", "insert", "select"]


class Index(NamedTuple):
    bits: Bits
    offsets: Mapping[int, int]
    """The first bit that each value in range selects."""

    @classmethod
    def of(cls, bits: Bits, step: int, most: int) -> "Index":
        """GHDL subtracts a bound from the design's index, and that is undone here."""
        node, size = bits[0][0] if bits else CONSTANT, 1 << len(bits)
        positions = range(min(most + 1, size))
        if node.kind == "sub" and bits == node.bits:
            left, right = node.inputs
            if all(each is CONSTANT for each, _ in left):
                return cls(right, {(number(left) - n) % size: n * step for n in positions})
            if all(each is CONSTANT for each, _ in right):
                return cls(left, {(number(right) + n) % size: n * step for n in positions})
        return cls(bits, {n: n * step for n in positions})


def select(index: Bits, choices: Mapping[int, Bits], place: Place | None) -> Bits:
    """A tree of multiplexers. A value that has no choice gives another's."""
    level = dict(choices)
    for bit in index:
        above: dict[int, Bits] = {}
        for value, bits in sorted(level.items()):
            if (other := above.setdefault(value >> 1, bits)) != bits:
                above[value >> 1] = Node("mux2", len(bits), [[bit], other, bits], place).bits
        level = above
    return level[0]


def extract(
    vector: Bits, indices: Sequence[Index], offset: int, width: int, place: Place | None
) -> Bits:
    if not indices:
        return vector[offset : offset + width]
    first, *rest = indices
    choices = {
        value: extract(vector, rest, offset + start, width, place)
        for value, start in first.offsets.items()
    }
    return select(first.bits, {v: bits for v, bits in choices.items() if len(bits) == width}, place)


def insert(
    vector: Bits,
    data: Bits,
    indices: Sequence[Index],
    offset: int,
    enable: Bits,
    place: Place | None,
) -> Bits:
    result = [*vector]
    for choice in itertools.product(*(index.offsets.items() for index in indices)):
        start = offset + sum(start for _, start in choice)
        if len(old := result[start : start + len(data)]) == len(data):
            matches = (
                Node("eq", 1, [index.bits, literal(value, len(index.bits))], place).bits
                for index, (value, _) in zip(indices, choice, strict=True)
                if index.bits
            )
            chosen = functools.reduce(lambda a, b: both(a, b, place), matches, enable)
            new = Node("mux2", len(data), [chosen, old, data], place)
            result[start : start + len(data)] = new.bits
    return result


def both(first: Bits, second: Bits, place: Place | None) -> Bits:
    return second if first == [ONE] else Node("and", 1, [first, second], place).bits
