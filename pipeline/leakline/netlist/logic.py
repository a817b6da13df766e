"""Gates and storage between numbered nets, and the propagation of constants through them."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum

from leakline.errors import InputError

__all__ = [
    "AND",
    "AND_NOT",
    "FLOATING",
    "HIGH",
    "LOW",
    "MUX",
    "NOT",
    "OR",
    "SAME",
    "XNOR",
    "XOR",
    "Delay",
    "Gate",
    "Logic",
    "Role",
    "Storage",
    "column",
]

LOW, HIGH, FLOATING = 0, 1, -1
MOST_NETS = 1 << 22
"""The simulator's limit, which holds here before constants are propagated."""

_MOST_INPUTS = 6
SAME, NOT = 0b10, 0b01
AND, AND_NOT, OR, XOR, XNOR = 0b1000, 0b0010, 0b1110, 0b0110, 0b1001
MUX = 0b11001010
"""Truth tables, whose first input is a row's lowest bit. A multiplexer's last input selects."""

Delay = Callable[[float], float]
"""Picoseconds at a load in femtofarads."""


class Role(Enum):
    OPERATOR = 1
    """No gate is left of one that only copies a net."""
    CELL = 2
    """Is a gate even as a buffer."""
    HELPER = 3
    """Inside a cell, with neither weight nor delay."""


@dataclass(slots=True)
class Gate:
    output: int
    table: int
    inputs: Sequence[int]
    source: str
    """Yosys's ``src`` attribute."""
    role: Role
    delay: Delay | None = None


@dataclass(slots=True)
class Storage:
    output: int
    inputs: Sequence[int]
    """Data, clock, load and value, as ``gates/netlist.rs`` has them."""
    source: str
    role: Role = Role.CELL
    delay: Delay | None = None


class Logic:
    """Is built in any order, and then settled."""

    def __init__(self, first_free: int) -> None:
        self.drivers: dict[int, Gate | Storage] = {}
        self.copies: dict[int, int] = {}
        """From a net to the one that it repeats."""
        self.inputs: set[int] = set()
        self.contested: dict[int, list[int | str]] = {}
        """Nets with several drivers, each a net or a storage's source. They never settle."""
        self.undriven: dict[int, str] = {}
        """Nets whose level is unknown until :meth:`tie_undriven`. A cell's pin has its name."""
        self.order: list[Gate] = []
        """Once settled, each gate after those that it reads."""
        self._free = first_free
        self._roots: dict[int, int] = {}
        self._settled = {LOW, HIGH}

    def net(self) -> int:
        self._free += 1
        if self._free > MOST_NETS:
            raise InputError(f"the netlist is too large, with over {MOST_NETS:,} nets.")
        return self._free - 1

    def gate(
        self, table: int, inputs: Sequence[int], source: str, role: Role, delay: Delay | None = None
    ) -> int:
        """The output of a new gate. A wide one is made of several."""
        if len(inputs) > _MOST_INPUTS:
            high, low = divmod(table, 1 << (1 << len(inputs) - 1))
            halves = [self.gate(half, inputs[:-1], source, Role.HELPER) for half in (low, high)]
            table, inputs = MUX, [*halves, inputs[-1]]
        output = self.net()
        self.drivers[output] = Gate(output, table, inputs, source, role, delay)
        return output

    def operator(self, table: int, inputs: Sequence[int], source: str) -> int:
        """As :meth:`gate`, but one that is plainly a constant or a wire takes no net."""
        if 0 <= min(inputs) <= HIGH or (min(inputs) > HIGH and len(set(inputs)) < len(inputs)):
            table, inputs = _simplified(table, [*inputs])
            if not inputs:
                return table
            if table == SAME and len(inputs) == 1:
                return inputs[0]
        return self.gate(table, inputs, source, Role.OPERATOR)

    def store(self, storage: Storage) -> None:
        if self._claim(storage.output, storage.source):
            self.drivers[storage.output] = storage

    def copy(self, target: int, net: int) -> None:
        if self._claim(target, net):
            self.copies[target] = LOW if net == FLOATING else net

    def is_driven(self, net: int) -> bool:
        return net in self.copies or self._is_source(net)

    def settle(self) -> None:
        """Nets in or after a loop, a tri-state or a contested net are left unsettled."""
        settled, waiting = self._settled, defaultdict[int, list[Gate]](list)
        settled |= (self.inputs - self.contested.keys()) | self.undriven.keys()
        settled |= {net for net, cell in self.drivers.items() if isinstance(cell, Storage)}
        pending = [cell for cell in self.drivers.values() if isinstance(cell, Gate)][::-1]
        seen: set[int] = set()
        while pending:
            gate = pending.pop()
            if (output := gate.output) in settled:
                continue
            gate.table, gate.inputs = _simplified(gate.table, [*map(self.root, gate.inputs)])
            if missing := [net for net in gate.inputs if net not in settled]:
                for net in missing if output not in seen else ():
                    waiting[net].append(gate)
                seen.add(output)
                continue
            settled.add(output)
            if not gate.inputs:
                self._replace(output, gate.table)
            elif gate.table == SAME and len(gate.inputs) == 1 and gate.role != Role.CELL:
                self._replace(output, gate.inputs[0])
            else:
                self.order.append(gate)
            pending += waiting.pop(output, ())
        for cell in self.drivers.values():
            if isinstance(cell, Storage):
                cell.inputs = [*map(self.root, cell.inputs)]

    def undriven_behind(self, outputs: Iterable[int]) -> tuple[int, Gate | Storage] | None:
        """Once settled, an undriven net on which these depend, and the cell that reads it."""
        pending = [*map(self.root, outputs)] if self.undriven else []
        seen = set(pending)
        while pending:
            if cell := self.drivers.get(pending.pop()):
                for net in cell.inputs:
                    if net in self.undriven:
                        return net, cell
                    if net not in seen:
                        seen.add(net)
                        pending.append(net)
        return None

    def tie_undriven(self) -> None:
        """Makes them low, and settles again."""
        undriven, self.undriven = self.undriven.keys(), {}
        if not all(undriven.isdisjoint(cell.inputs) for cell in self.drivers.values()):
            self.order, self._settled = [], {LOW, HIGH}
            self.settle()

    def is_settled(self, root: int) -> bool:
        return root in self._settled

    def root(self, net: int) -> int:
        """The net that this one repeats in the end. One that nothing drives is low."""
        if net in self.copies:
            passed: dict[int, None] = {}
            while net in self.copies and net not in passed:
                passed[net] = None
                net = self._roots.get(net) or self.copies[net]
            net = LOW if net in passed else net
            for each in passed:
                self._roots[each] = net
        return net if self._is_source(net) or net in self.undriven else LOW

    def _is_source(self, net: int) -> bool:
        return net <= HIGH or net in self.drivers or net in self.inputs or net in self.contested

    def _replace(self, output: int, net: int) -> None:
        del self.drivers[output]
        self.copies[output] = net

    def _claim(self, net: int, driver: int | str) -> bool:
        if net in self.drivers or net in self.copies or net in self.inputs:
            other = self.drivers.pop(net, None)
            rival = other.source if other else self.copies.pop(net, LOW)
            self.contested.setdefault(net, [rival])
        if net in self.contested:
            self.contested[net].append(driver)
        return net > HIGH and net not in self.contested


def column(position: int, inputs: int) -> int:
    """The table of a gate that repeats one of its inputs."""
    return sum(1 << row for row in range(1 << inputs) if row >> position & 1)


def _simplified(table: int, inputs: list[int]) -> tuple[int, Sequence[int]]:
    """Without inputs that are constant, repeated or of no effect."""
    pattern = tuple(net if 0 <= net <= HIGH else 2 + inputs.index(net) for net in inputs)
    table, kept = _cofactor(table, pattern)
    return table, inputs if len(kept) == len(inputs) else [inputs[position] for position in kept]


@functools.cache
def _cofactor(table: int, pattern: tuple[int, ...]) -> tuple[int, list[int]]:
    """``pattern`` has each input's constant, or 2 more than the first position of its net."""

    def restricted(kept: list[int]) -> list[int]:
        def row(values: int) -> int:
            known = {1: 1} | {2 + position: values >> n & 1 for n, position in enumerate(kept)}
            return _number(known.get(each, 0) for each in pattern)

        return [table >> row(values) & 1 for values in range(1 << len(kept))]

    free = sorted({each - 2 for each in pattern if each > HIGH})
    rows = restricted(free)
    kept = [
        position
        for n, position in enumerate(free)
        if any(bit != rows[row ^ 1 << n] for row, bit in enumerate(rows))
    ]
    return _number(restricted(kept)), kept


def _number(bits: Iterable[int]) -> int:
    return sum(bit << position for position, bit in enumerate(bits))
