"""Finds the signals of ``drive.retire`` in the simulator's VCD, and follows them through runs.

The design's own code may have written the VCD, so nothing in it is trusted.
"""

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import BinaryIO

from leakline.errors import InputError, Key, suggest
from leakline.manifest.drive import Retire
from leakline.meter import Meter
from leakline.performance.tally import Tally
from leakline.sim.selectors import evaluate
from leakline.sim.vcd import Variable, declarations

__all__ = ["Retirement"]

_BLOCK = 1 << 20
_LONGEST_LINE = 32 << 20
_MOST_NAME_BYTES = 1 << 30
_BITS = re.compile(r"(.*?)\s*\[(\d{1,9})(?::(\d{1,9}))?\]")
_ADDRESS = 0xFFFFFFFF
"""The test bench's memory sees no more bits."""


@dataclass(frozen=True)
class _Port:
    levels: tuple[tuple[bytes, int, int], ...]
    """Of each signal, the code, a mask, and what the masked bits are when it is valid."""
    pc: tuple[bytes, int, int]
    """The code, the lowest bit, and a mask for what is shifted down."""


class Retirement:
    """Made from a VCD that declares every signal."""

    def __init__(self, ports: Sequence[Retire], vcd: BinaryIO) -> None:
        self._variables = {variable.path: variable for variable in _declarations(_lines(vcd))}
        self._inner = {path.partition(".")[2]: each for path, each in self._variables.items()}
        self._used: list[Variable] = []
        self._ports = [self._port(port, ("drive", "retire", n)) for n, port in enumerate(ports)]

    @property
    def paths(self) -> list[str]:
        """What the simulator must show. Verilator knows an array only as a whole."""
        paths = {variable.path for variable in self._used}
        return sorted(paths | {re.sub(r"\[-?\d+\]$", "", path) for path in paths})

    def follow(self, vcd: BinaryIO, limit: int, new: Callable[[], Tally]) -> Iterator[Tally]:
        """Each run of at most ``limit`` cycles, for as long as the caller asks for more."""
        lines = _lines(vcd)
        shown = {variable.code for variable in _declarations(lines)}
        for variable in (each for each in self._used if each.code not in shown):
            message = f'has "{variable.path}" in retire, which Verilator cannot show by itself.'
            raise InputError(f"{message}\nName another signal.", ("drive", "retire"))
        values = {variable.code: 0 for variable in self._used}
        while True:
            words = next((line.split() for line in lines if line.startswith(b"$comment")), [])
            if words[1:2] != [b"main"]:
                raise ValueError("a run does not start with main")
            self._run(lines, values, tally := new(), int(words[2]), limit)
            yield tally

    def _run(
        self, lines: Iterator[bytes], values: dict[bytes, int], tally: Tally, start: int, limit: int
    ) -> None:
        ports, retire = [(port.levels, *port.pc) for port in self._ports], tally.retire
        now = opened = start

        def advance(until: int) -> int:
            """The values have held since ``now``."""
            if not now <= until <= start + limit:
                raise ValueError(f"time goes from {now} to {until}")
            for cycle in range(now - start, until - start):
                for levels, pc, low, width in ports:
                    for code, mask, level in levels:
                        if values[code] & mask != level:
                            break
                    else:
                        retire(cycle, values[pc] >> low & width)
            return until

        for line in lines:
            first = line[:1]
            if first == b"#":
                now = advance(int(line[1:]))
            elif first == b"b":
                bits, _, code = line.partition(b" ")
                if code in values:
                    values[code] = int(bits[1:], 2)
            elif first in (b"0", b"1"):
                if line[1:] in values:
                    values[line[1:]] = first == b"1"
            elif first == b"$":
                match line.split():
                    case [b"$comment", b"open", time, *_]:
                        now = opened = advance(int(time))
                        tally.open_window()
                    case [b"$comment", b"close", cycles, *_]:
                        now = advance(opened + int(cycles))
                        tally.close_window(int(cycles))
                    case [b"$comment", b"exit", time, *_]:
                        tally.end(advance(int(time)) - start)
                        return
                    case [b"$comment", *_]:
                        raise ValueError("a run fails that passed the check")

    def _port(self, port: Retire, at: tuple[Key, ...]) -> _Port:
        levels = []
        for name, text in port.levels.items():
            code, low, width = self._find(name, (*at, "valid"))
            if isinstance(port.valid, str) and width != 1:
                raise InputError(
                    f'has "{name}" as valid in retire, which has {width} bits.\n'
                    "Pick one bit, or give a level as {signal: level}.",
                    (*at, "valid"),
                )
            if (level := evaluate(text, None)) is None or not 0 <= level < 1 << width:
                message = (
                    f'wants "{name}" at "{text}" in retire. Expected a number of {width} bits.'
                )
                raise InputError(message.replace(" 1 bits", " one bit"), (*at, "valid"))
            levels.append((code, (1 << width) - 1 << low, level << low))
        code, low, width = self._find(port.pc, (*at, "pc"))
        return _Port(tuple(levels), (code, low, (1 << width) - 1 & _ADDRESS))

    def _find(self, text: str, at: tuple[Key, ...]) -> tuple[bytes, int, int]:
        """The code, and the offset and the number of the bits."""
        part = None if self._variable(text) else _BITS.fullmatch(text)
        name = part[1] if part else text
        if (variable := self._variable(name)) is None:
            message = f'has "{name}" in retire, which is no signal.'
            raise InputError(message + suggest(name, self._inner), at)
        self._used.append(variable)
        left, right = variable.left, variable.right
        ends = (int(part[2]), int(part[3] or part[2])) if part else (left, right)
        if (offsets := variable.offsets(*ends)) is None:
            message = f'has "{text}" in retire, but "{name}" has the bits [{left}:{right}].'
            raise InputError(message, at)
        high, low = offsets
        if high >= _LONGEST_LINE:
            raise ValueError(f"{name} is too wide")
        return variable.code, low, high - low + 1

    def _variable(self, name: str) -> Variable | None:
        return self._inner.get(name) or self._variables.get(name)


def _lines(vcd: BinaryIO) -> Iterator[bytes]:
    """Without their ends. There is no last one but an ``EOFError``."""

    def blocks() -> Iterator[list[bytes]]:
        rest = b""
        while block := vcd.read(_BLOCK):
            *lines, rest = (rest + block).split(b"\n")
            if len(rest) > _LONGEST_LINE:
                raise ValueError("a line has no end")
            yield lines
        raise EOFError

    return itertools.chain.from_iterable(blocks())


def _declarations(lines: Iterator[bytes]) -> Iterator[Variable]:
    too_many = "the design has too many signals to search for drive.retire's."
    return declarations(lines, Meter(_MOST_NAME_BYTES, too_many))
