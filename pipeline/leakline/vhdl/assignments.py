"""Which statement drives a signal. GHDL's netlist has lines only for operators and registers."""

import bisect
import re
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from leakline.vhdl import branches, text

__all__ = ["Assignments"]

_ARCHITECTURE = re.compile(r"\barchitecture\s++\w++\s++of\b")
_ASSIGNMENT = re.compile(
    r"(?:[;:]|=>|\b(?:then|else|begin|loop|generate|select)\b)\s{0,2000}+"
    r"(?=(\w{1,200}+)([ \t]*+[.(][^;=<:]{0,200}+|\s{0,200}+)[<:]=)"
)


class _Statement(NamedTuple):
    first: int
    last: int


class Assignments:
    """The statements of one file that assign to each name, and to each ``name.field``."""

    def __init__(self, source: str, generated: Collection[str] | None) -> None:
        """``generated`` has the labels of the generate statements that are in the circuit, if
        those are known."""
        breaks, ends = ([found.start() for found in re.finditer(c, source)] for c in "\n;")

        def line(position: int) -> int:
            return bisect.bisect_left(breaks, position) + 1

        self._units = [line(found.start()) for found in _ARCHITECTURE.finditer(source)]
        self._statements = defaultdict[tuple[int, str], list[_Statement]](list)
        bounds = [] if generated is None else branches.left_out(source, generated)
        for found in _ASSIGNMENT.finditer(source):
            if bisect.bisect(bounds, found.end()) % 2 == 0:
                following = bisect.bisect(ends, found.end())
                end = ends[following] if following < len(ends) else len(source)
                statement = _Statement(line(found.end()), line(end))
                unit = bisect.bisect(self._units, statement.first)
                for name in {found[1], found[1] + text.first_field(found[2])}:
                    self._statements[unit, name].append(statement)

    def near(self, name: str, line: int, is_entity: bool = False) -> int | None:
        """The one that has ``line``, or else the next or the last, in the architecture of that
        line or in the one that follows its entity."""
        statements = self._statements.get((bisect.bisect(self._units, line) + is_entity, name))
        if not statements:
            return None
        position = bisect.bisect_left(statements, line, key=lambda statement: statement.last)
        return statements[min(position, len(statements) - 1)].first
