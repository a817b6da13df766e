"""From the mapped netlist and its black boxes to the engine's gates. It runs confined."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from leakline.errors import InputError
from leakline.netlist.cells import MOST_PINS, LibraryCells
from leakline.netlist.gates import GATES
from leakline.netlist.liberty import Library
from leakline.netlist.logic import FLOATING, HIGH, LOW, NOT, Gate, Logic, Role, Storage
from leakline.netlist.operators import Operators, nets
from leakline.ppa.marks import Json
from leakline.ppa.netlist import Box, Cell, Netlist
from leakline.ppa.power.files import WATCHED

__all__ = ["lower"]


class _Pins(NamedTuple):
    inputs: list[str]
    outputs: list[str]
    stores: bool

    @property
    def watched(self) -> list[str]:
        return self.inputs + self.outputs if self.stores else self.inputs


def lower(netlist: str, liberty: str, boxes: str | None, ports: list[Json]) -> str | None:
    """Writes ``GATES`` and ``WATCHED``, or else says why the netlist cannot be simulated."""
    mapped = Netlist.read(Path(netlist))
    try:
        library = Library(Path(liberty), {cell.type for cell in mapped.cells})
        modules = json.loads(Path(boxes).read_text(errors="replace"))["modules"] if boxes else {}
        _Lowering(mapped, library, modules).write(ports)
    except (InputError, ValueError) as error:
        return str(error).rstrip(".")
    return None


class _Lowering:
    def __init__(self, netlist: Netlist, library: Library, modules: Json) -> None:
        self._netlist, self._library = netlist, library
        used = [
            *(port.nets for port in netlist.ports),
            *(box.inputs + box.outputs for box in netlist.boxes),
            *((*cell.inputs.values(), *cell.outputs.values()) for cell in netlist.cells),
        ]
        self._logic = Logic(max(max(each, default=HIGH) for each in [*used, [HIGH]]) + 1)
        self._cells = LibraryCells(self._logic, library)
        self._pins: dict[str, _Pins] = {}
        self._ones = set(netlist.ones)
        self._watched = [*map(self._lower_cell, netlist.cells)]
        for number, box in enumerate(netlist.boxes):
            if box.outputs:
                self._lower_box(box, modules[f"leakline_box{number}"])

    def _lower_cell(self, cell: Cell) -> list[int]:
        """The nets to watch. An output of storage switches even if nothing is connected to it."""
        if cell.type not in self._pins:
            self._pins[cell.type] = self._pins_of(cell.type)
        pins, wired = self._pins[cell.type], cell.inputs | cell.outputs
        wired |= {pin: self._logic.net() for pin in pins.outputs if pin not in wired}
        connections = {pin: [net] for pin, net in wired.items()}
        owner = self._netlist.modules[cell.module][0]
        try:
            self._cells.lower(
                owner, {"type": cell.type, "attributes": {}, "connections": connections}
            )
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{owner} has a {cell.type}, and {error}") from None
        return [wired.get(pin, LOW) for pin in pins.watched]

    def _pins_of(self, kind: str) -> _Pins:
        described = self._library.cells[kind]
        directions = {
            name: pin.attributes.get("direction")
            for pin in described.all("pin")
            for name in pin.names
        }
        inputs, outputs = (
            sorted(name for name in directions if directions[name] == wanted)
            for wanted in ("input", "output")
        )
        pins = _Pins(inputs, outputs, any(described.all("ff", "latch", "statetable")))
        if len(pins.watched) > MOST_PINS:
            raise ValueError(f"the cell {kind} has over {MOST_PINS} pins")
        return pins

    def _lower_box(self, box: Box, module: Json) -> None:
        logic = self._logic
        own = defaultdict[int, int](logic.net)

        def renumbered(bits: list[int | str]) -> list[int | str]:
            return [own[bit] if isinstance(bit, int) else bit for bit in bits]

        for cell in module["cells"].values():
            cell["connections"] = {pin: renumbered(b) for pin, b in cell["connections"].items()}
            cell["attributes"] = {}
        operators = Operators(logic, module["cells"])
        for name, cell in module["cells"].items():
            if not cell["type"].startswith("$"):
                raise ValueError(f"the module {cell['type']} of {box.path} has no body")
            if not operators.lower(name):
                raise ValueError(f"the black box {box.path} has {_unknown(cell)}")
        inputs, outputs = (
            nets(renumbered(module["ports"].get(side, {"bits": []})["bits"])) for side in "io"
        )
        for target, net in (
            *zip(inputs, box.inputs, strict=True),
            *zip(box.outputs, outputs, strict=True),
        ):
            logic.copy(target, net)
        loose = {bit for bit, net in own.items() if not logic.is_driven(net)}
        for name, wire in module["netnames"].items():
            if name.startswith("$memory"):  # Nothing drives the words past a memory's end.
                loose.difference_update(wire["bits"])
            initial = zip(wire["bits"], wire["attributes"].get("init", "")[::-1], strict=False)
            self._ones.update(own[bit] for bit, value in initial if value == "1" and bit in own)
        logic.undriven |= {own[bit]: box.path for bit in sorted(loose)}

    def write(self, bench: list[Json]) -> None:
        """``bench`` has the ports as the test bench numbers them."""
        logic, ports = self._logic, [*self._ports(bench)]
        logic.inputs.update(net for port in ports if port["input"] for net in port["nets"])
        logic.settle()
        self._refuse_stubs()
        logic.tie_undriven()
        needed = self._behind([*self._watched, *(port["nets"] for port in ports)])
        gates = [gate for gate in logic.order if gate.output in needed]
        storage = [c for n, c in logic.drivers.items() if isinstance(c, Storage) and n in needed]
        outputs = [each.output for each in storage] + [gate.output for gate in gates]
        numbers = {net: n for n, net in enumerate([LOW, HIGH, *sorted(logic.inputs), *outputs])}

        def renumbered(bits: Iterable[int]) -> list[int]:
            return [numbers.get(logic.root(net), LOW) for net in bits]

        ones = self._initially_high(storage)
        engine = {
            "weights": [0] * len(numbers),
            "ports": [port | {"nets": renumbered(port["nets"])} for port in ports],
            "gates": [(numbers[g.output], g.table, renumbered(g.inputs), 1) for g in gates],
            "storage": [
                (numbers[s.output], *renumbered(s.inputs), int(s.output in ones), 1)
                for s in storage
            ],
            "signals": [
                {"scope": scope, "name": name, "nets": renumbered(bits)}
                for scope, name, bits in self._signals()
            ],
        }
        watched = {"pins": self._pins, "nets": [*map(renumbered, self._watched)]}
        for name, content in (GATES, engine), (WATCHED, watched):
            Path(name).write_text(json.dumps(content, separators=(",", ":")))

    def _ports(self, bench: list[Json]) -> Iterator[Json]:
        found = {port.name: port for port in self._netlist.ports}
        for port in bench:
            name, width = port["name"], port["width"]
            if port["direction"] == "inout" or (name in found and found[name].direction == "inout"):
                raise ValueError(f'the port "{name}" is an inout')
            bits = found[name].nets if width and name in found else []
            if len(bits) != width:
                raise ValueError(f'synthesis gives the port "{name}" {len(bits)} bits, not {width}')
            yield {"name": name, "input": port["direction"] == "input", "nets": bits}

    def _refuse_stubs(self) -> None:
        logic = self._logic
        outputs = [logic.root(net) for box in self._netlist.boxes for net in box.outputs]
        behind = logic.undriven_behind(outputs) or ()
        for net in *outputs, *behind[:1]:
            if net in logic.undriven:
                box = logic.undriven[net]
                raise ValueError(f"the black box {box} has no body, or a part of it has none")

    def _behind(self, ends: list[list[int]]) -> set[int]:
        """Synthesis has refused what never settles everywhere but in black boxes."""
        logic = self._logic
        pending = [logic.root(net) for each in ends for net in each]
        seen = set(pending)
        while pending:
            if (net := pending.pop()) == FLOATING or not logic.is_settled(net):
                raise ValueError(
                    "a combinational loop, a tri-state net or one with several drivers goes "
                    "through a black box"
                )
            if net in logic.drivers:
                found = {*logic.drivers[net].inputs} - seen
                seen |= found
                pending += found
        return seen

    def _initially_high(self, storage: list[Storage]) -> set[int]:
        """A cell may hold the inverse of the RTL's bit, or have only an inverted output."""
        drivers = self._logic.drivers

        def inverts(cell: Gate | Storage | None) -> bool:
            return isinstance(cell, Gate) and len(cell.inputs) == 1 and cell.table == NOT

        data = ((each.output, drivers.get(each.inputs[0])) for each in storage)
        ones = {net for net, cell in data if cell and cell.role == Role.HELPER and inverts(cell)}
        for net in map(self._logic.root, sorted(self._ones)):
            high = True
            while isinstance(gate := drivers.get(net), Gate) and len(gate.inputs) == 1:
                net, high = gate.inputs[0], high != inverts(gate)
            (ones.add if high else ones.discard)(net)
        return ones

    def _signals(self) -> Iterator[tuple[list[str], str, list[int]]]:
        """Storage has its name for messages. The engine keeps a module's nets together."""
        netlist, driven = self._netlist, defaultdict[int, list[int]](list)
        for cell in netlist.cells:
            driven[cell.module] += cell.outputs.values()
            for net in cell.outputs.values() if self._pins[cell.type].stores else ():
                if net in netlist.names:
                    yield [], netlist.names[net], [net]
        for module, bits in driven.items():
            yield [netlist.modules[module][0]], "*", bits


def _unknown(cell: Json) -> str:
    if cell["parameters"].get("MEMID"):
        return "a memory that is written on several clocks, or on none"
    if "tbuf" in cell["type"].lower() or "tribuf" in cell["type"]:
        return "a tri-state driver"
    return f"Yosys's cell {cell['type']}, for which the engine has no gates"
