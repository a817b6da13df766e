"""From Verilog to gates: Yosys reads it, and a confined Python lowers Yosys's cells."""

import gzip
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from leakline.cause.circuit import CIRCUIT
from leakline.errors import InputError
from leakline.netlist.convert import Order
from leakline.netlist.gates import GATES, PLACES, Delays, Gates, Kind, Weights
from leakline.netlist.library_file import LIBERTY, unpack
from leakline.netlist.operators import LOWERING
from leakline.sim.wiring import Port
from leakline.stages import confined, yosys
from leakline.stages.base import Stage, Workspace, check_size
from leakline.stages.sources import Design, as_user_paths
from leakline.store import Tree
from leakline.tools import runner, toolchain

__all__ = ["MODELS", "Convert", "Elaborate", "ModelCells"]

MODELS = "cells.v"

_CELLS = "cells.json.gz"
_LARGEST_PLACES = 128 << 20
_RESISTIVE = re.compile(r"^[^/\n]{0,200}?\b(tri0|tri1|trireg|supply0|supply1)\b", re.M)
_HEADLINES = {
    "rtl": "Yosys cannot make gates of {}",
    "mapped": "Yosys cannot map {} to the cell library",
    "file": "Yosys cannot read the netlist of {}",
}


@dataclass(frozen=True)
class ModelCells(Stage[Tree]):
    """The result holds :data:`MODELS`, a Verilog module for each cell that has a function."""

    liberty: Tree | None

    output = Tree
    tools = ("yosys", "liberty")
    code = ("netlist/stages.py", "netlist/library_file.py")

    def run(self, space: Workspace) -> Tree:
        toolchain.ensure(*self.tools)
        unpack(self.liberty, space.store, space.folder / LIBERTY)
        read = f"read_liberty -ignore_redef -ignore_miss_func -ignore_miss_data_latch {LIBERTY}"
        script = f"{read} ; opt_expr ; opt_dff ; opt_clean ; write_verilog -noattr {MODELS}"
        command: list[str | Path] = [toolchain.program("yosys"), "-q", "-p", script]
        finished = runner.run(command, cwd=space.folder, env=toolchain.environment())
        if finished.status != 0:
            raise yosys.explain(finished, "Yosys cannot read the cell library")
        check_size([space.folder / MODELS], "cell models")
        return space.store.add_files({MODELS: space.folder / MODELS})


@dataclass(frozen=True)
class Elaborate(Stage[Tree]):
    """The result holds one flat module, in Yosys's JSON."""

    design: Design
    kind: Kind
    liberty: Tree | None
    """None stands for Nangate 45."""

    output = Tree
    tools = ("yosys", "liberty")
    code = (
        *("netlist/stages.py", "netlist/*.tcl", "netlist/library_file.py"),
        *("stages/yosys.py", "stages/models.py"),
    )

    def run(self, space: Workspace) -> Tree:
        toolchain.ensure(*self.tools)
        work = yosys.lay_out(self.design, space)
        unpack(self.liberty, space.store, work / LIBERTY)
        shutil.copy(LOWERING, work)
        script = Path(__file__).with_name("elaborate.tcl")
        finished = yosys.run(script, self.design, space, self.kind, "slang", models=lambda _: True)
        if finished.status != 0 and "multiple asynchronous loads" in finished.log:
            older = yosys.run(script, self.design, space, self.kind, "verilog")
            finished = older if older.status == 0 else finished
        failed = finished.status != 0 or re.search(r"^ERROR: ", finished.log, re.M)
        if failed and "ERROR: Abort in" in finished.log:
            self._refuse_resistive_nets(space)
        if failed or not (work / _CELLS).is_file():
            raise yosys.explain(finished, _HEADLINES[self.kind].format(self.design.top))
        check_size([work / _CELLS], "netlist")
        with gzip.open(work / _CELLS) as cells:
            if not cells.read(1):  # That is what Yosys makes of 2 GiB or more.
                raise InputError(f"the netlist of {self.design.top} is too large to simulate.")
        return space.store.add_files({_CELLS: work / _CELLS})

    def _refuse_resistive_nets(self, space: Workspace) -> None:
        """Yosys gives up on these without saying where."""
        root = space.store.path(self.design.sources.tree)
        for name in self.design.sources.hdl:
            text = (root / name).read_text(errors="replace")
            if found := _RESISTIVE.search(text):
                line = text.count("\n", 0, found.start()) + 1
                raise InputError(
                    f"the netlist engine cannot simulate {self.design.top}: "
                    f"there is a {found[1]} net at {as_user_paths(name)}:{line}."
                )


@dataclass(frozen=True)
class Convert(Stage[Gates]):
    source: Elaborate
    cells: Tree
    """What ``source`` made."""
    names: Tree | None
    """What ``MapSources`` made of the same design, unless that is a netlist."""
    ports: tuple[Port, ...]
    """Those of the Verilator model, whose programs the netlist engine runs."""
    weights: Weights | None
    """None for ``load`` if there are library cells."""
    delays: Delays
    srams: tuple[str, ...] = ()

    output = Gates
    tools = ("liberty",)
    code = (
        *(f"netlist/{name}.py" for name in ("stages", "convert", "library_file", "gates", "srams")),
        confined.CODE,
        *(f"netlist/{name}.py" for name in ("logic", "operators", "cells", "liberty", "signals")),
        *("cause/circuit.py", "cause/intervals.py", "cause/source_map.py", "stages/sources.py"),
        *("patterns.py", "sim/port_types.py"),
    )

    def run(self, space: Workspace) -> Gates:
        folder = space.folder
        unpack(self.source.liberty, space.store, folder / LIBERTY)
        order = Order(
            cells=space.store.path(self.cells) / _CELLS,
            circuit=space.store.path(self.names) / CIRCUIT if self.names else None,
            liberty=folder / LIBERTY,
            top=self.source.design.top,
            kind=self.source.kind,
            ports=self.ports,
            weights=self.weights,
            delays=self.delays,
            srams=self.srams,
        )
        plain = TypeAdapter(Order).dump_python(order, mode="json")
        trees = self.cells, self.names
        reply = confined.call("leakline.netlist.convert:convert", space, trees, order=plain)
        check_size([folder / GATES], "netlist")
        check_size([folder / PLACES], "signals' names", _LARGEST_PLACES)
        return Gates(
            tree=space.store.add_files({name: folder / name for name in (GATES, PLACES)}),
            gates=reply["gates"],
            storage=reply["storage"],
            notes=tuple(reply["notes"]),
            kind=self.source.kind,
            weights=reply["weights"],
            delays=self.delays,
        )
