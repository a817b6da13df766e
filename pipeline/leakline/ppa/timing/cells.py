"""The few facts about a library's cells that timing needs before OpenSTA runs."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from leakline.errors import some
from leakline.netlist.liberty import Group, Library
from leakline.ppa.cell_types import CellType, CellTypes, library_fault
from leakline.ppa.netlist import Cell

__all__ = ["CELLS", "Cells", "Kind", "describe"]

CELLS = "cells.json"

_INVERTER = (1, 0b01)


class Kind(NamedTuple):
    inputs: list[str]
    outputs: list[str]
    storage: str | None
    clocks: list[str]
    resets: list[str]
    untimed: list[str]
    """Pins without a delay or a setup time, at which a path would end unseen."""
    opposites: list[str]
    """A flip-flop's true and inverted outputs, if it has both."""


class Cells:
    def __init__(self, file: Path) -> None:
        plain = json.loads(file.read_bytes())
        self.buffer: str = plain["buffer"]
        self.inverter: str | None = plain["inverter"]
        self.wire_load: list[str] = plain["wire_load"]
        """The default model, if there is one."""
        self.kinds = {name: Kind(*kind) for name, kind in plain["kinds"].items()}

    def check(self, cells: Iterable[Cell]) -> None:
        """That this library can time cells which another may have mapped."""
        used = sorted({(cell.type, pin) for cell in cells for pin in cell.inputs | cell.outputs})
        if missing := sorted({name for name, _ in used} - self.kinds.keys()):
            raise library_fault(f"lacks cells of the netlist: {some(missing)}")
        pins = [(f"{name}/{pin}", pin, self.kinds[name]) for name, pin in used]
        if missing := [both for both, pin, kind in pins if pin not in kind.inputs + kind.outputs]:
            raise library_fault(f"lacks pins of the netlist's cells: {some(missing)}")
        if untimed := [both for both, pin, kind in pins if pin in kind.untimed]:
            raise library_fault(f"has no timing for {some(untimed)}")


def describe(liberty: str) -> None:
    """Writes :data:`CELLS`. It runs confined."""
    types, library = CellTypes(Path(liberty)), Library(Path(liberty))
    kinds = {
        name: Kind(
            inputs=[*it.inputs],
            outputs=[*it.outputs],
            storage=it.storage,
            clocks=sorted(it.clocks),
            resets=sorted(it.resets),
            untimed=_untimed(it, library.cells[name]),
            opposites=_opposites(library.cells[name]),
        )
        for name, it in types.by_name.items()
    }
    inverters = (it for it in types.by_name.values() if it.function == _INVERTER)
    inverter = min(((it.area, len(it.name), it.name) for it in inverters), default=[None])[-1]
    model = library.group.attributes.get("default_wire_load")
    described = {
        "buffer": types.buffer.name,
        "inverter": inverter,
        "wire_load": [model]
        if any(model in g.names for g in library.group.all("wire_load"))
        else [],
        "kinds": kinds,
    }
    Path(CELLS).write_text(json.dumps(described))


def _opposites(cell: Group) -> list[str]:
    pins = {pin.attributes.get("function"): name for pin in cell.all("pin") for name in pin.names}
    found = [pins[state] for ff in cell.all("ff") for state in ff.names if state in pins]
    return found if len(found) == 2 else []


def _untimed(kind: CellType, cell: Group) -> list[str]:
    timed = set[str]()
    for pin in cell.all("pin"):
        for arc in pin.all("timing"):
            is_setup = arc.attributes.get("timing_type", "").startswith("setup_")
            if is_setup and any(arc.all("rise_constraint", "fall_constraint")):
                timed.update(pin.names)
            elif any(arc.all("cell_rise", "cell_fall")):
                timed.update(pin.names, arc.attributes.get("related_pin", "").split())
    pins = [*kind.inputs, *kind.outputs] if kind.inputs else []
    return [pin for pin in pins if pin not in timed and pin not in kind.resets]
