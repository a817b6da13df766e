"""What a few signals held in each cycle of one trace. The design's own code may have written it."""

import bisect
import itertools
import operator
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from leakline.errors import InputError
from leakline.meter import Meter
from leakline.sim.vcd import Variable, declarations

__all__ = ["Change", "Timeline", "latest"]

_BLOCK = 1 << 20
_LONGEST_LINE = 32 << 20
_LONGEST_CODE = 32
_MOST_LINES = 1 << 30
_MOST_NAME_BYTES = 1 << 30
_MOST_CHANGES = 1 << 24
_KEPT_BITS = 1 << 12
_TOO_LARGE = "the waveform of one trace is too large to search for the pc."

Change = tuple[int, int]
"""A cycle, which is -1 before the window, and the value from then on."""


def latest(changes: Sequence[Change], cycle: int) -> Change | None:
    """The last one in that cycle or before it."""
    index = bisect.bisect_right(changes, cycle, key=operator.itemgetter(0))
    return changes[index - 1] if index else None


class Timeline:
    def __init__(self, vcd: Path, names: Collection[str], period: int, last_cycle: int) -> None:
        """A name may leave out the top's. Those that the waveform lacks never change."""
        self._work = Meter(_MOST_LINES, _TOO_LARGE)
        self.codes: dict[str, bytes] = {}
        """Of every signal, by its path with and without the top's name."""
        self.variables: dict[str, Variable] = {}
        """Those of ``names``."""
        self._after_header = b""
        with vcd.open("rb") as file:
            blocks = self._blocks(file)
            for variable in declarations(self._header(blocks), Meter(_MOST_NAME_BYTES, _TOO_LARGE)):
                self._declare(variable, names)
            wanted = {self.codes[name] for name in names if name in self.codes}
            self._changes: dict[bytes, list[Change]] = {code: [] for code in wanted}
            if wanted:
                self._follow(itertools.chain([self._after_header], blocks), period, last_cycle)

    def changes(self, name: str) -> list[Change]:
        return self._changes.get(self.codes.get(name, b""), [])

    def _blocks(self, file: BinaryIO) -> Iterator[bytes]:
        """Of whole lines."""
        rest = b""
        while block := file.read(_BLOCK):
            lines, _, rest = (rest + block).rpartition(b"\n")
            if len(rest) > _LONGEST_LINE:
                raise InputError(_TOO_LARGE)
            self._work.spend(lines.count(b"\n") + len(block) // 256)
            yield lines

    def _header(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        for block in blocks:
            header, end, self._after_header = block.partition(b"$enddefinitions")
            yield from header.split(b"\n")
            if end:
                return

    def _declare(self, variable: Variable, wanted: Collection[str]) -> None:
        if len(variable.code) <= _LONGEST_CODE:
            for name in variable.path, variable.path.split(".", 1)[-1]:
                self.codes[name] = variable.code
                if name in wanted:
                    self.variables[name] = variable

    def _follow(self, blocks: Iterator[bytes], period: int, last_cycle: int) -> None:
        codes = b"|".join(map(re.escape, self._changes))
        line = re.compile(rb"^(?:#(\d{1,18})|b([01]+) (%b)|([01])(%b))$" % (codes, codes), re.M)
        cycle, kept = -1, Meter(_MOST_CHANGES, _TOO_LARGE)
        for block in blocks:
            for time, bits, code, bit, scalar in map(re.Match.groups, line.finditer(block)):
                if time is None:
                    kept.spend(1 + len(bits or bit) // 256)
                    value = int((bits or bit)[-_KEPT_BITS:], 2)
                    self._changes[code or scalar].append((cycle, value))
                elif (cycle := max(cycle, (int(time) - 1) // period)) > last_cycle:
                    return
