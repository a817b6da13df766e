"""Which ports carry the shares of one value."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from leakline.init.signals import Interface, Signal, split

__all__ = ["Operand", "group", "share_parameters"]

_SHARE = ("share", "shares", "sh", "shr", "s", "dom", "domain")
_MASK = ("mask", "masks", "m")
_MASKED = re.compile(r"share|mask|msk|(^|_)(sh|dom|hpc\d?|ti|isw)(_|$)", re.I)
_COUNT = re.compile(r"\w*(shares?|shs|domains)(_?(num|count|n|p|g|c))?")
_ORDER = re.compile(r"\w*order\w{0,2}")
_LETTERS = ("d", "n", "t")
_MOST = 32
_MOST_ELEMENTS = 5


@dataclass(frozen=True)
class Operand:
    """One value, on a port for each share or with all its shares on one."""

    words: tuple[str, ...]
    ports: tuple[Signal, ...]
    shares: int = 1
    named: bool = False
    """Whether a name says that these are shares, and not only that they are alike."""

    @property
    def packed(self) -> bool:
        return len(self.ports) < self.shares

    @property
    def width(self) -> int:
        return self.ports[0].width // (self.shares if self.packed else 1)

    @property
    def layout_is_open(self) -> bool:
        """Whether one port has all shares of several bits, and no dimension is surely theirs."""
        port = self.ports[0]
        if not self.packed or self.width == 1:
            return False
        if len(port.elements) != self.shares:
            return True
        outermost, *others = map(share_parameters, re.split(r"[\])]", port.declared))
        return self.shares in port.inner and (not outermost or any(others))

    def pins(self) -> list[str]:
        """One for each share, with share 0 lowest if they are packed."""
        if not self.packed:
            return [port.name for port in self.ports]
        [port] = self.ports
        if port.unpacked and len(port.elements) == self.shares:
            return [f"{port.name}[{index}]" for index in port.elements]
        return [port.bits(n * self.width, self.width) for n in range(self.shares)]


def share_parameters(declared: str) -> list[str]:
    """The names in a port's dimensions that may count shares, in lower case."""
    names = re.findall(r"[a-z_]\w*", declared.lower())
    return [n for n in names if _COUNT.fullmatch(n) or _ORDER.fullmatch(n) or n in _LETTERS]


def group(
    signals: Sequence[Signal], interface: Interface, has_random: bool, mixed: bool = False
) -> list[Operand]:
    """Every signal is in one operand. Unless some input has shares, nothing has.

    Shares are spelled in one way, the likeliest, unless they may be ``mixed``.
    """
    plain = [Operand(signal.words, (signal,)) for signal in signals]
    if interface.shares == 1:
        return plain
    spellings = _spellings(signals, interface, has_random)
    found = [each for way in spellings[: None if mixed else 1] for each in way]
    if interface.shares and not any(operand.shares == interface.shares for operand in found):
        found = [*_split(signals, interface.shares)]
    counts = Counter(operand.shares for operand in found if operand.ports[0].is_input)
    if not counts:
        return plain
    count = interface.shares or counts.most_common(1)[0][0]
    any_count = mixed and not interface.shares
    found = [each for each in found if each.shares == count or (any_count and each.named)]
    if not any(operand.ports[0].is_input for operand in found):
        return plain
    if interface.shares or has_random or _MASKED.search(interface.top):
        found = [replace(operand, named=True) for operand in found]
    owners = {port: operand for operand in found for port in operand.ports}
    return list(dict.fromkeys(owners.get(each.ports[0], each) for each in plain))


def _spellings(
    signals: Sequence[Signal], interface: Interface, has_random: bool
) -> list[list[Operand]]:
    """What each way of spelling shares finds, among the ports that likelier ones have left."""
    ways: tuple[Callable[[Sequence[Signal]], Iterator[Operand]], ...] = (
        lambda rest: _packed(rest, interface, has_random),
        lambda rest: _numbered(rest, True),
        lambda rest: _numbered(rest, False),
        _masked,
        _arrays,
    )
    found = []
    for way in ways:
        if operands := [*way(signals)]:
            found.append(operands)
            taken = {port for operand in operands for port in operand.ports}
            signals = [signal for signal in signals if signal not in taken]
    return found


def _stem(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(word for word in words if word not in (*_SHARE[:4], "masked")) or ("x",)


def _packed(signals: Sequence[Signal], interface: Interface, has_random: bool) -> Iterator[Operand]:
    """Ports whose dimensions have a parameter such as Shares, or d in a design that is masked."""
    texts = [interface.top, *(f"{s.name} {s.declared}" for s in signals)]
    masked = bool(interface.shares) or any(map(_MASKED.search, texts))
    for signal in signals:
        for name in share_parameters(signal.declared):
            count = _count(name, signal.declared, interface.constants)
            fits = 2 <= count <= _MOST and signal.width % count == 0
            named = bool(_COUNT.fullmatch(name))
            # [N-1:0] is the usual way to write a plain width.
            likely = masked or named or (has_random and (signal.width > count or name != "n"))
            if fits and likely and interface.shares in (None, count):
                yield Operand(_stem(signal.words), (signal,), count, named)
                break


def _arrays(signals: Sequence[Signal]) -> Iterator[Operand]:
    for signal in signals:
        if 2 <= len(signal.elements) <= _MOST_ELEMENTS:
            named = bool(_MASKED.search(f"{signal.name} {signal.declared}"))
            yield Operand(_stem(signal.words), (signal,), len(signal.elements), named)


def _count(name: str, declared: str, constants: Mapping[str, int]) -> int:
    """An order is one less than the shares, and shows as ``[d:0]`` or ``(d+1)``."""
    one_more = (
        rf"\b{name}\s*(\+\s*1\b|:\s*0|downto\s+0)|\b1\s*\+\s*{name}\b|0\s*(:|to)\s*{name}\s*[\])]"
    )
    return constants.get(name, 0) + bool(re.search(one_more, declared.lower()))


def _numbered(signals: Sequence[Signal], named: bool) -> Iterator[Operand]:
    """a_share0 and a_s1 if ``named``, and otherwise a0, a_1 and a[0]."""
    groups: dict[tuple[tuple[str, ...], bool, int], dict[int, Signal]] = {}
    for signal in signals:
        words = signal.words
        places = [n for n, word in enumerate(words) if word.isdecimal()]
        if named:
            places = [
                n for n in places if n and words[n - 1] in _SHARE and (n > 1 or words[0] != "s")
            ]
        if places:
            at = places[-1]
            stem = (*words[: at - named], *words[at + 1 :])
            groups.setdefault((stem, signal.is_input, signal.width), {})[int(words[at])] = signal
    for (stem, _, _), members in groups.items():
        numbers = sorted(members)
        if (
            2 <= len(numbers) <= _MOST
            and numbers[0] <= 1
            and numbers[-1] - numbers[0] < len(numbers)
        ):
            ports = tuple(members[number] for number in numbers)
            said = named or bool(_MASKED.search(f"{ports[0].name} {ports[0].declared}"))
            yield Operand(_stem(stem), ports, len(ports), said)


def _masked(signals: Sequence[Signal]) -> Iterator[Operand]:
    """x with x_mask, or the only port that is as wide as one called mask."""
    masks = [signal for signal in signals if signal.has(_MASK) and signal.words != ("m",)]
    taken = set(masks)
    for mask in masks:
        stem = _stem([word for word in mask.words if word not in _MASK])
        alike = [
            s
            for s in signals
            if s not in taken and (s.is_input, s.width) == (mask.is_input, mask.width)
        ]
        partners = [signal for signal in alike if _stem(signal.words) == stem] or alike
        if len(partners) == 1:
            taken.add(partners[0])
            both_ways = len({other.is_input for other in masks}) == 2
            yield Operand(_stem(partners[0].words), (partners[0], mask), 2, both_ways)


def _split(signals: Sequence[Signal], shares: int) -> Iterator[Operand]:
    """Where only the user knows the count: ports that are named for shares, or else all."""
    fitting = [signal for signal in signals if signal.width % shares == 0]
    said = [s for s in fitting if _MASKED.search("_".join(split(f"{s.name} {s.declared}")))]
    for signal in said or fitting:
        yield Operand(_stem(signal.words), (signal,), shares, True)
