"""The types of a design's ports, and where each part's bits are.

Every port is one row of bits. Members and elements lie end to end with the leftmost highest,
whether they are packed or not, which is how Yosys flattens them too.
"""

import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from leakline.errors import suggest

__all__ = ["Member", "PortType"]


@dataclass(frozen=True)
class Member:
    name: str
    offset: int
    type: "PortType"


@dataclass(frozen=True)
class PortType:
    kind: Literal["vector", "enum", "struct", "union", "array"]
    width: int
    left: int
    right: int
    """With ``left``, the declared range of an array's elements, or else of the bits."""
    packed: bool = True
    name: str = ""
    """Of an enum, a struct or a union, such as ``tlul_pkg::tl_h2d_t``."""
    element: "PortType | None" = None
    members: tuple[Member, ...] = ()
    labels: tuple[tuple[str, int], ...] = ()

    @classmethod
    def vector(cls, width: int, lowest: int = 0) -> "PortType":
        return cls("vector", width, lowest + width - 1, lowest)

    @property
    def indices(self) -> range:
        """From the lowest."""
        return range(min(self.left, self.right), max(self.left, self.right) + 1)

    def has(self, first: int, last: int) -> bool:
        """Whether that is a range of its elements or bits, in its own direction."""
        backwards = (first - last) * (self.left - self.right) < 0
        return not backwards and first in self.indices and last in self.indices

    def offset(self, index: int) -> int:
        """Of an element, or else of a bit."""
        return abs(index - self.right) * (self.element.width if self.element else 1)

    @functools.cached_property
    def member_by_name(self) -> dict[str, Member]:
        return {member.name: member for member in self.members}

    @functools.cached_property
    def label_values(self) -> dict[str, int]:
        return dict(self.labels)

    def select(
        self, name: str, parts: Iterable[str | tuple[int, int | None]]
    ) -> tuple[int, "PortType"]:
        """The offset and type of a part of ``name``. A ``ValueError`` ends a user's sentence."""
        start, found = 0, self
        for part in parts:
            if isinstance(part, str):
                offset, found = found._member(name, part)
                name += f".{part}"
            else:
                offset, found = found._indexed(name, *part)
                name += f"[{part[0]}]" if part[1] is None else f"[{part[0]}:{part[1]}]"
            start += offset
        return start, found

    def _member(self, path: str, name: str) -> tuple[int, "PortType"]:
        if member := self.member_by_name.get(name):
            return member.offset, member.type
        if self.element:
            example = f"{path}[{self.indices[0]}].{name}"
            raise ValueError(f'but "{path}" is an array. Pick an element, as in {example}.')
        if not self.members:
            raise ValueError(f'but "{path}" is not a struct.')
        hint = suggest(name, self.member_by_name)
        raise ValueError(f'but "{path}" has no member "{name}".{hint}')

    def _indexed(self, path: str, first: int, last: int | None) -> tuple[int, "PortType"]:
        if self.members and not self.packed:
            hint = suggest("", self.member_by_name)
            raise ValueError(f'but "{path}" is an unpacked struct, which has only members.{hint}')
        if not self.has(first, first if last is None else last):
            what = "elements" if self.element else "bits"
            raise ValueError(f'but "{path}" has the {what} [{self.left}:{self.right}].')
        if last is None:
            return self.offset(first), self.element or PortType.vector(1)
        width = (abs(first - last) + 1) * (self.element.width if self.element else 1)
        kind: Literal["array", "vector"] = "array" if self.element else "vector"
        return self.offset(last), PortType(kind, width, first, last, self.packed, "", self.element)

    def parts(self) -> Iterator[tuple[str, "PortType"]]:
        """Its elements or members, from the least significant."""
        if self.element:
            for index in sorted(self.indices, key=self.offset):
                yield f"[{index}]", self.element
        for member in reversed(self.members):
            yield f".{member.name}", member.type

    def fields(self, path: str) -> Iterator[tuple[str, "PortType"]]:
        """Itself as ``path``, and its members at every depth, but for those inside an array."""
        yield path, self
        for member in self.members:
            yield from member.type.fields(f"{path}.{member.name}")

    def holder(self, bit: int) -> tuple[str, int]:
        """The path to the packed part that has a bit, and the bit's offset in that part."""
        if self.packed:
            return "", bit
        if self.element:
            position, rest = divmod(bit, self.element.width)
            path, offset = self.element.holder(rest)
            index = self.right + (position if self.left > self.right else -position)
            return f"[{index}]{path}", offset
        member = next(member for member in self.members if member.offset <= bit)
        path, offset = member.type.holder(bit - member.offset)
        return f".{member.name}{path}", offset

    def share_offsets(self, shares: int) -> list[int] | None:
        """If an unpacked dimension has an element for each share, where share 0's bits are,
        and then share 1's and so on. The outermost such dimension counts."""
        array = self
        while array.element and not array.packed:
            if len(array.indices) == shares:
                return [
                    row + array.offset(index) + bit
                    for index in array.indices
                    for row in range(0, self.width, array.width)
                    for bit in range(array.element.width)
                ]
            array = array.element
        return None
