"""From a name in the waveform to its line of RTL, and to the signals that feed it."""

import functools
import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from leakline.cause.circuit import CIRCUIT, Circuit, Driver, Flow, Kind, Line, Shape, Span, prefixes
from leakline.cause.intervals import Intervals
from leakline.meter import Meter
from leakline.stages.sources import Sources, as_user_paths
from leakline.store import Store, Tree

__all__ = ["Place", "SourceMap"]

_T = TypeVar("_T", Flow, Driver)

_LONGEST_TEXT = 200
_LONGEST_PATH = 4096
_MOST_WORK = 100_000_000
_TOO_MUCH = "the design has too many connections to follow."
_UNNAMED = re.compile(r"\.\$0\d+$")
_SELECTOR = re.compile(r"\.?\[(-?\d+)\]|\.([^.\[]+)")


@dataclass(frozen=True)
class Place:
    file: str
    """As the user knows it."""
    line: int
    text: str
    """Empty if the file is not among the sources, as a `line directive can have it."""


class SourceMap:
    def __init__(self, circuit: Circuit, folder: Path) -> None:
        self._circuit, self._folder = circuit, folder
        self._numbers = {variable.path: n for n, variable in enumerate(circuit.variables)}
        self._files: dict[int, tuple[str, list[bytes]]] = {}
        self._flows: dict[int, Intervals[Flow]] = {}
        self._drivers: dict[int, Intervals[Driver]] = {}
        self._work = Meter(_MOST_WORK, _TOO_MUCH)

    @classmethod
    def read(cls, store: Store, tree: Tree, sources: Sources) -> "SourceMap":
        """``tree`` is what ``MapSources`` made of a design with these sources."""
        circuit = Circuit.decode((store.path(tree) / CIRCUIT).read_bytes())
        return cls(circuit, store.path(sources.tree))

    def place(self, path: str) -> Place | None:
        """The statement that drives a signal, or else where it or an instance is declared."""
        if span := self.span(path):
            drivers = self._drivers_of(span)
            declared = self._circuit.variables[span.variable].line
            return self._place(drivers[0].line if drivers else declared)
        scopes = self._circuit.scopes
        line = scopes.get(path) or scopes.get(self._follow(path))
        return self._place(line) if line else None

    def place_at(self, file: str, line: int) -> Place | None:
        """None unless ``file``, as the user knows it, is one of the design's."""
        number = self._file_numbers.get(file)
        return None if number is None else self._place((number, line))

    def signal(self, path: str) -> str:
        """What the RTL calls it. A wire that VHDL has no name for goes by the signal it feeds."""
        return _UNNAMED.sub("", path)

    def is_register(self, path: str) -> bool:
        """Whether a clocked block or an ``always_latch`` writes it under this very name."""
        span = self.span(path)
        return span is not None and any(driver.clocked for driver in self._drivers_of(span))

    def is_wiring(self, path: str) -> bool:
        """Whether it only copies other signals, or parts of them."""
        flows = self.inputs(span) if (span := self.span(path)) else []
        return bool(flows) and all(flow.kind == Kind.COPY for flow in flows)

    def originals(self, path: str) -> set[str]:
        """The variables that it copies, through any number of ports and wires."""
        pending = [span] if (span := self.span(path)) else []
        seen, found = set(pending), set()
        while pending:
            flows = self.inputs(reached := pending.pop())
            if flows and all(flow.kind == Kind.COPY for flow in flows):
                pending += (fresh := {flow.source for flow in flows} - seen)
                seen |= fresh
            elif reached != span:
                found.add(self._circuit.variables[reached.variable].path)
        return found

    def is_input(self, path: str) -> bool:
        """Whether it is an input port, or a part of one."""
        span = self.span(path)
        return span is not None and self._circuit.variables[span.variable].is_input

    def computed_inputs(self) -> Iterator[tuple[str, str]]:
        """Each input that is connected to an expression, and the scope in which that is written."""
        for variable in self._circuit.variables:
            outside = variable.path.rpartition(".")[0].rpartition(".")[0]
            if variable.is_input and outside and variable.flows:
                for path in _leaves(variable.path, variable.shape):
                    self._work.spend(1)
                    if not self.is_wiring(path):
                        yield path, outside

    def origin(self, names: Iterable[str]) -> str:
        """Of one signal's names, the one at which it is driven."""
        spans = {name: self.span(name) for name in names}
        variables = {span.variable for span in spans.values() if span}

        def distance(name: str) -> tuple[bool, bool, bool, bool, bool, bool, int, str]:
            span = spans[name]
            others = variables - {span.variable} if span else set()
            flows = [f for f in self.inputs(span) if f.source.variable in others] if span else []
            return (
                span is None,
                # In a netlist, the other bits of a vector that gathers these may be anything.
                any(flow.kind == Kind.COPY for flow in flows),
                not self.is_register(name),
                self.is_wiring(name),
                bool(flows),
                self._follow(name) != name,
                name.count("."),
                name,
            )

        return min(spans, key=distance)

    def span(self, path: str) -> Span | None:
        """The bits that a name stands for."""
        path = self._follow(path)
        for prefix in prefixes(path):
            if (number := self._numbers.get(prefix)) is not None:
                part = _part(self._circuit.variables[number].shape, path[len(prefix) :])
                return Span(number, *part) if part else None
        return None

    def inputs(self, span: Span) -> list[Flow]:
        """The data that these bits are made from, one statement or one port away."""
        if span.variable not in self._flows:
            self._flows[span.variable] = Intervals(self._circuit.variables[span.variable].flows)
        flows = self._search(self._flows[span.variable], span)
        return [part for flow in flows if (part := flow.within(span.start, span.stop))]

    @functools.cached_property
    def _file_numbers(self) -> dict[str, int]:
        return {as_user_paths(posixpath.normpath(f)): n for n, f in enumerate(self._circuit.files)}

    def _drivers_of(self, span: Span) -> list[Driver]:
        if span.variable not in self._drivers:
            self._drivers[span.variable] = Intervals(self._circuit.variables[span.variable].drivers)
        return self._search(self._drivers[span.variable], span)

    def _search(self, intervals: Intervals[_T], span: Span) -> list[_T]:
        found = intervals.overlapping(span.start, span.stop)
        self._work.spend(1 + intervals.lengths + len(found))
        return found

    def _follow(self, path: str) -> str:
        """Each prefix of a path is copied to be looked up."""
        self._work.spend(1 + len(path) * (path.count(".") + path.count("[")) // 256)
        return self._circuit.follow(path)

    def _place(self, line: Line) -> Place:
        file, number = line
        if file not in self._files:
            name = posixpath.normpath(self._circuit.files[file])
            path = self._folder / name
            is_source = not name.startswith(("/", "../")) and path.is_file()
            content = path.read_bytes() if is_source else b""
            self._work.spend(content.count(b"\n") + len(content) // 256)
            lines = content.split(b"\n")
            self._files[file] = as_user_paths(name[:_LONGEST_PATH]), lines
        name, lines = self._files[file]
        text = lines[number - 1].decode(errors="replace") if 0 < number <= len(lines) else ""
        return Place(name, number, text.strip()[:_LONGEST_TEXT])


def _leaves(path: str, shape: Shape) -> Iterator[str]:
    """The names that a waveform has for a variable."""
    if element := shape.element:
        for index in range(shape.bits // max(element.bits, 1)):
            yield from _leaves(f"{path}[{shape.first + index}]", element)
    elif shape.members:
        for name, member in shape.members:
            yield from _leaves(f"{path}.{name}", member)
    else:
        yield path


def _part(shape: Shape, selectors: str) -> tuple[int, int] | None:
    """The bits of a variable that selectors such as ``[3].key`` lead to."""
    start = 0
    for index, name in _SELECTOR.findall(selectors):
        if index and shape.element:
            offset, inner = (int(index) - shape.first) * shape.element.bits, shape.element
            if not 0 <= offset < shape.bits:
                return None
        elif shape.members:
            if (member := shape.member(name)) is None:
                return None
            offset, inner = member
        else:
            break
        start, shape = start + offset, inner
    return start, start + shape.bits
