"""From all that GHDL tells of an entity to one file of SystemVerilog. It runs in the sandbox."""

import collections
import functools
import os
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from leakline.vhdl import dump, hierarchy, text, verilog
from leakline.vhdl.assignments import Assignments
from leakline.vhdl.dump import Cell, Module, Place
from leakline.vhdl.graph import Graph, Node, Signal, refusal
from leakline.vhdl.hierarchy import Scope
from leakline.vhdl.lowering import lower
from leakline.vhdl.verilog import Callee, Header, escaped

__all__ = ["GENERICS", "NETLIST", "OUTPUT", "TYPES", "translate"]

NETLIST, TYPES, GENERICS = ".leakline-netlist", ".leakline-types.ghw", ".leakline-generics.v"
OUTPUT = ".leakline-vhdl.sv"

_DEEPEST = 100_000
_LONGEST_ENTITY = 2000
_GIVEN = re.compile(r"^  \\?\S+ +#\(\n((?:    \..*\n)+)", re.M)


def translate(header: dict[str, Any], foreign: dict[str, list[str]]) -> list[tuple[str, str, int]]:
    """Writes :data:`OUTPUT`, and returns the name, file and line of each component left unbound.

    ``foreign`` has the words of each Verilog module by its name in lower case, the name first.
    """
    sys.setrecursionlimit(_DEEPEST)
    with Path(NETLIST).open(encoding="latin-1", newline="\n") as lines:
        modules = dump.read(lines)
    made = _Translation(modules, foreign, Header(**header))
    try:
        scope = hierarchy.read(Path(TYPES).read_bytes())
    except (ValueError, IndexError):
        raise refusal(None, "GHDL's simulator did not tell the types of its signals.") from None
    made.add(modules[0], scope)
    Path(OUTPUT).write_bytes(os.fsencode("".join(made.texts)))
    return [(name, *place) for name, place in made.unbound.items()]


class _Translation:
    def __init__(
        self, modules: list[Module], foreign: Mapping[str, list[str]], top: Header
    ) -> None:
        self._modules, self._foreign, self._top = modules, foreign, top
        self._of = _bind(modules)
        self._callees: dict[Module, Callee] = {}
        self._counts = collections.Counter[str]()
        self.texts: list[str] = []
        self.unbound: dict[str, Place] = {}

    def add(self, module: Module, scope: Scope) -> Callee:
        """``scope`` is that of any one instance of it."""
        if module not in self._callees:
            graph = lower(module, scope, self._of, _is_signal)
            for port in graph.ports:
                port.place = _declaration(port)
            callees = {
                each.cell: self._callee(module, each.cell, scope) for each in graph.instances
            }
            header = self._top if module is self._modules[0] else Header(self._name(module))
            # Inside a case generate, an instance's scope is empty.
            generated = frozenset(scope.generated) if scope.signals else None
            locate = functools.partial(_locate, generated)
            self.texts.append(verilog.write(graph, header, callees, locate))
            self._callees[module] = Callee(escaped(header.name), _ports(graph))
        return self._callees[module]

    def _name(self, module: Module) -> str:
        """Its entity's, if that is free. No name of VHDL has two underscores in a row."""
        name, place = dump.identifier(module.name).lower(), module.cells[0].place
        known = (entity.name for entity in text.entities(_code(place.file if place else "")))
        stem = max((each for each in known if name.startswith(each)), key=len, default=name)
        self._counts[stem] += 1
        count, owner = self._counts[stem] + (stem == self._top.name), self._top.name
        return f"{stem}__{owner}_{count}" if count > 1 or self._top.preamble else stem

    def _callee(self, parent: Module, cell: Cell, scope: Scope) -> Callee:
        module = self._of[cell]
        if module.cells:
            outer = scope.follow(cell.name)[1]
            inner = outer.scopes.get(str(cell.name[-1]).lower()) if outer else None
            return self.add(module, inner[0] if inner else Scope())
        name = dump.identifier(module.name)
        words = self._foreign.get(name.lower(), [name])
        self.unbound.setdefault(words[0], cell.place or Place("", 0))

        def spelt(word: str) -> str:
            return next((w for w in words if w.lower() == word.lower() and word not in words), word)

        ports = {}
        for (port, *fields), width in (*module.inputs, *module.outputs):
            if fields:
                raise refusal(cell.place, f'"{port}" is a record, and {name} is not in VHDL.')
            ports[str(port).lower()] = [(spelt(str(port)), 0, width)] if width else []
        given = [f".{spelt(generic)}({value})" for generic, value in self._generics(parent, cell)]
        return Callee(words[0] + (f" #({', '.join(given)})" if given else ""), ports)

    def _generics(self, parent: Module, cell: Cell) -> Iterator[tuple[str, str]]:
        """Of all GHDL's outputs, only its Verilog has the values that a component is given."""
        if not (generics := self._of[cell].generics):
            return
        order = [c for c in parent.cells if c in self._of and self._of[c].generics]
        lists = _generic_lists().get(dump.identifier(parent.name), [])
        lines = lists[order.index(cell)].splitlines() if len(lists) == len(order) else []
        if len(lines) != len(generics):
            raise refusal(cell.place, "GHDL does not tell the generics of this instance.")
        for (name, kind), line in zip(generics, lines, strict=True):
            value = line.partition("(")[2][:-2]
            if kind not in ("integer", "boolean", "vector", "string"):
                raise refusal(cell.place, f'the generic "{name}" is of type {kind}.')
            yield name, value.replace("'b", "'sb") if kind == "integer" else value


def _bind(modules: list[Module]) -> dict[Cell, Module]:
    """A component that is given other widths is another module of the same name."""
    named = collections.defaultdict[str, list[Module]](list)
    for module in modules:
        named[f"\\{module.name}"].append(module)
    bound = {}
    for cell in (cell for module in modules for cell in module.cells[1:] if cell.kind in named):
        widths = [net.width if net else 0 for net in (*cell.inputs, *cell.outputs)]
        fitting = [m for m in named[cell.kind] if [w for _, w in m.inputs + m.outputs] == widths]
        if not fitting or (len(fitting) > 1 and any(module.cells for module in fitting)):
            what = f"GHDL's netlist does not tell which {cell.kind[1:]} this is an instance of."
            raise refusal(cell.place, f"{what} Give entities of different libraries other names.")
        bound[cell] = fitting[0]
    return bound


def _ports(graph: Graph) -> dict[str, list[tuple[str, int, int]]]:
    return {
        port.path: [
            (port.path + s, offset, shape.width) for s, offset, shape in port.shape.leaves()
        ]
        for port in graph.ports
    }


@functools.cache
def _generic_lists() -> dict[str, list[str]]:
    content = os.fsdecode(Path(GENERICS).read_bytes()) if Path(GENERICS).is_file() else ""
    pieces = re.split(r"^module (\S+)", content, flags=re.M)
    return {
        dump.identifier(name): _GIVEN.findall(body)
        for name, body in zip(pieces[1::2], pieces[2::2], strict=True)
    }


@functools.cache
def _code(file: str) -> str:
    is_source = not file.startswith(("/", "../")) and Path(file).is_file()
    return text.code(Path(file).read_text("latin-1")) if is_source else ""


@functools.cache
def _lines(file: str) -> list[str]:
    return _code(file).split("\n")


@functools.cache
def _assignments(file: str, generated: frozenset[str] | None) -> Assignments:
    return Assignments(_code(file), generated)


def _is_signal(cell: Cell) -> bool:
    """By its declaration, as the netlist has one gate for signals and variables."""
    if cell.place is None:
        return False
    file, line = cell.place
    *before, own = _lines(file)[max(0, line - _LONGEST_ENTITY) : line] or [""]
    start = " ".join(before).rpartition(";")[2]
    declared = re.compile(rf"\bsignal\s[^;:]*?\b{str(cell.name[-1]).lower()}\b")
    return declared.search(f"{start} {own}") is not None


def _declaration(port: Signal) -> Place | None:
    """GHDL places an input at its entity."""
    if port.place is None or port.kind != "input":
        return port.place
    file, first = port.place
    declared = re.compile(rf"\b{port.path}\s*[,:]")
    lines = enumerate(_lines(file)[first - 1 : first + _LONGEST_ENTITY], first)
    return Place(file, next((number for number, line in lines if declared.search(line)), first))


def _locate(
    generated: frozenset[str] | None, signal: Signal, selector: str, node: Node | None
) -> Place | None:
    whole, place = signal.path.rpartition(".")[2], node.place if node else None
    for name in (whole + text.first_field(selector), whole):
        if place and (line := _assignments(place.file, generated).near(name, place.line)):
            return Place(place.file, line)
        if declared := signal.place:
            lines = _assignments(declared.file, generated)
            if line := lines.near(name, declared.line, is_entity=signal.kind == "output"):
                return Place(declared.file, line)
    return place or signal.place
