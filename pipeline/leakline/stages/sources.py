"""The files of a resolved core, as the build stages take them."""

import re
from dataclasses import dataclass

from leakline.store import Tree

__all__ = ["DATA", "GENERATED", "LIBRARIES", "REPOSITORY", "Design", "Sources", "as_user_paths"]

REPOSITORY = "repo"
LIBRARIES = "lib"
GENERATED = "generated"
DATA = "data"


@dataclass(frozen=True)
class Sources:
    """Paths are relative to ``tree``.

    The tree holds the repository's files under ``repo/`` and each library's under ``lib/NAME/``,
    and what FuseSoC made under ``generated/``. Files that the design opens by name, as
    ``$readmemh`` does, are under ``data/``.
    """

    tree: Tree
    files: tuple[tuple[str, str], ...]
    """Path and FuseSoC file type, in compilation order and without include files."""
    include_dirs: tuple[str, ...]
    defines: tuple[tuple[str, str], ...]

    def of_type(self, *prefixes: str) -> list[str]:
        return [path for path, kind in self.files if kind.startswith(prefixes)]

    @property
    def hdl(self) -> list[str]:
        return self.of_type("verilogSource", "systemVerilogSource")

    @property
    def vhdl(self) -> list[str]:
        """Once a design is gathered, :attr:`hdl` has what these were translated to."""
        return self.of_type("vhdlSource")


@dataclass(frozen=True)
class Design:
    sources: Sources
    top: str
    parameters: tuple[tuple[str, str], ...]
    """Each value is a Verilog literal, so a string has its quotes."""


def as_user_paths(text: str) -> str:
    """Rewrite the tree's paths in a tool's message as the user knows them."""
    # One pass, from a path's first such folder: the user may have a lib/ or repo/ of their own.
    library = rf"(?:\.\.?/|src/)*{LIBRARIES}/([\w.-]+)/"
    repository = rf"(?:[\w./-]*?/)??{REPOSITORY}/"
    return re.sub(
        rf"(?<![\w./-])(?:{library}|{repository})",
        lambda found: f"{found[1]}:" if found[1] else "",
        text,
    )
