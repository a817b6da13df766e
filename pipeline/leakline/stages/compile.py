"""From Verilator's C++ to a simulator that needs nothing but libc."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from leakline.errors import InputError
from leakline.sim.session import EXECUTABLE
from leakline.stages import compiler
from leakline.stages.base import Stage, Workspace, check_size
from leakline.stages.sources import DATA
from leakline.stages.verilate import Verilated
from leakline.store import Store, Tree
from leakline.tools import runner, toolchain

__all__ = ["Compile", "Link", "units"]

_OBJECT = "unit.o"
_OWN_FILE = re.compile(r"(main|bridge|verilated[a-z_]*)\.cpp")
_FAST = "-O1"
_BRIDGE = Path(__file__).resolve().parents[1] / "cocotb" / "bridge"
_SHARED = "-fPIC"
_UNIT_BYTES = 2 << 20
"""Of source. Each unit instantiates Verilator's templates again, and units compile side by side."""
_FEW_BYTES = 128 << 10
"""Of source that seldom runs. Optimising so little costs less than a unit of its own."""


@dataclass(frozen=True)
class Compile(Stage[Tree]):
    """One object from files of ``tree``, of the test bench or of Verilator's library."""

    tree: Tree | None
    files: tuple[str, ...]
    optimisation: str
    shared: bool = False
    """For a shared library."""

    output = Tree
    tools = compiler.TOOLS
    code = ("stages/compile.py", *compiler.CODE)

    @property
    def common(self) -> bool:
        # The names come from what Verilator wrote about a design, so they are not trusted.
        return self.tree is None and all(map(_OWN_FILE.fullmatch, self.files))

    def _folders(self) -> dict[str, Path]:
        return compiler.includes()

    def run(self, space: Workspace) -> Tree:
        toolchain.ensure(*self.tools)
        folders, files = self._folders(), self.files
        if self.tree is not None:
            folders["model"], files = space.store.path(self.tree), (compiler.PRELUDE, *files)
            if self.optimisation == _FAST and not self.shared:  # Few designs have other units.
                folders = {"precompiled": compiler.precompiled(_FAST), **folders}
        (space.folder / "unit.cpp").write_text("".join(f'#include "{f}"\n' for f in files))
        command = compiler.command(space.folder, folders, self.optimisation)
        command += [*[_SHARED] * self.shared, "-c", "unit.cpp", "-o", _OBJECT]
        reads = [*folders.values()]
        runner.run(command, cwd=space.folder, env=compiler.environment(), reads=reads).check()
        check_size([space.folder / _OBJECT], "compiled code")
        return space.store.add_files({_OBJECT: space.folder / _OBJECT})


@dataclass(frozen=True)
class _CompileBridge(Compile):
    """The test bench's side of a model that cocotb drives."""

    code = (*Compile.code, "cocotb/bridge/*")  # type: ignore[assignment]

    def _folders(self) -> dict[str, Path]:
        return {**compiler.includes(), "bridge": _BRIDGE}


@dataclass(frozen=True)
class Link(Stage[Tree]):
    objects: tuple[Tree, ...]
    sources: Tree
    """Its data files go beside the executable."""
    shared: bool = False
    """A library for a cocotb bench's host, in place of the executable."""

    output = Tree
    tools = ("cxx",)
    code = ("stages/compile.py",)

    def run(self, space: Workspace) -> Tree:
        toolchain.ensure(*self.tools)
        command: list[str | Path] = [toolchain.program("c++"), "-pthread"]
        if self.shared:  # Its C++ library must not meet the one inside cocotb.
            (space.folder / "exports").write_text("{ global: leakline_*; vpi_*; local: *; };")
            command += ["-shared", "-static-libstdc++", "-static-libgcc"]
            command += ["-Wl,--no-undefined,--version-script=exports"]
        else:
            command += ["-static", "-no-pie"]
        command += [space.store.path(tree) / _OBJECT for tree in self.objects]
        # The debugging information of the compiler's own libraries would be four fifths of it.
        command += ["-Wl,--gc-sections,--strip-debug", "-o", EXECUTABLE]
        objects = [space.store.path(tree) for tree in self.objects]
        finished = runner.run(command, cwd=space.folder, env=compiler.environment(), reads=objects)
        if missing := re.findall(r"undefined reference to `(\w+)'", finished.log):
            names = ", ".join(sorted(set(missing))[:5])
            raise InputError(
                f"the design calls C through DPI, which leakline does not build: {names}"
            )
        finished.check()
        check_size([space.folder / EXECUTABLE], "compiled code")
        root = space.store.path(self.sources)
        data = {p.relative_to(root).as_posix(): p for p in (root / DATA).rglob("*") if p.is_file()}
        return space.store.add_files({EXECUTABLE: space.folder / EXECUTABLE, **data})


def units(verilated: Verilated, store: Store, shared: bool = False) -> list[Compile]:
    """What a simulator is linked from. Those with no tree are shared by all designs."""
    folder, tree = store.path(verilated.tree), verilated.tree
    fast, slow = _groups(folder, verilated.fast), _groups(folder, verilated.slow)
    fast[-1] += ("model.cpp",)
    if slow and sum((folder / file).stat().st_size for file in slow[-1]) <= _FEW_BYTES:
        fast[-1] += slow.pop()
    if shared:  # Python takes most of the time, so compiling is kept short.
        own = [Compile(None, verilated.runtime, _FAST, True)]
        own += [_CompileBridge(None, ("bridge.cpp",), _FAST, True)]
    else:
        own = [Compile(None, (file,), "-O2") for file in (*verilated.runtime, "main.cpp")]
    return [
        *(Compile(tree, files, _FAST, shared) for files in fast),
        *(Compile(tree, files, "-O0", shared) for files in slow),
        *own,
    ]


def _groups(folder: Path, files: Sequence[str]) -> list[tuple[str, ...]]:
    def split() -> Iterator[tuple[str, ...]]:
        start = size = 0
        for end, file in enumerate(files, 1):
            size += (folder / file).stat().st_size
            if size >= _UNIT_BYTES or end == len(files):
                yield tuple(files[start:end])
                start, size = end, 0

    return list(split())
