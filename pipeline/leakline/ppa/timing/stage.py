"""The stages that time a netlist in one view, and find its critical path in the RTL."""

import re
from dataclasses import dataclass
from pathlib import Path

from leakline.cause.source_map import SourceMap
from leakline.errors import InputError, LeaklineError, ToolError
from leakline.netlist.library_file import LIBERTY, unpack
from leakline.ppa.netlist import NETLIST
from leakline.ppa.timing.answer import ANSWER, Answer
from leakline.ppa.timing.cells import CELLS
from leakline.ppa.timing.results import TimingResult
from leakline.ppa.views import CONSTRAINTS
from leakline.stages import confined
from leakline.stages.base import Stage, Workspace, check_size
from leakline.stages.sources import Sources
from leakline.store import Tree
from leakline.tools import runner, toolchain

__all__ = ["FindLines", "Lines", "ReadCells", "Time", "Timing"]

_SCRIPTS = ("objects.tcl", "constraints.tcl", "clocks.tcl", "search.tcl", "timing.tcl")
_LIBRARY_CODE = ("ppa/timing/cells.py", "ppa/cell_types.py", "netlist/lib*.py", confined.CODE)
_LARGEST_CONSTRAINTS = 16 << 20
_CREATES_CLOCK = re.compile(rb"^[^#\n]*\bcreate_clock\b", re.M)


@dataclass(frozen=True)
class ReadCells(Stage[Tree]):
    """The tree holds ``CELLS``. It is made once for a library, as reading one is slow."""

    liberty: Tree | None

    output = Tree
    tools = ("liberty",)
    code = _LIBRARY_CODE

    @property
    def common(self) -> bool:
        return self.liberty is None

    def run(self, space: Workspace) -> Tree:
        unpack(self.liberty, space.store, space.folder / LIBERTY)
        confined.call("leakline.ppa.timing.cells:describe", space, liberty=LIBERTY)
        check_size([space.folder / CELLS], "library cells")
        return space.store.add_files({CELLS: space.folder / CELLS})


@dataclass(frozen=True)
class Timing:
    result: TimingResult | None
    """None if no path joins an input or a register to an output or a register."""


@dataclass(frozen=True)
class Time(Stage[Timing]):
    """An ``InputError`` blames ``("liberty",)``, ``("constraints",)`` or a key of ``drive``."""

    netlist: Tree
    liberty: Tree | None
    cells: Tree
    """What :class:`ReadCells` made of that library."""
    constraints: Tree | None
    mhz: float
    mhz_is_given: bool
    """If not, constraints with another frequency are refused, where they would be scaled."""
    clocks: tuple[tuple[str, int | None, float], ...]
    """Ports, with their bits and their periods over the first's. A combinational block has none."""
    resets: tuple[tuple[str, int | None], ...]
    """Ports, with the bit of one that is a vector."""

    output = Timing
    tools = ("opensta", "liberty")
    code = (
        *("ppa/timing/*.py", "ppa/timing/*.tcl", "ppa/verilog.py", "ppa/netlist.py"),
        *("ppa/gates.py", "cause/circuit.py", *_LIBRARY_CODE),
    )

    def run(self, space: Workspace) -> Timing:
        toolchain.ensure(*self.tools)
        confined.call(
            "leakline.ppa.timing.setup:write",
            space,
            [self.netlist, self.cells],
            netlist_file=space.store.path(self.netlist) / NETLIST,
            cells_file=space.store.path(self.cells) / CELLS,
            clocks=self.clocks,
            resets=self.resets,
        )
        finished = self._analyse(space)
        if not (space.folder / ANSWER).is_file():
            raise finished.failure()
        answer = Answer(space.folder)
        answer.check_input(self.constraints is not None)
        if stopped := answer.stopped():
            raise self._explain(*stopped, finished)
        # OpenSTA exits with 0 after an error.
        if error := re.search(r"^Error.{0,300}", finished.check().log, re.M):
            raise ToolError(f"OpenSTA could not time the netlist: {error[0]}")
        return Timing(answer.result(self.mhz))

    def _analyse(self, space: Workspace) -> runner.Finished:
        # Everything is in the folder, as OpenSTA splits file names at spaces.
        unpack(self.liberty, space.store, space.folder / LIBERTY)
        scripts = (Path(__file__).with_name(name).read_text() for name in _SCRIPTS)
        (space.folder / "timing.tcl").write_text("\n".join(scripts))
        text = b""
        if self.constraints is not None:
            file = space.store.path(self.constraints) / CONSTRAINTS
            check_size([file], "constraints", _LARGEST_CONSTRAINTS)
            text = file.read_bytes().removeprefix(b"\xef\xbb\xbf")
            (space.folder / CONSTRAINTS).write_bytes(text)
        sta = toolchain.program("sta")
        return runner.run(
            [sta, "-no_init", "-no_splash", "-exit", "timing.tcl"],
            cwd=space.folder,
            env={
                **toolchain.environment(),
                "PERIOD_NS": repr(1000 / self.mhz),
                "PERIOD_IS_GIVEN": str(int(self.mhz_is_given)),
                "OWN_CLOCKS": str(int(bool(_CREATES_CLOCK.search(text)))),
            },
            # The user's own OpenSTA may have libraries beside it.
            reads=[sta.resolve(), sta.resolve().parents[1] / "lib"],
        )

    def _explain(self, phase: str, cause: str, finished: runner.Finished) -> LeaklineError:
        cause = cause or str(finished.failure())
        if phase == "library" and self.liberty:
            cause = re.sub(rf"^{re.escape(LIBERTY)},? ", "", cause)
            return InputError(f"has a cell library that OpenSTA cannot read: {cause}", ("liberty",))
        if phase in ("constraints", "analysis") and self.constraints:
            return InputError(f"{CONSTRAINTS}: {cause}", ("constraints",))
        return ToolError(f"OpenSTA could not time the netlist: {cause}")


@dataclass(frozen=True)
class Lines:
    found: tuple[tuple[str, str, int], ...]
    """A signal, its file and its line."""


@dataclass(frozen=True)
class FindLines(Stage[Lines]):
    """Apart from :class:`Time`, so that a comment in the RTL does not run OpenSTA again."""

    signals: tuple[str, ...]
    names: Tree
    sources: Sources

    output = Lines
    code = (
        *("ppa/timing/stage.py", "stages/sources.py"),
        *("cause/circuit.py", "cause/intervals.py", "cause/source_map.py"),
    )

    def run(self, space: Workspace) -> Lines:
        try:
            rtl = SourceMap.read(space.store, self.names, self.sources)
            places = [(signal, rtl.place(signal)) for signal in self.signals]
        except InputError:  # The figures stand, even if the design is too large to map.
            return Lines(())
        return Lines(tuple((signal, at.file, at.line) for signal, at in places if at))
