"""Finding the signal or the scope that a user names."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from leakline.errors import InputError, suggest

__all__ = ["Name", "dotted", "find_bit", "nearest"]

_SHOWN = 8
_REPEATED_PORTS = "$rootio."
"""Verilator repeats the top module's ports in this scope."""


class Name(NamedTuple):
    path: str
    signal: int
    """Names that share an identifier share this number."""
    width: int


def dotted(name: str) -> str:
    """Questa and GHDL show a path as ``/tb/dut/clk``."""
    return name[1:].replace("/", ".") if name.startswith("/") else name


def find_bit(file: Path, role: str, wanted: str, names: Sequence[Name]) -> Name:
    """The one-bit signal whose path is, or ends in, ``wanted``: of several, the outermost."""
    tail = "." + dotted(wanted)
    found = [name for name in names if f".{name.path}".endswith(tail)]
    if not found:
        hint = nearest(wanted, (name.path for name in names if name.width == 1))
        raise InputError(f'{file} has no signal "{wanted}" to be the {role}.{hint}')
    found = [name for name in found if not name.path.startswith(_REPEATED_PORTS)] or found
    depth = min(name.path.count(".") for name in found)
    first, *others = outermost = [name for name in found if name.path.count(".") == depth]
    if any(other.signal != first.signal for other in others):
        paths = ", ".join(name.path for name in outermost[:_SHOWN])
        raise InputError(
            f'{file} has several signals "{wanted}". Give the path of the {role}: {paths}.'
        )
    if first.width != 1:
        raise InputError(f"{file}: the {role} must be one bit, and {first.path} has {first.width}.")
    return first


def nearest(wanted: str, paths: Iterable[str]) -> str:
    """A suggestion of a whole path. As many of its last parts are compared as ``wanted`` has."""
    wanted = dotted(wanted)
    parts = wanted.count(".") + 1
    outermost_last = sorted(paths, key=lambda path: -path.count("."))
    by_tail = {".".join(path.split(".")[-parts:]): path for path in outermost_last}
    line = suggest(wanted, by_tail)
    tail = line.removeprefix('\nDid you mean "').removesuffix('"?')
    return f'\nDid you mean "{by_tail[tail]}"?' if tail in by_tail else line
