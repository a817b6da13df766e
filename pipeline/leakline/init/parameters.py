"""The values of a design's parameters, once it is elaborated."""

import re
from dataclasses import dataclass
from pathlib import Path

from leakline.cause.syntax import Syntax
from leakline.stages import confined
from leakline.stages.base import Stage, Workspace
from leakline.stages.sources import Design
from leakline.stages.verilate import META, TREE, write_tree

__all__ = ["Parameters", "ReadParameters", "read"]

_NUMBER = re.compile(r"\d+'s?h([0-9a-f]{1,8})")


@dataclass(frozen=True)
class Parameters:
    values: dict[str, int]


@dataclass(frozen=True)
class ReadParameters(Stage[Parameters]):
    design: Design
    names: tuple[str, ...]
    """In lower case."""

    output = Parameters
    tools = ("verilator",)
    code = ("init/parameters.py", "stages/verilate.py", "cause/syntax.py", confined.CODE)

    def run(self, space: Workspace) -> Parameters:
        write_tree(self.design, space).check()
        return Parameters(confined.call(f"{__name__}:read", space, names=self.names))


def read(names: list[str]) -> dict[str, int]:
    """Runs confined. The top's own come before those of packages."""
    modules = Syntax.read(Path(TREE), Path(META)).modules
    top = next(module for module in modules if module["type"] == "MODULE")
    values: dict[str, int] = {}
    for module in (top, *(module for module in modules if module["type"] == "PACKAGE")):
        for node in module.get("stmtsp", ()):
            if node["type"] == "VAR" and node.get("isParam") and node["name"].lower() in names:
                for value in node.get("valuep", ()):
                    if number := _NUMBER.fullmatch(value.get("name", "")):
                        values.setdefault(node["name"].lower(), int(number[1], 16))
    return values
