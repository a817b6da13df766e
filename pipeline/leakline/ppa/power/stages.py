"""Gates are made once and simulated once. Their activity is priced once for each library."""

import json
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

from leakline.errors import InputError, Key
from leakline.netlist.gates import GATES
from leakline.netlist.library_file import LIBERTY, unpack
from leakline.netlist.operators import LOWERING
from leakline.netlist.session import GateSimulator
from leakline.ppa.marks import BOXES
from leakline.ppa.netlist import NETLIST
from leakline.ppa.power.files import ACTIVITY, WATCHED
from leakline.sim.stimulus import Stimulus
from leakline.sim.wiring import Port
from leakline.stages import confined, yosys
from leakline.stages.base import Stage, Workspace, check_size
from leakline.stages.check import SIMULATION_CODE
from leakline.store import Tree
from leakline.tools import runner, toolchain

__all__ = ["Activity", "Count", "Lower", "Lowered", "Price", "Prices"]

_LOWERED_BOXES = "lowered.json"
_LARGEST_WATCHED = 64 << 20


@dataclass(frozen=True)
class Lowered:
    tree: Tree | None
    """Holds ``GATES`` and ``WATCHED``."""
    why_not: str | None = None


@dataclass(frozen=True)
class Lower(Stage[Lowered]):
    netlist: Tree
    liberty: Tree | None
    """That of synthesis."""
    boxes: Tree | None
    ports: tuple[Port, ...]
    """Those of the Verilator model, whose programs the netlist engine runs."""

    output = Lowered
    tools = ("yosys", "liberty")
    code = (
        *(f"ppa/power/{name}" for name in ("stages.py", "lowering.py", "files.py", "boxes.tcl")),
        *(f"netlist/{name}.py" for name in ("logic", "operators", "cells", "lib*", "gates")),
        *("netlist/lowering.tcl", "ppa/netlist.py", confined.CODE),
    )

    def run(self, space: Workspace) -> Lowered:
        toolchain.ensure(*self.tools)
        folder = space.folder
        unpack(self.liberty, space.store, folder / LIBERTY)
        if self.boxes:
            _lower_boxes(self.boxes, space)
        why_not = confined.call(
            "leakline.ppa.power.lowering:lower",
            space,
            [self.netlist],
            netlist=space.store.path(self.netlist) / NETLIST,
            liberty=LIBERTY,
            boxes=_LOWERED_BOXES if self.boxes else None,
            ports=[asdict(port) for port in self.ports],
        )
        if why_not:
            return Lowered(None, why_not[:1000])
        try:
            check_size([folder / GATES], "netlist")
            check_size([folder / WATCHED], "pins", _LARGEST_WATCHED)
        except InputError as error:
            return Lowered(None, str(error))
        return Lowered(space.store.add_files({name: folder / name for name in (GATES, WATCHED)}))


def _lower_boxes(boxes: Tree, space: Workspace) -> None:
    script, tree = Path(__file__).with_name("boxes.tcl"), space.store.path(boxes)
    (space.folder / BOXES).symlink_to(tree / BOXES)
    shutil.copy(LOWERING, space.folder)
    finished = runner.run(
        [toolchain.program("yosys"), "-q", "-c", script],
        cwd=space.folder,
        env=toolchain.environment(),
        reads=[script, tree],
    )
    if finished.status != 0 or not (space.folder / _LOWERED_BOXES).is_file():
        raise yosys.explain(finished, "Yosys cannot make gates of the black boxes")


@dataclass(frozen=True)
class Activity:
    tree: Tree
    """Holds ``ACTIVITY``."""
    traces: int
    cycles: int
    """In the windows of all traces."""
    counted: int
    """Those of them that the rows are of."""


@dataclass(frozen=True)
class Count(Stage[Activity]):
    simulator: GateSimulator
    """Its gates are what ``Lower`` made."""
    stimulus: Stimulus
    batches: int
    one_in: int
    """Of so many cycles, one is counted."""

    output = Activity
    code = ("ppa/power/stages.py", *SIMULATION_CODE)

    def run(self, space: Workspace) -> Activity:
        cells = json.loads((space.store.path(self.simulator.gates) / WATCHED).read_bytes())["nets"]
        generator = self.stimulus.generator(self.simulator.program)
        with self.simulator.start(space.store) as session:
            engine = session.engine
            rows, cycles, counted = engine.activity(generator, self.batches, cells, self.one_in)
        traces = self.batches * engine.ACTIVITY_BATCH
        return Activity(space.store.add_files({ACTIVITY: rows}), traces, cycles, counted)


@dataclass(frozen=True)
class Prices:
    figures: tuple[tuple[float, float, float], ...]
    """For each module: internal and switching fJ in all counted cycles, and static nW."""


@dataclass(frozen=True)
class Price(Stage[Prices]):
    """It knows no frequency, so the views of one corner share it."""

    netlist: Tree
    lowered: Tree
    activity: Tree
    liberty: Tree | None
    liberty_at: tuple[Key, ...]
    modules: tuple[str, ...]

    output = Prices
    tools = ("liberty",)
    code = (
        *("ppa/power/*.py", "ppa/netlist.py", "ppa/gates.py"),
        *("netlist/lib*.py", "netlist/logic.py", confined.CODE),
    )

    def run(self, space: Workspace) -> Prices:
        toolchain.ensure(*self.tools)
        unpack(self.liberty, space.store, space.folder / LIBERTY, self.liberty_at)
        reply = confined.call(
            "leakline.ppa.power.pricing_main:main",
            space,
            [self.netlist, self.lowered, self.activity],
            netlist=space.store.path(self.netlist) / NETLIST,
            watched=space.store.path(self.lowered) / WATCHED,
            activity=space.store.path(self.activity) / ACTIVITY,
            liberty=LIBERTY,
            modules=self.modules,
        )
        if "unfit" in reply:
            raise InputError(
                f"has a cell library that {reply['unfit']}.\n"
                "Power cannot be computed from it. ppa.skip_power leaves power out.",
                self.liberty_at,
            )
        return Prices(tuple(map(tuple, reply["figures"])))
