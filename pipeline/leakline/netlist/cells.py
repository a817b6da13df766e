"""Lowers the cells of a library to gates and storage, with the loads on their inputs."""

import functools

from leakline.netlist.liberty import Group, Library, evaluate, variables
from leakline.netlist.logic import FLOATING, Delay, Logic, Role, Storage, column
from leakline.netlist.operators import Cell, nets

__all__ = ["MOST_PINS", "LibraryCells"]

MOST_PINS = 12
_STATE = "leakline.state"


class LibraryCells:
    def __init__(self, logic: Logic, library: Library) -> None:
        self._logic, self._library = logic, library
        self._delays: dict[int, Delay | None] = {}
        self.loads: list[tuple[int, float]] = []
        """The net at each input pin, and the pin's femtofarads."""

    def lower(self, instance: str, cell: Cell) -> None:
        """Raises ValueError with the reason if it cannot be simulated."""
        described, source = self._library.cells[cell["type"]], cell["attributes"].get("src", "")
        pins = {name: pin for pin in described.all("pin") for name in pin.names}
        if any(described.all("bus", "bundle", "ff_bank", "latch_bank")):
            raise ValueError("it has pins of several bits")
        wired = {
            name: nets(bits)[0]
            for name, bits in cell["connections"].items()
            if bits and bits[0] != "x"
        }
        inputs, outputs = {}, {}
        for name, pin in pins.items():
            direction = pin.attributes.get("direction")
            if direction == "inout" or "three_state" in pin.attributes:
                raise ValueError("it is tri-state")
            if direction == "input":
                inputs[name] = wired.get(name, FLOATING)
                if inputs[name] == FLOATING:
                    inputs[name] = self._logic.net()
                    self._logic.undriven[inputs[name]] = f"the pin {name} of {instance}"
                self.loads.append((inputs[name], self._library.capacitance(pin)))
            elif direction == "output" and name in wired:
                outputs[name] = pin.attributes.get("function", "")
        state = next(described.all("ff", "latch"), None)
        if state is None and "clock_gating_integrated_cell" in described.attributes:
            state, function = _clock_gate(described, pins)
            outputs = dict.fromkeys(outputs, function)
        if not all(outputs.values()):
            raise ValueError("the library gives it no function")

        complement = ""
        if state is not None:
            held, complement, *_ = *state.names, "", ""
            direct = next((name for name, function in outputs.items() if function == held), "")
            inputs[held] = wired[direct] if direct else self._logic.net()
            controls = [
                self._gate(function, inputs, (held, complement), source, Role.HELPER)
                for function in _controls(state)
            ]
            role, delay = (Role.CELL, self._delay(pins[direct])) if direct else (Role.HELPER, None)
            self._logic.store(Storage(inputs[held], controls, source, role, delay))
            outputs.pop(direct, None)
        for name, function in outputs.items():
            pair = (held, complement) if state else ("", "")
            net = self._gate(function, inputs, pair, source, Role.CELL, self._delay(pins[name]))
            self._logic.copy(wired[name], net)

    def _gate(
        self,
        function: str,
        inputs: dict[str, int],
        state: tuple[str, str],
        source: str,
        role: Role,
        delay: Delay | None = None,
    ) -> int:
        table, names = _table(function, *state)
        if unknown := [name for name in names if name not in inputs]:
            raise ValueError(f"its function reads {unknown[0]}, which is not an input")
        return self._logic.gate(table, [inputs[name] for name in names], source, role, delay)

    def _delay(self, pin: Group) -> Delay | None:
        if id(pin) not in self._delays:
            self._delays[id(pin)] = self._library.delay(pin)
        return self._delays[id(pin)]


@functools.cache
def _table(function: str, state: str, complement: str) -> tuple[int, list[str]]:
    names = list(dict.fromkeys(state if n == complement else n for n in variables(function)))
    if len(names) > MOST_PINS:
        raise ValueError(f"it has over {MOST_PINS} inputs")
    columns = {name: column(n, len(names)) for n, name in enumerate(names)}
    if state in columns:
        columns[complement] = ~columns[state]
    return evaluate(function, columns) % (1 << (1 << len(names))), names


def _controls(state: Group) -> tuple[str, str, str, str]:
    """The functions for a storage's data, clock, load and value."""
    given = state.attributes
    if "clocked_on_also" in given or "enable_also" in given:
        raise ValueError("it has two clocks")
    data, clock, clear, preset, enable = (
        f"({given.get(key, 0)})"
        for key in ("next_state", "clocked_on", "clear", "preset", "enable")
    )
    passed = f"({given.get('data_in', int('preset' in given))})"
    value = f"!{clear} & ({preset} | {passed})"
    if given.get("clear_preset_var1") == "H":
        value = f"{preset} | {value}"
    return data, clock, f"{clear} | {preset} | {enable}", value


def _clock_gate(cell: Group, pins: dict[str, Group]) -> tuple[Group, str]:
    """The latch of an integrated clock gate that has only a state table, and its output."""

    def pin(role: str) -> str:
        marked = (
            n for n, p in pins.items() if p.attributes.get(f"clock_gate_{role}_pin") == "true"
        )
        return next(marked, "0")

    style, clock = cell.attributes["clock_gating_integrated_cell"], pin("clock")
    if not style.startswith("latch_posedge") or "0" in (clock, pin("enable")):
        raise ValueError(f"it is a clock gate of the kind {style[:40]}")
    before, after = ("0", pin("test")) if "postcontrol" in style else (pin("test"), "0")
    latch = {"enable": f"!{clock}", "data_in": f"{pin('enable')} | {before}"}
    return Group("latch", [_STATE], latch), f"{clock} & ({_STATE} | {after})"
