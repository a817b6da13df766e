"""From Yosys's JSON to the simulator's, refusing what cannot be simulated."""

import functools
import gzip
import json
from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from leakline.cause.circuit import Circuit
from leakline.errors import InputError, some
from leakline.netlist.cells import LibraryCells
from leakline.netlist.gates import GATES, PLACES, Delays, Kind, Weights
from leakline.netlist.liberty import PORT_FF, Library
from leakline.netlist.logic import FLOATING, HIGH, LOW, Gate, Logic, Role, Storage
from leakline.netlist.operators import Cell, Operators, nets
from leakline.netlist.signals import Names, Signal, position
from leakline.netlist.srams import lower_srams
from leakline.sim.port_types import PortType
from leakline.sim.wiring import Port

__all__ = ["Order", "convert"]

_WEIGHT_FF = 0.5
_DELAY_PS = 5
_PRIMITIVE_FF = 1
_LARGEST = 1 << 16
"""The simulator's limit for a weight or a delay."""


@dataclass(frozen=True)
class Order:
    cells: Path
    circuit: Path | None
    liberty: Path
    top: str
    kind: Kind
    ports: tuple[Port, ...]
    weights: Weights | None
    delays: Delays
    srams: tuple[str, ...] = ()


def convert(order: dict[str, Any]) -> dict[str, Any]:
    """Writes :data:`GATES` and :data:`PLACES`, and returns the other fields of ``Gates``."""
    return _Conversion(TypeAdapter(Order).validate_python(order)).write(Path.cwd())


class _Conversion:
    def __init__(self, order: Order) -> None:
        self._order = order
        modules = json.loads(gzip.decompress(order.cells.read_bytes()).decode(errors="replace"))
        self._module = module = modules["modules"][order.top]
        circuit = Circuit.decode(order.circuit.read_bytes()) if order.circuit else None
        self._names = Names(order.top, module, circuit)
        used = (bit for wire in module["netnames"].values() for bit in wire["bits"])
        self._logic = Logic(max((bit for bit in used if isinstance(bit, int)), default=HIGH) + 1)
        self._library: LibraryCells | None = None
        self._joined_ports: set[str] = set()
        self._ports = [(port, self._port(port)) for port in order.ports]
        self._check_no_other_ports()
        operators = Operators(self._logic, module["cells"])
        self._srams, lowered = lower_srams(self._logic, module["cells"], order.srams, order.top)
        for name, cell in module["cells"].items():
            if not cell["type"].startswith("$"):
                self._lower_instance(name, cell)
            elif name not in lowered and not operators.lower(name):
                raise self._unknown(name, cell)
        self._settle()
        self._left_out = self._idle_faults()
        self._feeds = self._observe()

    def _settle(self) -> None:
        """An undriven net is low, as in Verilator, provided that no output is computed from it."""
        logic = self._logic
        spare = set(self._names.spare())
        named = (net for net in self._names.holders if net not in spare)
        logic.undriven |= {net: "" for net in named if not logic.is_driven(net)}
        logic.settle()
        if found := logic.undriven_behind(net for _, bits in self._ports for net in bits):
            net, reader = found
            place = position(reader.source)
            if not (name := logic.undriven[net]):
                signal = self._names.origin(net)
                name, place = signal.path, self._place(signal) or place
            raise self._refusal(f"{name}{_at(place)} is undriven, and an output depends on it")
        logic.tie_undriven()

    def _port(self, port: Port) -> list[int]:
        top, found = self._order.top, self._joined(port.name, port.unpacked)
        if port.direction == "inout" or (found and found["direction"] == "inout"):
            place = self._names.place(Signal((top,), port.name, []))
            raise self._refusal(f'its port "{port.name}" is an inout{_at(place)}')
        if not port.width:
            return []
        expected = f'{port.direction} "{port.name}" of {_bits(port.width)}'
        if found is None:
            raise self._refusal(f"the netlist lacks the RTL's {expected}")
        if (found["direction"], len(found["bits"])) != (port.direction, port.width):
            actual = f"an {found['direction']} of {_bits(len(found['bits']))}"
            raise self._refusal(f"the RTL's {expected} is {actual} in the netlist")
        if port.direction == "input":
            self._logic.inputs.update(found["bits"])
        return [max(net, LOW) for net in nets(found["bits"])]

    def _joined(self, name: str, unpacked: PortType | None) -> dict[str, Any] | None:
        """The netlist's port. Other tools split an unpacked one, into ``key[0]`` and so on."""
        found: dict[str, Any] | None = self._module["ports"].get(name)
        if found or unpacked is None or unpacked.packed:
            self._joined_ports.add(name)
            return found
        bits: list[Any] = []
        directions = set()
        for path, inner in unpacked.parts():
            if (part := self._joined(name + path, inner)) is None:
                return None
            bits += part["bits"]
            directions.add(part["direction"])
        return {"direction": directions.pop(), "bits": bits} if len(directions) == 1 else None

    def _check_no_other_ports(self) -> None:
        for name, port in self._module["ports"].items():
            if name not in self._joined_ports and port["direction"] != "output":
                raise self._refusal(
                    f'the netlist has the {port["direction"]} "{name}", which the RTL lacks'
                )

    @functools.cached_property
    def _liberty(self) -> Library:
        try:
            return Library(self._order.liberty)
        except ValueError as error:
            message = f"has a cell library that cannot be read: {error}."
            raise InputError(message, ("liberty",)) from None

    def _lower_instance(self, name: str, cell: Cell) -> None:
        place = _at(position(cell["attributes"].get("src", "")))
        if cell["type"] not in self._liberty.cells:
            raise self._refusal(f"{name}{place} is an instance of the black box {cell['type']}")
        self._library = self._library or LibraryCells(self._logic, self._liberty)
        try:
            self._library.lower(name, cell)
        except (ValueError, RecursionError) as error:
            raise self._refusal(f"{name}{place} is a {cell['type']}, and {error}") from None

    def _unknown(self, name: str, cell: Cell) -> InputError:
        place = _at(position(cell["attributes"].get("src", "")))
        if memory := cell["parameters"].get("MEMID", "")[1:]:
            declared = self._module.get("memories", {}).get(memory, cell)
            place = _at(position(declared["attributes"].get("src", "")))
            return self._refusal(f"the memory {memory}{place} is written on several clocks")
        if "tbuf" in cell["type"].lower() or "tribuf" in cell["type"]:
            named = (net for net in nets(cell["connections"]["Y"]) if net in self._names.holders)
            driven = next((self._names.origin(net).path for net in named), "a net")
            return self._refusal(f"{driven}{place} has a tri-state driver")
        return self._refusal(f"it has no gates for Yosys's cell {cell['type']}{place}")

    def _idle_faults(self) -> set[int]:
        """The named nets that are unsettled through no other name.

        A loop's counter that two blocks share is one, and so is a temporary that a combinational
        block sets in one branch. They are faults only if something reads them.
        """
        logic, names = self._logic, self._names
        unsettled = {net: logic.root(net) for net in names.holders}
        unsettled = {net: root for net, root in unsettled.items() if not logic.is_settled(root)}
        roots = set(unsettled.values())
        for root in roots:
            pending, seen = [root], {root}
            while pending:
                driver = logic.drivers.get(pending.pop())
                for net in driver.inputs if driver else ():
                    if net == FLOATING or (net in roots and net != root):
                        raise self._fault(root)
                    if net not in seen and not logic.is_settled(net):
                        seen.add(net)
                        pending.append(net)
        return set(unsettled)

    def _observe(self) -> dict[int, Signal]:
        """Each net that is kept, with its first name or else that of the nearest that it feeds."""
        logic = self._logic
        for root in (logic.root(net) for _, bits in self._ports for net in bits):
            if not logic.is_settled(root):
                raise self._fault(root)
        firsts = self._names.first_names(logic)
        feeds = {net: signal for net, signal in firsts.items() if logic.is_settled(net)}
        pending = deque(feeds)
        while pending:
            driver = logic.drivers.get(fed := pending.popleft())
            for net in driver.inputs if driver else ():
                if not logic.is_settled(net):
                    raise self._fault(net if net != FLOATING else fed)
                if net > HIGH and net not in feeds:
                    feeds[net] = feeds[fed]
                    pending.append(net)
        return feeds

    def _fault(self, net: int) -> InputError:
        """Follows an unsettled net back to the cause."""
        logic, firsts = self._logic, self._names.first_names(self._logic)
        path: dict[int, None] = {}
        while net not in path and net in logic.drivers:
            path[net] = None
            net = next(each for each in logic.drivers[net].inputs if not logic.is_settled(each))
        passed = list(path)

        def named(among: Iterable[int]) -> list[str]:
            signals = dict.fromkeys(firsts[each] for each in among if each in firsts)
            return [f"{signal.path}{_at(self._place(signal))}" for signal in signals]

        if net in logic.contested:
            name = firsts[net].path if net in firsts else [*named(passed[::-1]), "a net"][0]
            sources = (self._source(r) if isinstance(r, int) else r for r in logic.contested[net])
            places = dict.fromkeys(filter(None, map(position, sources)))
            if not places and net in firsts:
                name = named([net])[0]
            return self._refusal(f"{name} has several drivers{' and'.join(map(_at, places))}")
        if net == FLOATING:
            name = [*named(passed[::-1]), "a net"][0]
            return self._refusal(f"{name} has a tri-state driver")
        loop = named(passed[passed.index(net) :][::-1]) or named(passed[::-1])
        return self._refusal(f"there is a combinational loop through {some(loop)}")

    def _refusal(self, why: str) -> InputError:
        return InputError(f"the netlist engine cannot simulate {self._order.top}: {why}.")

    def _place(self, signal: Signal) -> tuple[str, int] | None:
        signal.source = signal.source or next(filter(None, map(self._source, signal.nets)), "")
        return self._names.place(signal)

    def _source(self, net: int) -> str:
        driver = self._logic.drivers.get(self._logic.root(net))
        return driver.source if driver else ""

    def write(self, folder: Path) -> dict[str, Any]:
        logic, order = self._logic, self._order
        weights = order.weights or ("load" if self._library else "unit")
        from_library = weights == "load" or order.delays == "library"
        if from_library and self._library is None and order.kind == "file":
            setting = "weights: load" if weights == "load" else "delays: library"
            raise self._refusal(f"{setting} needs library cells, and the netlist has none")
        gates = [gate for gate in logic.order if gate.output in self._feeds]
        storage = [
            c for n, c in logic.drivers.items() if isinstance(c, Storage) and n in self._feeds
        ]
        cells: list[Gate | Storage] = [*storage, *gates]
        sources = [LOW, HIGH, *sorted(logic.inputs)]
        numbers = {net: n for n, net in enumerate([*sources, *(cell.output for cell in cells)])}
        loads = self._loads(gates)
        hidden = {LOW, HIGH, *(cell.output for cell in cells if cell.role == Role.HELPER)}

        def renumbered(bits: Iterable[int]) -> list[int]:
            return [numbers.get(logic.root(net), LOW) for net in bits]

        def weight(net: int) -> int:
            return (
                0 if net in hidden else 1 if weights == "unit" else _whole(loads[net] / _WEIGHT_FF)
            )

        def delay(cell: Gate | Storage) -> int:
            if cell.role == Role.HELPER and isinstance(cell, Gate):
                return 0
            if order.delays == "unit" or cell.delay is None:
                return 1
            return _whole(cell.delay(loads[cell.output]) / _DELAY_PS)

        ones = self._initially_high()
        signals = self._signals({gate.output for gate in gates} & hidden)
        netlist = {
            "weights": [*map(weight, numbers)],
            "ports": [
                {"name": port.name, "input": port.direction == "input", "nets": renumbered(bits)}
                for port, bits in self._ports
            ],
            "gates": [(numbers[g.output], g.table, renumbered(g.inputs), delay(g)) for g in gates],
            "storage": [
                (numbers[s.output], *renumbered(s.inputs), int(s.output in ones), delay(s))
                for s in storage
            ],
            "signals": [
                {"scope": s.scope, "name": s.name, "nets": renumbered(s.nets)} for s in signals
            ],
        }
        places = {signal.path: place for signal in signals if (place := self._place(signal))}
        for name, content in (GATES, netlist), (PLACES, places):
            (folder / name).write_text(json.dumps(content, separators=(",", ":")))
        counted = sum(gate.role != Role.HELPER for gate in gates)
        return {
            "gates": counted,
            "storage": len(storage),
            "weights": weights,
            "notes": self._notes(),
        }

    def _signals(self, helpers: set[int]) -> list[Signal]:
        logic, names = self._logic, self._names
        named = {logic.root(net) for net in names.holders}
        unnamed = {n: fed for n, fed in self._feeds.items() if n not in named and n not in helpers}
        signals = [
            signal
            for signal in names.signals
            if any(logic.root(net) in self._feeds for net in signal.nets)
            or (names.is_declared(signal) and self._left_out.isdisjoint(signal.nets))
        ]
        signals += names.helpers(unnamed, logic)
        return [*signals, *names.through_interfaces(signals)]

    def _loads(self, gates: list[Gate]) -> dict[int, float]:
        """In femtofarads."""
        loads = defaultdict[int, float](float)
        if self._library is not None:
            outputs = (n for port, bits in self._ports if port.direction == "output" for n in bits)
            plain = (g for g in gates if g.delay is None and g.role != Role.HELPER)
            pins = [(net, _PRIMITIVE_FF) for gate in plain for net in gate.inputs]
            for net, load in *self._library.loads, *pins, *((net, PORT_FF) for net in outputs):
                loads[self._logic.root(net)] += load
        return loads

    def _initially_high(self) -> set[int]:
        return {
            self._logic.root(bit)
            for wire in self._module["netnames"].values()
            for bit, value in zip(
                wire["bits"], wire["attributes"].get("init", "")[::-1], strict=False
            )
            if value == "1" and isinstance(bit, int)
        }

    def _notes(self) -> list[str]:
        notes = []
        if self._srams:
            notes.append(f"The gates inside these SRAMs are not observed: {some(self._srams, 12)}.")
        if self._left_out:
            paths = sorted({self._names.origin(net).path for net in self._left_out})
            notes.append(
                f"The netlist leaves out {some(paths)}, which nothing reads, for having several "
                "drivers or a combinational loop."
            )
        if self._order.kind == "rtl" and (missing := self._names.missing(self._logic)):
            notes.append(f"The netlist lacks {some(missing, 2)}, which synthesis leaves out.")
        return notes


def _whole(number: float) -> int:
    return max(1, round(min(_LARGEST, number)))


def _bits(count: int) -> str:
    return f"{count} bit{'s' * (count != 1)}"


def _at(place: tuple[str, int] | None) -> str:
    return f" at {place[0]}:{place[1]}" if place else ""
