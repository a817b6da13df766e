"""Writes a :class:`Graph` as a module of SystemVerilog whose lines are those of the VHDL."""

import bisect
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from leakline.vhdl.dump import Cell, Place
from leakline.vhdl.graph import (
    CONSTANT,
    ONE,
    STORAGE,
    UNKNOWN,
    Bit,
    Bits,
    Graph,
    Instance,
    Node,
    Run,
    Signal,
    literal,
    number,
    refusal,
    runs,
)
from leakline.vhdl.layout import Layout, operands
from leakline.vhdl.operators import OPERATORS, one_hot
from leakline.vhdl.shapes import Leaf, Shape

__all__ = ["Callee", "Header", "escaped", "write"]

Locate = Callable[[Signal, str, Node | None], Place | None]
"""The statement by which a node, or else a copy, drives a part of a signal."""

_WIDEST_LITERAL = 4096


@dataclass(frozen=True)
class Callee:
    """What an instance is of."""

    text: str
    """The module's name and parameters."""
    ports: Mapping[str, Sequence[tuple[str, int, int]]]
    """For each port of the VHDL, the name, offset and width of the ports that it became."""


@dataclass(frozen=True)
class Header:
    name: str
    is_entry: bool = False
    """Its ports keep their types. Those of other modules are split, as signals are."""
    spellings: Mapping[str, str] = field(default_factory=dict)
    """Of ports, by the Verilog that instantiates it."""
    parameters: str = ""
    preamble: str = ""
    strings: Sequence[str] = ()
    """The generics of that type."""


def escaped(name: str) -> str:
    """Any name of VHDL may be a keyword of SystemVerilog."""
    return f"\\{name} "


def write(graph: Graph, header: Header, callees: Mapping[Cell, Callee], locate: Locate) -> str:
    return "".join(_Writer(graph, header, callees, locate).lines())


class _Writer:
    def __init__(
        self, graph: Graph, header: Header, callees: Mapping[Cell, Callee], locate: Locate
    ) -> None:
        self._graph, self._header, self._callees, self._locate = graph, header, callees, locate
        connections = (
            (f"{instance.path}.{name}", bits)
            for instance in graph.instances
            for name, bits in self._pins(instance, instance.inputs)
        )
        self._layout = Layout(graph, connections)
        self._leaves: dict[Signal, tuple[list[int], list[Leaf]]] = {}
        self._place = Place("", 0)

    def lines(self) -> Iterator[str]:
        graph, header, layout = self._graph, self._header, self._layout
        ports = [(port.place, text) for port in graph.ports for text in self._declarations(port)]
        yield self._at(ports[0][0] if ports else None, f"module {escaped(header.name)}")
        yield f"{header.parameters}(\n"
        for position, (place, text) in enumerate(ports, 1):
            yield self._at(place, text + "," * (position < len(ports)))
        yield f");\n{header.preamble}"
        for signal in (*graph.signals, *layout.wires):
            yield from (self._at(signal.place, f"{text};") for text in self._declarations(signal))
        initial = self._initial_values()
        for node, span in layout.kept.items():
            if node.kind != "pin":
                yield from self._statements(node, span, initial)
        for signal in (*graph.signals, *graph.ports):
            yield from self._memory(signal) if signal.kind == "memory" else self._copies(signal)
        for instance in graph.instances:
            yield self._at(instance.cell.place, self._instance(instance))
        yield "endmodule\n"

    def _at(self, place: Place | None, text: str) -> str:
        self._place = place or self._place
        return f"{_directive(self._place)}{text}\n"

    def _driving(self, signal: Signal, index: int, node: Node | None) -> Place | None:
        offsets, leaves = self._leaves_of(signal)
        return self._locate(signal, leaves[bisect.bisect(offsets, index) - 1].selector, node)

    def _leaves_of(self, signal: Signal) -> tuple[list[int], list[Leaf]]:
        """After their offsets. A memory's words are not split."""
        if signal not in self._leaves:
            shape = signal.shape
            if signal.kind == "memory" and shape.element:
                shape = Shape(shape.width, element=Shape(shape.element.width), bounds=shape.bounds)
            leaves = [*shape.leaves()]
            self._leaves[signal] = [leaf.offset for leaf in leaves], leaves
        return self._leaves[signal]

    def _is_whole(self, signal: Signal) -> bool:
        return self._header.is_entry and signal.kind in ("input", "output")

    def _declarations(self, signal: Signal) -> Iterator[str]:
        direction = f"{signal.kind} " if signal.kind in ("input", "output") else ""
        if signal.kind == "memory" and (word := signal.shape.element):
            low, high = sorted(signal.shape.bounds or ())
            yield f"logic [{word.width - 1}:0] {escaped(signal.path)}[{low}:{high}]"
        elif self._is_whole(signal) and signal.width:
            yield f"{direction}{_packed(signal.shape)} {self._name(signal)}"
        else:
            for leaf in signal.shape.leaves():
                name = escaped(signal.path + leaf.selector)
                yield f"{direction}logic [{leaf.shape.width - 1}:0] {name}"

    def _name(self, signal: Signal) -> str:
        return escaped(self._header.spellings.get(signal.path, signal.path))

    def _parts(self, signal: Signal, start: int, stop: int) -> Iterator[tuple[int, int, str]]:
        """The range and the text of each piece of these bits that lies in one leaf."""
        offsets, leaves = self._leaves_of(signal)
        for position in range(bisect.bisect(offsets, start) - 1, bisect.bisect_left(offsets, stop)):
            selector, offset, shape = leaves[position]
            low, high = max(start - offset, 0), min(stop - offset, shape.width)
            if self._is_whole(signal):
                fields = (part.partition("[") for part in selector.split("."))
                text = ".".join(f"{escaped(a) if a else ''}{b}{c}" for a, b, c in fields)
                text, ends = self._name(signal) + text, (shape.index(high - 1), shape.index(low))
            elif signal.kind == "memory":
                text, ends = escaped(signal.path) + selector, (high - 1, low)
            else:
                text, ends = escaped(signal.path + selector), (high - 1, low)
            part = "" if high - low == shape.width else f"[{ends[0]}:{ends[1]}]"
            yield offset + low, offset + high, text + part

    def _text(self, bits: Sequence[Bit]) -> str:
        """A primary expression of exactly these bits."""
        homes = self._layout.homes
        pieces = [text for run in runs([homes.get(b, b) for b in bits]) for text in self._run(run)]
        groups = [(text, len([*same])) for text, same in itertools.groupby(reversed(pieces))]
        texts = [text if count == 1 else f"{{{count}{{{text}}}}}" for text, count in groups]
        return (
            texts[0] if len(texts) == 1 else f"{{{', '.join(texts) or _constant(literal(0, 1))}}}"
        )

    def _run(self, run: Run) -> list[str]:
        if run.node is CONSTANT:
            starts = range(0, len(run.bits), _WIDEST_LITERAL)
            return [_constant(run.bits[start : start + _WIDEST_LITERAL]) for start in starts]
        if isinstance(run.node, Signal):
            return [
                text for *_, text in self._parts(run.node, run.start, run.start + len(run.bits))
            ]
        return [self._expression(run.node, range(run.start, run.start + len(run.bits)))]

    def _expression(self, node: Node, span: range) -> str:
        texts = [self._text(bits) for bits in operands(node)]
        if node.kind == "pmux":
            count, default = len(node.inputs[0]), node.inputs[1]
            is_zero = all(bit[0] is CONSTANT and bit != ONE for bit in default)
            choices = list(zip(texts[:count], texts[count + 1 :], strict=True))
            text = one_hot(node.width, choices, None if is_zero else texts[count])
        elif node.kind == "read":
            text = _word(node, texts[0], node.width)
        else:
            text = OPERATORS[node.kind].format(*texts)
        if node.place:  # For the netlist engine, whose gates have lines of their own.
            text = f"\n{_directive(node.place)}{text}"
        if len(span) == node.width:
            return f"{{{text}}}"
        return f"{{{len(span)}'({{{text}}}{f' >> {span.start}' * bool(span.start)})}}"

    def _statements(self, node: Node, span: range, initial: Mapping[Bit, Bit]) -> Iterator[str]:
        if node.kind == "adff":
            self._check_reset(node)
        for part in self._split(node) if node.kind in STORAGE else [span]:
            bits = [(node, index) for index in part]
            target, (home, first) = self._text(bits), self._layout.homes[bits[0]]
            place = self._driving(home, first, node) if isinstance(home, Signal) else node.place
            if node.kind not in STORAGE:
                yield self._at(place, f"assign {target} = {self._expression(node, part)};")
                continue
            yield self._at(place, self._register(node, part, target))
            if ONE in (start := [initial.get(bit, UNKNOWN) for bit in bits]):
                yield self._at(place, f"initial {target} = {self._text(start)};")

    def _split(self, register: Node) -> Iterator[range]:
        """GHDL joins neighbouring fields in one register, and each would seem to feed them all."""
        data, cuts = register.inputs[register.kind != "dlatch"], [0]
        homes = [self._layout.homes[bit] for bit in register.bits]
        for run in runs(homes):
            assert isinstance(run.node, Signal)
            for low, _, _ in self._parts(run.node, run.start, run.start + len(run.bits)):
                cut = run.offset + low - run.start
                source = data[cut][0]
                is_named = isinstance(source, Signal) or source in self._layout.kept
                if cut and (is_named or source is not data[cut - 1][0]):
                    cuts.append(cut)
        return itertools.starmap(range, itertools.pairwise([*cuts, register.width]))

    def _register(self, node: Node, part: range, target: str) -> str:
        def value(position: int) -> str:
            return self._text(node.inputs[position][part.start : part.stop])

        if node.kind == "dlatch":
            return f"always @* if ({self._text(node.inputs[1])}) {target} = {value(0)};"
        clock = _edge(node, self._text(node.inputs[0]))
        if node.kind == "dff":
            return f"always @({clock}) {target} <= {value(1)};"
        [(source, index)] = node.inputs[2]
        if source.kind == "not":
            reset = self._text([source.inputs[0][index]])
            edge, level = f"negedge {reset}", f"!{reset}"
        else:
            level = self._text(node.inputs[2])
            edge = f"posedge {level}"
        body = f"if ({level}) {target} <= {value(3)}; else {target} <= {value(1)};"
        return f"always @({clock} or {edge}) {body}"

    def _check_reset(self, register: Node) -> None:
        """Verilog's flip-flop does not follow a value that changes while it is in reset."""
        for node, index in register.inputs[3]:
            seen = set()
            while isinstance(node, Signal) and node.inputs and (node, index) not in seen:
                seen.add((node, index))
                node, index = node.inputs[0][index]
            if node is not CONSTANT:
                what = "a register has two asynchronous conditions, or loads a value that varies."
                raise refusal(register.place, f"{what} Give it one reset, to a constant.")

    def _initial_values(self) -> dict[Bit, Bit]:
        """A register starts as its signal does."""
        values: dict[Bit, Bit] = {}
        for signal in (*self._graph.signals, *self._graph.ports):
            for bit, value in zip(*signal.inputs or [[]], _start(signal), strict=False):
                implied = not signal.initial and bit[0].kind == "adff"
                if bit[0].kind in STORAGE and not implied:
                    values.setdefault(bit, value)
        for node in self._layout.kept:
            given = zip(node.bits, node.initial, strict=False)
            values |= {bit: value for bit, value in given if value != UNKNOWN}
        return values

    def _copies(self, signal: Signal) -> Iterator[str]:
        """Drives the bits that no kept node has as its home."""
        bits, homes = signal.inputs[0] if signal.inputs else [], self._layout.homes
        for is_home, group in itertools.groupby(
            enumerate(bits), lambda each: homes.get(each[1]) == (signal, each[0])
        ):
            indices = [] if is_home else [index for index, _ in group]
            for run in runs([bits[index] for index in indices]):
                start = indices[run.offset]
                inlined = run.node not in self._layout.kept and run.node.inputs
                if inlined and not isinstance(run.node, Signal):
                    target = [(signal, start + n) for n in range(len(run.bits))]
                    text = f"assign {self._text(target)} = {self._text(run.bits)};"
                    yield self._at(self._driving(signal, start, run.node), text)
                    continue
                for low, high, name in self._parts(signal, start, start + len(run.bits)):
                    text = f"assign {name} = {self._text(bits[low:high])};"
                    yield self._at(self._driving(signal, low, None), text)

    def _memory(self, memory: Signal) -> Iterator[str]:
        start = _start(memory)
        for low, high, name in self._parts(memory, 0, memory.width):
            if ONE in start[low:high]:
                yield self._at(memory.place, f"initial {name} = {self._text(start[low:high])};")
        writes = [write for write in self._graph.writes if write.word and write.word[0] is memory]
        edge = _edge(writes[0], self._text(writes[0].inputs[0]))
        yield self._at(self._locate(memory, "", writes[0]), f"always @({edge}) begin")
        for node in writes:
            enable, address, data = map(self._text, node.inputs[1:])
            text = f"if ({enable}) {_word(node, address, len(node.inputs[3]))} <= {data};"
            yield self._at(self._locate(memory, "", node), text)
        yield "end\n"

    def _pins(self, instance: Instance, side: Mapping[str, Bits]) -> Iterator[tuple[str, Bits]]:
        for port, bits in side.items():
            for name, offset, width in self._callees[instance.cell].ports[port.lower()]:
                yield name, bits[offset : offset + width]

    def _instance(self, instance: Instance) -> str:
        pins = [(name, self._text(bits)) for name, bits in self._pins(instance, instance.inputs)]
        for name, bits in self._pins(instance, instance.outputs):
            used = any(node in self._layout.kept for node, _ in bits)
            pins.append((name, self._text(bits) if used else ""))
        connections = ", ".join(f".{escaped(name)}({text})" for name, text in pins)
        return f"{self._callees[instance.cell].text} {escaped(instance.path)}({connections});"


def _directive(place: Place) -> str:
    return f'`line {place.line} "{place.file}" 0\n' if place.line else ""


def _start(signal: Signal) -> Bits:
    shapes = (leaf.shape for leaf in signal.shape.leaves())
    return signal.initial or [bit for s in shapes for bit in literal(s.leftmost, s.width)]


def _constant(bits: Bits) -> str:
    return f"{len(bits)}'h{number(bits):x}"


def _edge(node: Node, clock: str) -> str:
    return f"{'posedge' if node.rising else 'negedge'} {clock}"


def _word(port: Node, address: str, width: int) -> str:
    assert port.word is not None
    memory, offset = port.word
    whole = memory.shape.element and memory.shape.element.width == width
    part = "" if whole else f"[{offset + width - 1}:{offset}]"
    return f"{escaped(memory.path)}[$signed({address})]{part}"


def _packed(shape: Shape) -> str:
    dimensions = ""
    while shape.bounds:
        dimensions += f"[{shape.bounds[0]}:{shape.bounds[1]}]"
        shape = shape.element or Shape(1, is_bit=True)
    if shape.fields:
        members = (
            f"{_packed(inner)} {escaped(name)};" for name, inner in shape.fields if inner.width
        )
        return f"struct packed {{ {' '.join(members)} }} {dimensions}"
    return f"logic {dimensions}" + (f"[{shape.width - 1}:0]" if shape.width > 1 else "")
