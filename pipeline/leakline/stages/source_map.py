"""Where each signal is driven and what feeds it, from the design as Verilator elaborates it."""

import sys
from dataclasses import dataclass
from pathlib import Path

from leakline.cause.circuit import CIRCUIT
from leakline.errors import ToolError
from leakline.stages.base import Stage, Workspace, check_size
from leakline.stages.sources import Design
from leakline.stages.verilate import META, TREE, write_tree
from leakline.store import Tree
from leakline.tools import confinement, runner

__all__ = ["MapSources"]

_CIRCUIT = ".leakline-circuit"
_MAIN = Path(__file__).parents[1] / "cause" / "flatten_main.py"


@dataclass(frozen=True)
class MapSources(Stage[Tree]):
    """``cause.source_map.SourceMap`` reads the result."""

    design: Design

    output = Tree
    tools = ("verilator",)
    code = (
        *("stages/source_map.py", "stages/verilate.py"),
        *("cause/circuit.py", "cause/expressions.py", "cause/flatten*.py", "cause/syntax.py"),
    )

    def run(self, space: Workspace) -> Tree:
        write_tree(self.design, space).check()
        finished = runner.run(
            [sys.executable, "-I", "-B", _MAIN, TREE, META, _CIRCUIT],
            cwd=space.folder,
            reads=[_MAIN.parents[1], *confinement.python()],
        )
        if finished.status != 0 and "\nRecursionError" in finished.log:
            raise ToolError(f"{self.design.top} nests too deeply to map its signals")
        finished.check()
        check_size([space.folder / _CIRCUIT], "elaborated RTL")
        return space.store.add_files({CIRCUIT: space.folder / _CIRCUIT})
