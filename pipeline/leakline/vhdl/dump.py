"""The netlist that ``ghdl synth --out=dump`` prints."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from leakline.vhdl.branches import SUFFIX

__all__ = ["Cell", "Module", "Name", "Net", "Place", "identifier", "read"]

Name = tuple[str | int, ...]
"""Labels and a name. A number is a pass of a ``for generate``, from 1, or stands for no name."""

_PART = re.compile(r"\\(\\(?:[^\\]|\\\\)*+\\|[^.]+)|%(\d+)")
_NET = re.compile(r"\{n(\d+)w(\d+)\}")
_PORT = re.compile(r"(.*?)(?:\[(\d+:0|\?)\])?;")
_INSTANCE = re.compile(r"(.*)\{i\d+\}: (.*)")
_PLACE = re.compile(r"(.*):(\d+):\d+")


class Place(NamedTuple):
    file: str
    line: int


class Net(NamedTuple):
    number: int
    width: int


@dataclass(eq=False)
class Cell:
    name: Name
    kind: str
    """A gate such as ``$and``, or the key of a module."""
    place: Place | None
    parameters: list[int] = field(default_factory=list)
    inputs: list[Net | None] = field(default_factory=list)
    outputs: list[Net] = field(default_factory=list)


@dataclass(eq=False)
class Module:
    name: str
    """As GHDL spells it, with the generics appended."""
    generics: list[tuple[str, str]] = field(default_factory=list)
    """Name and type, for a component that has no entity."""
    inputs: list[tuple[Name, int]] = field(default_factory=list)
    """Name and width. Each field of a record is a port."""
    outputs: list[tuple[Name, int]] = field(default_factory=list)
    cells: list[Cell] = field(default_factory=list)
    """The first is the outside, which drives inputs and reads outputs. A component has none."""


def identifier(text: str) -> str:
    """An extended identifier may hold any character."""
    text = text.partition(SUFFIX)[0]
    return re.sub(r"\W", "_", text.strip("\\"), flags=re.ASCII)


def read(lines: Iterable[str]) -> list[Module]:
    """The top comes first."""
    modules: list[Module] = []
    module, place = None, None
    for line in lines:
        word, _, rest = line.strip().partition(" ")
        depth = len(line) - len(line.lstrip(" "))
        if word == "module":
            name = rest.partition("} ")[2]
            module = Module(name[1:]) if name.startswith("\\") else None
            modules += [module] if module else []
        elif module is None or depth < 4:
            continue
        elif word == "#" and (found := _PLACE.fullmatch(rest)):
            file = os.fsdecode(found[1].encode("latin-1"))
            # GHDL's libraries and leakline's are no place for a user to look.
            place = None if file.startswith(("/", ".")) else Place(file, int(found[2]))
        elif word == "instance" and (found := _INSTANCE.fullmatch(rest)):
            module.cells.append(Cell(_name(found[1]), found[2], place))
            place = None
        elif depth == 4:
            _declare(module, word, rest)
        else:
            _connect(module.cells[-1], word, rest)
    return modules


def _declare(module: Module, word: str, rest: str) -> None:
    if word == "parameter":
        name, _, kind = rest.rpartition(": pval.")
        module.generics.append((identifier(name), kind))
    elif word in ("input", "output") and (found := _PORT.fullmatch(rest)):
        width = 0 if found[2] == "?" else int((found[2] or "0").partition(":")[0]) + 1
        (module.inputs if word == "input" else module.outputs).append((_name(found[1]), width))


def _connect(cell: Cell, word: str, rest: str) -> None:
    nets = [Net(int(number), int(width)) for number, width in _NET.findall(rest)]
    if word == "parameters":
        cell.parameters = [int(n) for n in re.findall(r"(?:^|[ =])(\d+)(?= |$)", rest)]
    elif word == "input":
        cell.inputs.append(nets[-1] if nets else None)
    elif word == "outputs":
        cell.outputs = nets


def _name(text: str) -> Name:
    return tuple(identifier(word) if word else int(number) for word, number in _PART.findall(text))
