"""How the manifest points at bits: ``key.0``, ``key.shares``, ``x[3]``, ``port[8*i+7:8*i]``."""

import re
from dataclasses import dataclass

from leakline.errors import InputError, Key
from leakline.manifest.arithmetic import evaluate
from leakline.manifest.schema import Value
from leakline.sim.values import Slot

__all__ = ["Part", "Selector", "evaluate", "name_in", "parse", "parse_port"]

_SELECTOR = re.compile(r"\s*([A-Za-z_][\w$]*)(?:\.(\w+))?(?:\[([^:\]]+)(?::([^:\]]+))?\])?\s*")

_NAME = re.compile(r"\s*([A-Za-z_][\w$]*)")
_PART = re.compile(r"\.([A-Za-z_][\w$]*)|\[([^:\]]+)(?::([^:\]]+))?\]")

Part = str | tuple[int, int | None]
"""A member's name, an index with None, or the two ends of a range."""


@dataclass(frozen=True)
class Selector:
    text: str
    name: str
    share: str | None
    first: int | None
    """The one index, or the high bit of a range."""
    last: int | None
    at: tuple[Key, ...]

    def bit_range(self, width: int) -> range:
        if self.first is None:
            return range(width)
        low = self.first if self.last is None else self.last
        if not 0 <= low <= self.first < width:
            raise self.error(f'but "{self.name}" has the bits [{width - 1}:0]')
        return range(low, self.first + 1)

    def value_bits(self, value: Value, slot: Slot) -> list[int]:
        """Where each selected bit is in a record, least significant first."""
        start, stride = 8 * slot.offset, 8 * slot.share_bytes
        if self.share == "shares":
            offsets = self._offsets(slot.width * slot.shares, slot)
            if value.layout == "interleaved":
                return [start + n % slot.shares * stride + n // slot.shares for n in offsets]
            return [start + n // slot.width * stride + n % slot.width for n in offsets]
        share = self.share or ("0" if slot.shares == 1 else "")
        if not (re.fullmatch("0|[1-9][0-9]{0,9}", share) and int(share) < slot.shares):
            raise self.error(
                f'but "{self.name}" has {slot.shares} share{"s" * (slot.shares > 1)}. '
                f"Write {self.name}.0 to {self.name}.{slot.shares - 1}, or {self.name}.shares"
            )
        start += int(share) * stride
        return [start + offset for offset in self._offsets(slot.width, slot)]

    def _offsets(self, width: int, slot: Slot) -> range:
        """One index picks a byte, and two pick bits."""
        if self.first is None or self.last is not None:
            return self.bit_range(width)
        octets = range(0, width, 8)
        if not 0 <= self.first < len(octets):
            raise self.error(f"but its bytes are numbered 0 to {len(octets) - 1}")
        low = octets[-1 - self.first if slot.reversed else self.first]
        return range(low, min(low + 8, width))

    def error(self, why: str) -> InputError:
        return InputError(f'uses "{self.text}", {why}.', self.at)


def parse(text: str, index: int | None, at: tuple[Key, ...]) -> Selector:
    """``index`` is ``i`` of the innermost ``repeat``."""
    if match := _SELECTOR.fullmatch(text):
        name, share, *bounds = match.groups()
        first, last = (evaluate(bound, index) if bound else None for bound in bounds)
        if [first is None, last is None] == [bound is None for bound in bounds]:
            return Selector(text, name, share, first, last, at)
    raise InputError(f'uses "{text}". Expected something like x, x.0, x[3] or x[31:0].', at)


def name_in(text: str) -> str:
    """What ``text`` would select from, or "" if it is more like ``i + 1`` or ``pkg::Label``."""
    return match[1] if (match := _SELECTOR.fullmatch(text)) else ""


def parse_port(text: str, index: int | None, at: tuple[Key, ...]) -> tuple[str, list[Part]]:
    """A port's name and the way into it, as in ``req_i[0].data[7:0]``."""
    parts: list[Part] = []
    name = found = _NAME.match(text)
    end = len(text.rstrip())
    while found and found.end() < end and (found := _PART.match(text, found.end())):
        member, *bounds = found.groups()
        first, last = (evaluate(bound, index) if bound else None for bound in bounds)
        if member:
            parts.append(member)
        elif first is not None and (last is None) == (bounds[1] is None):
            parts.append((first, last))
        else:
            found = None
    if not (name and found):
        expected = "x, x[3], x[31:0], x.member or x[1][7:0]"
        raise InputError(f'uses "{text}". Expected something like {expected}.', at)
    return name[1], parts
