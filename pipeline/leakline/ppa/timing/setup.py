"""Writes what OpenSTA reads of a design. It runs confined."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from leakline.errors import InputError, suggest
from leakline.ppa import verilog
from leakline.ppa.netlist import Netlist
from leakline.ppa.timing.cells import Cells
from leakline.ppa.timing.dividers import add_roots
from leakline.ppa.timing.names import Names, plain

__all__ = ["GLOSSARY", "write"]

GLOSSARY = "glossary.json"


def write(
    netlist_file: str,
    cells_file: str,
    clocks: list[tuple[str, int | None, float]],
    resets: list[tuple[str, int | None]],
) -> None:
    """``clocks`` and ``resets`` are ports with their bits. A clock's period is over the first's."""
    netlist, cells = Netlist.read(Path(netlist_file)), Cells(Path(cells_file))
    cells.check(netlist.cells)
    clock_nets = {_input(netlist, port, bit): ratio for port, bit, ratio in clocks}
    reset_nets = [_input(netlist, port, bit) for port, bit in resets]
    dividers = add_roots(netlist, cells, clock_nets)
    names = Names(netlist, cells)
    Path(GLOSSARY).write_text(json.dumps(names.glossary()))
    ports = [port._replace(name=plain(port.name)) for port in netlist.ports]
    written = replace(netlist, top=plain(netlist.top), ports=ports)
    Path("netlist.v").write_text(verilog.text(written, [*names.cells], names.nets))

    called = {cell: name for name, cell in names.cells.items()}
    unbuffered = {
        net
        for cell in netlist.cells
        for pin, net in cell.inputs.items()
        if pin in cells.kinds[cell.type].clocks or pin in cells.kinds[cell.type].resets
    }
    ideal = {names.nets.get(net) for net in (*unbuffered, *clock_nets, *reset_nets)}
    ideal |= {pin for inner, pin in names.boxes.items() if inner in ideal}
    masters = {divider.masters for divider in dividers}
    facts: dict[str, Iterable[object]] = {
        "top": [written.top],
        "buffer": [cells.buffer],
        "wire_load": cells.wire_load,
        "clocks": (word for net, ratio in clock_nets.items() for word in (names.nets[net], ratio)),
        "resets": (names.nets[net] for net in reset_nets),
        "ideal": (port for port in names.ports if port in ideal),
        "boxes": (name for both in names.boxes.items() for name in both),
        "dividers": (
            word
            for it in dividers
            for word in (called[it.register], f"{called[it.root]}/{min(it.root.outputs)}")
        ),
        "one_chain": [int(len(clocks) == 1 and len(masters) == len(dividers))],
        "latches": [sum(cells.kinds[cell.type].storage == "latch" for cell in netlist.cells)],
    }
    Path("design.tcl").write_text("".join(f"{key} {{{_list(facts[key])}}}\n" for key in facts))


def _input(netlist: Netlist, name: str, bit: int | None) -> int:
    inputs = {port.name: port for port in netlist.ports if port.direction != "output"}
    if name not in inputs:
        raise InputError(f'{netlist.top} has no input "{name}".{suggest(name, inputs)}')
    port = inputs[name]
    return port.nets[0 if bit is None else bit - min(port.indices, default=0)]


def _list(words: Iterable[object]) -> str:
    return " ".join(re.sub(r'[\s{}"\\]', "_", str(word)) for word in words)
