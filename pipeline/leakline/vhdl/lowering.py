"""From a module of GHDL's netlist to a :class:`Graph` with every signal of the VHDL."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from leakline.vhdl import indexing
from leakline.vhdl.dump import Cell, Module, Name, Net
from leakline.vhdl.graph import (
    ONE,
    STORAGE,
    UNKNOWN,
    ZERO,
    Bits,
    Graph,
    Instance,
    Node,
    Signal,
    literal,
    refusal,
)
from leakline.vhdl.hierarchy import Scope
from leakline.vhdl.indexing import Index
from leakline.vhdl.operators import OPERATORS
from leakline.vhdl.shapes import Shape

__all__ = ["lower"]

_T = TypeVar("_T")

_NAMES = ("$signal", "$isignal")
_PORTS = ("$output", "$ioutput", "$inout", "$iinout")
_COPIES = (*_NAMES, "$output", "$ioutput", "$port", "$nop", "$enable")
_CHOICES = {
    **dict.fromkeys(("$mux2", "$mux4", "$pmux"), slice(1, None)),
    **dict.fromkeys(("$dff", "$idff", "$adff", "$iadff"), slice(1, 2)),
    "$dlatch": slice(1),
}
"""The inputs that each of these gates passes on."""
_FEWEST_WORDS, _MOST_WRITES = 16, 64
_REFUSED = {
    "$mdff": "a register has two clocks, or both edges of one.",
    "$midff": "a register has two clocks, or both edges of one.",
    "$mem_multiport": "a memory is written by two processes.",
    "$resolver": "a signal has several drivers. Replace the tri-state bus by a multiplexer.",
    "$posedge": "a clock's edge is used as a value.",
    "$negedge": "a clock's edge is used as a value.",
}

_Write = tuple[list[tuple[Net | None, bool]], Cell]
"""The levels that it needs, and the insertion."""


def lower(
    module: Module, scope: Scope, modules: Mapping[Cell, Module], is_signal: Callable[[Cell], bool]
) -> Graph:
    """``modules`` has what each instance is of. ``is_signal`` tells of what ``scope`` lacks."""
    return _Lowering(module, scope, modules).graph(is_signal)


class _Lowering:
    def __init__(self, module: Module, scope: Scope, modules: Mapping[Cell, Module]) -> None:
        self._module, self._scope, self._modules = module, scope, modules
        self._drivers = {net: cell for cell in module.cells for net in cell.outputs}
        self._bits: dict[Net, Bits] = {}
        self._graph = Graph()
        self._pending: list[tuple[Node, list[Net | None]]] = []
        self._memories: dict[Net | None, Signal] = {}
        self._paths = {path for name, _ in module.inputs + module.outputs for path in name[:1]}
        self._made: set[Node] = set()

    def graph(self, is_signal: Callable[[Cell], bool]) -> Graph:
        outside, *cells = self._module.cells
        drivers = self._add_ports(outside)
        variables, written = [], []
        for cell in cells:
            if cell.kind in _NAMES and isinstance(cell.name[-1], str):
                scope = self._scope.follow(cell.name)[1]
                if not ((scope and cell.name[-1].lower() in scope.signals) or is_signal(cell)):
                    variables.append(cell)
                elif writes := self._writes(cell, signal := self._declare(cell, "signal")):
                    signal.kind, self._memories[cell.outputs[0]] = "memory", signal
                    written.append((signal, cell, writes))
                else:
                    drivers.append((signal, cell.inputs[:1]))
            elif cell in self._modules:
                for net in cell.outputs:
                    self._bits[net] = Node("pin", net.width, place=cell.place).bits
        for signal, nets in drivers:
            self._drive(signal, nets)
        for each in written:
            self._add_writes(*each)
        self._graph.instances = [self._instance(cell) for cell in cells if cell in self._modules]
        while self._pending:
            node, nets = self._pending.pop()
            if isinstance(node, Signal):
                self._drive(node, nets)
            else:
                node.inputs = [self._get(net) for net in nets]
        for cell in variables:
            self._name_values(cell)
        return self._graph

    def _add_ports(self, outside: Cell) -> list[tuple[Signal, list[Net | None]]]:
        module, drivers = self._module, []
        for name, inputs in _grouped(module.inputs, outside.outputs).items():
            port = self._port("input", name, sum(net.width for net in inputs))
            bits = iter(port.bits)
            self._bits |= {net: [next(bits) for _ in range(net.width)] for net in inputs}
        widths = _grouped(module.outputs, (width for _, width in module.outputs))
        for name, nets in _grouped(module.outputs, outside.inputs).items():
            port = self._port("output", name, sum(widths[name]))
            gate = next((self._drivers[net] for net in nets if net and net.width), outside)
            while gate.kind == "$extract":
                gate = self._driver(gate.inputs[0])
            if gate.kind in _PORTS and gate.outputs[0].width == port.width:
                port.place, nets = gate.place or port.place, gate.inputs[:1]
                port.initial = self._get(gate.inputs[1]) if len(gate.inputs) > 1 else []
                self._bits |= dict.fromkeys(gate.outputs, port.bits)
                if gate.kind.endswith("inout"):
                    self._check_inout(port, gate)
            drivers.append((port, nets))
        return drivers

    def _check_inout(self, port: Signal, gate: Cell) -> None:
        """GHDL's netlist carries nothing in through one, so it must be an output at heart."""
        pending, seen = [gate.inputs[0]], set()
        while pending:
            cell = self._drivers.get(net) if (net := pending.pop()) else None
            floats = cell is not None and any(bit == UNKNOWN for bit in _constant(cell) or ())
            if net is None or floats or (cell and cell.kind == "$tri"):
                what = f'the inout port "{port.path}" is not always driven from inside.'
                raise refusal(port.place, f"{what} Split it into an input and an output.")
            if cell and cell not in seen and cell.kind.startswith("$"):
                seen.add(cell)
                data = cell.inputs[:1] if cell.kind in _COPIES + _PORTS else cell.inputs
                pending += data[1:2] if "dff" in cell.kind else data

    def _port(self, kind: str, name: str, width: int) -> Signal:
        shape = _checked(self._scope.signals.get(name.lower()), width)
        place = self._module.cells[0].place
        self._graph.ports.append(Signal(kind, width, place=place, path=name.lower(), shape=shape))
        return self._graph.ports[-1]

    def _declare(self, cell: Cell, kind: str = "variable", suffix: str = "") -> Signal:
        (path, scope), [net] = self._scope.follow(cell.name, kind == "variable"), cell.outputs
        path += suffix
        shape = scope.signals.get(str(cell.name[-1]).lower()) if scope else None
        taken = {str(each).lower() for each in self._paths} if shape is None else ()
        while path in taken or (shape is None and path in self._scope.signals):
            path += "_"  # Processes without labels may have variables of one name.
        self._paths.add(path)
        shape = _checked(shape, net.width)
        signal = Signal(kind, net.width, place=cell.place, path=path, shape=shape)
        signal.initial = self._get(cell.inputs[1]) if len(cell.inputs) > 1 else []
        self._bits[net] = signal.bits
        self._graph.signals.append(signal)
        return signal

    def _drive(self, signal: Signal, nets: list[Net | None]) -> None:
        """What nothing drives keeps its initial value."""
        driver = self._drivers.get(nets[0]) if len(nets) == 1 and nets[0] else None
        if nets == [None] or (signal.initial and driver and driver.kind == "$const_Z"):
            signal.inputs = [signal.initial or [UNKNOWN] * signal.width]
        else:
            signal.inputs = [[bit for net in nets for bit in self._get(net)]]

    def _name_values(self, cell: Cell) -> None:
        """A variable that holds no state names the last value on each way through its process."""
        if cell.outputs[0] in self._bits:
            return
        computed = (
            bits
            for bits in self._last_values(cell.inputs[0], {})
            if any(node.kind not in STORAGE for node, _ in bits if node in self._made)
        )
        for number, bits in enumerate(computed, 1):
            self._declare(cell, suffix=f"_{number}" * (number > 1)).inputs = [bits]

    def _last_values(self, net: Net | None, found: dict[Net, list[Bits]]) -> list[Bits]:
        """What the circuit has of a net's choices, behind the gates that only a variable needs."""
        if net is None or not net.width:
            return []
        if net not in found:
            found[net] = []  # A register may feed itself.
            found[net] = [self._bits[net]] if net in self._bits else self._behind(net, found)
        return found[net]

    def _behind(self, net: Net, found: dict[Net, list[Bits]]) -> list[Bits]:
        cell = self._drivers[net]
        if cell.kind == "$extract":
            start = sum(cell.parameters)
            wholes = self._last_values(cell.inputs[0], found)
            values = [bits[start : start + net.width] for bits in wholes]
        elif cell.kind.startswith("$concat"):
            nets = [each for each in reversed(cell.inputs) if each]
            rows = itertools.zip_longest(*(self._last_values(each, found) for each in nets))
            fills = [_constant(self._drivers[each]) or [ZERO] * each.width for each in nets]
            values = [
                [bit for bits, fill in zip(row, fills, strict=True) for bit in bits or fill]
                for row in rows
            ]
        else:
            choices = cell.inputs[_CHOICES.get(cell.kind, slice(0))]
            values = [bits for each in choices for bits in self._last_values(each, found)]
        return [*map(list, dict.fromkeys(map(tuple, values)))]

    def _instance(self, cell: Cell) -> Instance:
        module = self._modules[cell]
        sides = _grouped(module.inputs, cell.inputs), _grouped(module.outputs, cell.outputs)
        inputs, outputs = (
            {name: [bit for net in nets for bit in self._get(net)] for name, nets in side.items()}
            for side in sides
        )
        return Instance(self._scope.follow(cell.name)[0], cell, inputs, outputs)

    def _writes(self, cell: Cell, signal: Signal) -> list[_Write] | None:
        """Those of an array that is written only word by word, on one clock."""
        word = signal.shape.element.width if signal.shape.element else 0
        register = self._drivers.get(cell.inputs[0]) if cell.inputs[0] else None
        if not register or register.kind not in ("$dff", "$idff"):
            return None
        steps = iter(range(_MOST_WRITES * 4))

        def follow(net: Net | None, levels: list[tuple[Net | None, bool]]) -> list[_Write] | None:
            if net == cell.outputs[0]:
                return []
            gate = self._driver(net)
            if next(steps, None) is None:
                return None
            if gate.kind == "$mux2":
                low, high = (
                    follow(gate.inputs[1 + n], [*levels, (gate.inputs[0], bool(n))]) for n in (0, 1)
                )
                return None if low is None or high is None else low + high
            if gate.kind.startswith("$dyn_insert") and self._is_word(gate, 2, word):
                earlier, enables = follow(gate.inputs[0], levels), gate.inputs[3:]
                own = [*levels, *((enable, True) for enable in enables)]
                return None if earlier is None else [*earlier, (own, gate)]
            return None

        is_large = word and signal.width >= word * _FEWEST_WORDS
        return follow(register.inputs[1], []) if is_large else None

    def _is_word(self, gate: Cell, index: int, word: int) -> bool:
        data = gate.inputs[1] if index == 2 else gate.outputs[0]
        inside = data is not None and gate.parameters[0] + data.width <= word
        address = self._driver(gate.inputs[index])
        return inside and address.kind == "$memidx" and address.parameters[0] == word

    def _add_writes(self, memory: Signal, cell: Cell, writes: list[_Write]) -> None:
        rising, clock = self._edge(self._driver(cell.inputs[0]))
        for levels, gate in writes:
            enable = [ONE]
            for net, high in levels:
                level = self._get(net) if high else Node("not", 1, [self._get(net)]).bits
                enable = indexing.both(enable, level, gate.place)
            address = self._address(memory, gate.inputs[2])
            inputs = [self._get(clock), enable, address, self._get(gate.inputs[1])]
            word = memory, gate.parameters[0]
            self._graph.writes.append(Node("write", 0, inputs, gate.place, [], rising, word))

    def _address(self, memory: Signal, net: Net | None) -> Bits:
        """The index as the array was declared, in 32 bits."""
        [index], shape = self._indices(net), memory.shape
        word = shape.element.width if shape.element else 1
        if all(shape.index(start // word) == value for value, start in index.offsets.items()):
            return _extended(index.bits, 32, ZERO)
        position = _extended(self._get(self._driver(net).inputs[0]), 32, ZERO)
        kind = "add" if shape.index(1) > shape.index(0) else "sub"
        return Node(kind, 32, [literal(shape.index(0), 32), position], memory.place).bits

    def _indices(self, net: Net | None) -> list[Index]:
        cell = self._driver(net)
        if cell.kind == "$addidx":
            return [index for each in cell.inputs for index in self._indices(each)]
        bits, gate = self._get(cell.inputs[0]), self._driver(cell.inputs[0])
        if gate.kind == "$sub":
            bits[0][0].inputs = [self._get(each) for each in gate.inputs]
        return [Index.of(bits, *cell.parameters)]

    def _edge(self, register: Cell) -> tuple[bool, Net | None]:
        edge = self._driver(register.inputs[0])
        return edge.kind != "$negedge", edge.inputs[0]

    def _driver(self, net: Net | None) -> Cell:
        return self._drivers[net] if net else Cell((), "$const_X", None)

    def _get(self, net: Net | None) -> Bits:
        if net is None or not net.width:
            return []
        if net not in self._bits:
            cell = self._drivers[net]
            bits = _constant(cell) or self._wiring(cell) or self._gate(cell)
            if len(bits) != net.width:
                raise refusal(cell.place, f"GHDL's gate {cell.kind} has the wrong width.")
            self._bits[net] = bits
        return self._bits[net]

    def _wiring(self, cell: Cell) -> Bits | None:
        kind, width = cell.kind, cell.outputs[0].width
        if kind in _NAMES and isinstance(cell.name[-1], str):
            self._pending.append((variable := self._declare(cell), cell.inputs[:1]))
            return variable.bits
        if kind in _COPIES:
            given = [net for net in cell.inputs if net]
            return self._get(given[0]) if given else [UNKNOWN] * width
        if kind.startswith("$concat"):
            return [bit for net in reversed(cell.inputs) for bit in self._get(net)]
        if kind in ("$extract", "$utrunc", "$strunc"):
            start = sum(cell.parameters)
            return self._get(cell.inputs[0])[start : start + width]
        if kind in ("$uextend", "$sextend"):
            bits = self._get(cell.inputs[0])
            return _extended(bits, width, bits[-1] if bits and kind == "$sextend" else ZERO)
        return None

    def _gate(self, cell: Cell) -> Bits:
        kind, width, nets, place = cell.kind[1:], cell.outputs[0].width, cell.inputs, cell.place
        if kind.startswith("dyn_"):
            return self._dynamic(cell)
        if kind in ("eq", "ne") and any(map(self._has_metavalue, nets)):
            return [ZERO if kind == "eq" else ONE]
        if kind in ("rol", "ror"):
            bits, amount = self._get(nets[0]), self._get(nets[1])
            for stage, bit in enumerate(amount):
                cut = (1 << stage) * (1 if kind == "ror" else -1) % width
                bits = indexing.select([bit], {0: bits, 1: bits[cut:] + bits[:cut]}, place)
            return bits
        if kind == "mux4":
            choices = dict(enumerate(map(self._get, nets[1:])))
            return indexing.select(self._get(nets[0]), choices, place)
        node = Node(kind, width, place=place)
        if kind in ("idff", "iadff"):
            node.kind, node.initial, nets = kind[1:], self._get(nets[-1]), nets[:-1]
        if node.kind in ("dff", "adff"):
            node.rising, clock = self._edge(cell)
            nets = [clock, *nets[1:]]
        elif kind not in (*OPERATORS, "dlatch", "pmux"):
            raise refusal(place, _REFUSED.get(cell.kind, f"it needs GHDL's gate {cell.kind}."))
        self._pending.append((node, nets))
        self._made.add(node)
        return node.bits

    def _has_metavalue(self, net: Net | None) -> bool:
        """No signal of hardware equals ``'X'``, ``'U'``, ``'Z'`` or ``'-'``."""
        return UNKNOWN in (_constant(self._driver(net)) or ()) if net else False

    def _dynamic(self, cell: Cell) -> Bits:
        nets, [offset], width = cell.inputs, cell.parameters, cell.outputs[0].width
        if cell.kind == "$dyn_extract":
            memory = self._memories.get(nets[0])
            word = memory.shape.element.width if memory and memory.shape.element else 0
            if memory and self._is_word(cell, 1, word):
                address = self._address(memory, nets[1])
                return Node("read", width, [address], cell.place, word=(memory, offset)).bits
            indices = self._indices(nets[1])
            return indexing.extract(self._get(nets[0]), indices, offset, width, cell.place)
        vector, data, indices = self._get(nets[0]), self._get(nets[1]), self._indices(nets[2])
        enable = self._get(nets[3]) if len(nets) > 3 else [ONE]
        return indexing.insert(vector, data, indices, offset, enable, cell.place)


def _grouped(ports: list[tuple[Name, int]], items: Iterable[_T]) -> dict[str, list[_T]]:
    """By port of the VHDL, as GHDL gives each field of a record a port."""
    groups = defaultdict[str, list[_T]](list)
    for (name, _), item in zip(ports, items, strict=True):
        groups[str(name[0])].append(item)
    return groups


def _checked(shape: Shape | None, width: int) -> Shape:
    return shape if shape and shape.width == width else Shape(width)


def _extended(bits: Bits, width: int, fill: tuple[Node, int]) -> Bits:
    return bits + [fill] * (width - len(bits))


def _constant(cell: Cell) -> Bits | None:
    kind = cell.kind.removeprefix("$const_")
    if kind == cell.kind or not cell.outputs:
        return None
    width, words = cell.outputs[0].width, cell.parameters
    if kind in ("X", "Z"):
        return [UNKNOWN] * width
    if kind == "SB32":
        return literal(words[0] - (words[0] >> 31 << 32), width)
    values, unknowns = (words[::2], words[1::2]) if kind in ("UL32", "log") else (words, [])
    bits = _extended([bit for word in values for bit in literal(word, 32)], width, ZERO)[:width]
    for index, flag in enumerate(bit for word in unknowns for bit in literal(word, 32)):
        if flag == ONE and index < width:
            bits[index] = UNKNOWN
    return bits
