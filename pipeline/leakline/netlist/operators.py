"""Lowers Yosys's own cells to gates, one for each bit of each operator."""

import functools
import operator
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from leakline.netlist.logic import (
    AND,
    FLOATING,
    HIGH,
    LOW,
    MUX,
    NOT,
    OR,
    SAME,
    XNOR,
    XOR,
    Logic,
    Role,
    Storage,
    column,
)

__all__ = ["AND", "LOWERING", "MUX", "OR", "Cell", "Operators", "nets"]

LOWERING = Path(__file__).with_name("lowering.tcl")
"""Scripts source a copy of it, as the sandbox shows them no other file of the package."""

Cell = dict[str, Any]
"""As Yosys's JSON has it."""

_CONSTANTS = {"0": LOW, "1": HIGH, "x": LOW, "z": FLOATING}
_BITWISE = {"and": AND, "or": OR, "xor": XOR, "xnor": XNOR}
_PRIMITIVES = {
    **dict.fromkeys(("and", "reduce_and", "buf", "not"), operator.and_),
    **dict.fromkeys(("or", "reduce_or"), operator.or_),
    **dict.fromkeys(("xor", "reduce_xor", "xnor", "reduce_xnor"), operator.xor),
}
_WIDEST_PRIMITIVE = 12
_INVERTED = "_yinv"
"""Ends the name of the first of the two cells that ``read_slang`` makes of a nand or a nor."""
_STORAGE = ("dff", "dffe", "adff", "aldff", "dffsr", "dlatch")


def nets(bits: Sequence[int | str]) -> list[int]:
    return [_CONSTANTS[bit] if isinstance(bit, str) else bit for bit in bits]


class Operators:
    def __init__(self, logic: Logic, cells: dict[str, Cell]) -> None:
        self._logic, self._cells = logic, cells
        self._cell: Cell = {}
        self._source = ""

    def lower(self, name: str) -> bool:
        """Whether the cell is of a type that can be simulated."""
        cell = self._cell = self._cells[name]
        self._source = cell["attributes"].get("src", "")
        kind = cell["type"].strip("$_").lower()
        if kind in _STORAGE:
            self._store()
            return True
        outputs = self._primitive(name, kind) if self._is_primitive(kind) else None
        if outputs is None and (outputs := self._outputs(name, kind)) is None:
            return False
        targets = self._port("Y")
        # That is how `read_slang` drives a variable which nothing assigns.
        given = cell["connections"]["A"] if kind == "buf" else []
        unassigned = {bit for bit, value in enumerate(given) if value in ("x", "z")}
        pairs = zip(targets, outputs + [LOW] * len(targets), strict=False)
        for bit, (target, net) in enumerate(pairs):
            if bit not in unassigned:
                self._logic.copy(target, net)
        return True

    def _is_primitive(self, kind: str) -> bool:
        """An instance of a Verilog gate has a position, where an operator has a range."""
        position = self._source.rpartition(":")[2]
        return kind in _PRIMITIVES and position != "" and "-" not in position

    def _primitive(self, name: str, kind: str) -> list[int] | None:
        inputs = self._port("A") + self._port("B")
        if len(inputs) > _WIDEST_PRIMITIVE or len(self._port("Y")) != 1:
            return None
        columns = (column(n, len(inputs)) for n in range(len(inputs)))
        table = functools.reduce(_PRIMITIVES[kind], columns)
        if kind == "not" and name + _INVERTED in self._cells:
            return [self._logic.gate(SAME, inputs, self._source, Role.HELPER)]
        if kind.endswith(("not", "xnor")) or name.endswith(_INVERTED):
            table ^= (1 << (1 << len(inputs))) - 1
        return [self._logic.gate(table, inputs, self._source, Role.CELL)]

    def _outputs(self, name: str, kind: str) -> list[int] | None:
        a, width = self._port("A"), len(self._port("Y"))
        match kind:
            case "buf" | "pos":
                return self._port("A", width)
            case "not":
                return [self._gate(NOT, net) for net in self._port("A", width)]
            case "and" | "or" | "xor" | "xnor":
                pairs = zip(self._port("A", width), self._port("B", width), strict=True)
                return [self._gate(_BITWISE[kind], *pair) for pair in pairs]
            case "reduce_and" | "reduce_or" | "reduce_xor":
                return [self._reduce(_BITWISE[kind.removeprefix("reduce_")], a)]
            case "reduce_bool":
                return [self._reduce(OR, a)]
            case "reduce_xnor":
                return [self._gate(NOT, self._reduce(XOR, a))]
            case "logic_not":
                return [self._equal(a, [LOW] * len(a))]
            case "logic_and" | "logic_or":
                sides = self._reduce(OR, a), self._reduce(OR, self._port("B"))
                return [self._gate(_BITWISE[kind.removeprefix("logic_")], *sides)]
            case "eq" | "eqx" | "ne" | "nex":
                same = self._compare(exactly=kind.endswith("x"))
                return [same if kind.startswith("eq") else self._gate(NOT, same)]
            case "mux" | "pmux":
                return self._choose(of_process=name.startswith("$procmux$"))
            case "bwmux":
                triples = zip(a, self._port("B"), self._port("S"), strict=True)
                return [self._gate(MUX, *triple) for triple in triples]
            case "bmux":
                for select in reversed(self._port("S")):
                    low, high = a[: len(a) // 2], a[len(a) // 2 :]
                    a = [self._gate(MUX, *pair, select) for pair in zip(low, high, strict=True)]
                return a
        return None

    def _compare(self, exactly: bool) -> int:
        a, b = (self._cell["connections"][port] for port in "AB")
        if exactly and {"x", "z"} & {*a, *b}:
            return LOW
        width = max(len(a), len(b))
        return self._equal(self._port("A", width), self._port("B", width))

    def _equal(self, a: list[int], b: list[int]) -> int:
        """A comparison with a constant is a tree of ANDs, some of whose inputs are inverted."""
        terms = [
            (max(pair), min(pair) == LOW) if min(pair) <= HIGH else (self._gate(XNOR, *pair), False)
            for pair in zip(a, b, strict=True)
        ]
        terms = [term for term in terms if term not in ((LOW, True), (HIGH, False))]
        if len(terms) % 2:
            terms.append((HIGH, False))
        firsts = [
            self._gate(AND >> first_low >> 2 * second_low, first, second)
            for (first, first_low), (second, second_low) in zip(
                terms[::2], terms[1::2], strict=True
            )
        ]
        return self._reduce(AND, firsts)

    def _choose(self, of_process: bool) -> list[int]:
        """In a process, x stands for a branch whose value nothing uses."""
        defaults, arms = (self._cell["connections"][port] for port in "AB")
        selects, outputs = self._port("S"), []
        any_of = functools.cache(functools.partial(self._reduce, OR))
        for position, default in enumerate(defaults):
            unused = (default, "x") if of_process else (default,)
            pairs = zip(arms[position :: len(defaults)], selects, strict=True)
            used = [nets(pair) for pair in pairs if pair[0] not in unused]
            [otherwise], always = nets([default]), of_process and default == "x"
            if len(used) == 1:
                outputs.append(used[0][0] if always else self._gate(MUX, otherwise, *used[0]))
                continue
            chosen = self._reduce(OR, [self._gate(AND, *pair) for pair in used])
            if otherwise != LOW:
                chosen = self._gate(MUX, otherwise, chosen, any_of(tuple(s for _, s in used)))
            outputs.append(chosen)
        return outputs

    def _store(self) -> None:
        ports = self._cell["connections"]
        outputs, data = self._port("Q"), self._port("D")
        clock, enable, reset, load = map(self._level, ("CLK", "EN", "ARST", "ALOAD"))
        for bit, output in enumerate(outputs):
            inputs = [data[bit], clock, LOW, LOW]
            if "CLK" not in ports:
                inputs = [LOW, LOW, enable, data[bit]]
            elif "EN" in ports:
                inputs[0] = self._helper(MUX, output, data[bit], enable)
            elif "ARST" in ports:
                inputs[2:] = reset, _CONSTANTS[self._cell["parameters"]["ARST_VALUE"][-1 - bit]]
            elif "ALOAD" in ports:
                inputs[2:] = load, *nets([ports["AD"][bit]])
            elif "SET" in ports:
                set_, clear = self._level("SET", bit), self._level("CLR", bit)
                inputs[2:] = self._helper(OR, set_, clear), self._helper(NOT, clear)
            self._logic.store(Storage(output, inputs, self._source))

    def _level(self, port: str, bit: int = 0) -> int:
        """A net that is high while the port is active."""
        if port not in self._cell["connections"]:
            return LOW
        [net] = nets([self._cell["connections"][port][bit]])
        return net if self._flag(f"{port}_POLARITY") else self._helper(NOT, net)

    def _port(self, name: str, width: int | None = None) -> list[int]:
        found = nets(self._cell["connections"].get(name, ()))
        if width is None or width == len(found):
            return found
        fill = found[-1] if found and self._flag(f"{name}_SIGNED") else LOW
        return (found + [fill] * width)[:width]

    def _flag(self, parameter: str) -> bool:
        return "1" in self._cell["parameters"].get(parameter, "")

    def _reduce(self, table: int, inputs: Sequence[int]) -> int:
        """A balanced tree, in the order of the bits."""
        if len(inputs) < 2:
            return inputs[0] if inputs else HIGH if table == AND else LOW
        half = (len(inputs) + 1) // 2
        return self._gate(table, *(self._reduce(table, h) for h in (inputs[:half], inputs[half:])))

    def _gate(self, table: int, *inputs: int) -> int:
        return self._logic.operator(table, inputs, self._source)

    def _helper(self, table: int, *inputs: int) -> int:
        return self._logic.gate(table, inputs, self._source, Role.HELPER)
