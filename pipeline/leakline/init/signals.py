"""A design's ports as the guesses see them, with their names cut into words."""

import functools
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from leakline.sim.port_types import PortType

__all__ = ["Interface", "Signal", "parts", "split"]

_WORD = re.compile(r"[A-Z]*(?:RESET|RST)(?=[a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
# The style of ETH Zurich and TU Graz: RstxRBI, Start_SI. B is for active low.
_TYPED = re.compile(r"(?:(?<=[^_])x|_)(?:[CRDST](B?)|(B))[IO]$")
_FEW = 8
_WAYS = ("i", "o", "io")
_LOW = ("n", "ni", "no", "l")


def split(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name))


@dataclass(frozen=True)
class Signal:
    name: str
    """As a manifest writes it."""
    is_input: bool
    width: int
    lowest: int = 0
    declared: str = ""
    """Its type and dimensions in the source, where those were found."""
    elements: range = range(0)
    """The indices of an array."""
    labels: tuple[tuple[str, int], ...] = ()
    """Those of an enum."""
    unpacked: bool = False
    inner: tuple[int, ...] = ()
    """The lengths of an array's other dimensions."""

    @functools.cached_property
    def words(self) -> tuple[str, ...]:
        """Without the marks of its direction. The last is ``n`` if it is active low."""
        words: list[str] = []
        for part in re.split(r"[.\[]", self.name):
            typed = _TYPED.search(part)
            own = list(split(part[: typed.start()] if typed else part))
            if len(own) > 1 and own[0] in _WAYS and not own[1].isdecimal():
                del own[0]
            if len(own) > 1 and own[-1] in _WAYS:
                del own[-1]
            if len(own) > 1 and own[-1] in _LOW:
                own[-1] = "n"
            words += own + ["n"] * bool(typed and any(typed.groups()))
        return tuple(words) or ("x",)

    @property
    def low(self) -> bool:
        return len(self.words) > 1 and self.words[-1] == "n"

    @property
    def on(self) -> int:
        """The level at which it is active."""
        return self._labelled("on|true", 0 if self.low else (1 << self.width) - 1)

    @property
    def off(self) -> int:
        return self._labelled("off|false", (1 << self.width) - 1 if self.low else 0)

    def _labelled(self, last_word: str, otherwise: int) -> int:
        """A flag of several bits, as OpenTitan has them, is neither all zeros nor all ones."""
        found = (n for label, n in self.labels if re.fullmatch(last_word, ("", *split(label))[-1]))
        return next(found, otherwise)

    def spell(self, level: int) -> str:
        labels = (label for label, number in self.labels if number == level)
        return next(labels, hex(level) if level > 9 else str(level))

    def has(self, words: Collection[str]) -> bool:
        return any(word in words for word in self.words)

    def bits(self, low: int, count: int) -> str:
        """Some of its bits, counted from the least significant."""
        if count == self.width:
            return self.name
        return f"{self.name}[{self.lowest + low + count - 1}:{self.lowest + low}]"


def parts(name: str, is_input: bool, kind: PortType, declared: str = "") -> Iterator[Signal]:
    """A struct's members one by one, and any other port whole."""
    if kind.kind == "struct":
        for member in kind.members:
            yield from parts(f"{name}.{member.name}", is_input, member.type)
    elif kind.element and kind.element.kind == "struct" and len(kind.indices) <= _FEW:
        for index in kind.indices:
            yield from parts(f"{name}[{index}]", is_input, kind.element)
    elif kind.element:
        unpacked, inner = not kind.packed, tuple(_lengths(kind.element))
        yield Signal(name, is_input, kind.width, 0, declared, kind.indices, (), unpacked, inner)
    else:
        yield Signal(name, is_input, kind.width, kind.indices[0], declared, labels=kind.labels)


def _lengths(kind: PortType) -> Iterator[int]:
    yield len(kind.indices)
    if kind.element:
        yield from _lengths(kind.element)


@dataclass(frozen=True)
class Interface:
    top: str
    signals: tuple[Signal, ...]
    constants: Mapping[str, int] = field(default_factory=dict)
    """The parameters that its ports' dimensions name, in lower case."""
    shares: int | None = None
    """What the user said."""
