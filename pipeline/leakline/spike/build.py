"""Compiles the test bench and plug-ins against Spike's library."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from leakline.errors import InputError
from leakline.stages import compiler
from leakline.stages.base import Stage, Workspace, check_size
from leakline.stages.diagnostics import compile_error
from leakline.stages.sources import Sources
from leakline.store import Tree
from leakline.tools import runner, toolchain

__all__ = ["BENCH", "PLUGIN", "TOOLS", "BuildBench", "BuildPlugin", "environment"]

BENCH, PLUGIN = "spike", "plugin.so"
"""The one file in each stage's tree."""
TOOLS = ("spike", "cxx")

_OWN = Path(__file__).with_name("bench")
_SHARED = ("sim/bench/fresh.h", "sim/bench/runtime.h")
# Spike's library was built with the old std::string.
_FLAGS = ("-std=gnu++20", "-O2", "-w", "-D_GLIBCXX_USE_CXX11_ABI=0", "-Wl,--strip-debug")
_INCLUDES = ("", "riscv", "softfloat")


def environment() -> dict[str, str]:
    """For running the bench, which needs the C++ library of the compiler that built it."""
    folders = (toolchain.spike_root() / "lib", toolchain.program("c++").parents[1] / "lib")
    return {"LD_LIBRARY_PATH": os.pathsep.join(map(str, folders))}


@dataclass(frozen=True)
class BuildBench(Stage[Tree]):
    output = Tree
    tools = TOOLS
    code = ("spike/build.py", "spike/bench/*", *_SHARED)

    @property
    def common(self) -> bool:
        return True

    def run(self, space: Workspace) -> Tree:
        for file in (*_OWN.iterdir(), *(_OWN.parents[1] / name for name in _SHARED)):
            shutil.copyfile(file, space.folder / file.name)
        # The bench takes traps as Spike's own loop does, through private members.
        words = ["-fno-access-control", "-rdynamic", "main.cpp", "-Lspike-root/lib", "-lriscv"]
        words += ["-Wl,--no-as-needed", "-ldl", "-lpthread", "-o", BENCH]
        _compile(space.folder, words).check()
        return space.store.add_files({BENCH: space.folder / BENCH})


@dataclass(frozen=True)
class BuildPlugin(Stage[Tree]):
    name: str
    sources: Sources

    output = Tree
    tools = TOOLS
    code = ("spike/build.py",)

    def run(self, space: Workspace) -> Tree:
        shutil.copytree(space.store.path(self.sources.tree), space.folder, dirs_exist_ok=True)
        words = ["-shared", "-fPIC", *(f"-I{folder}" for folder in self.sources.include_dirs)]
        finished = _compile(space.folder, [*words, *self.sources.of_type("cpp"), "-o", PLUGIN])
        if finished.status != 0:
            pattern = r"^(?!collect2)(?:\S*ld: )?(.*\b(?:error:|multiple definition) .*)"
            if finished.status < 0 or not (errors := re.findall(pattern, finished.log, re.M)):
                raise finished.failure()
            why = compile_error(f'has the plug-in "{self.name}", which does not compile', errors)
            raise InputError(str(why), ("spike", "plugins", self.name))
        check_size([space.folder / PLUGIN], "compiled code")
        return space.store.add_files({PLUGIN: space.folder / PLUGIN})


def _compile(folder: Path, words: list[str]) -> runner.Finished:
    """Spike's files are linked into ``folder``, so that messages name no path of the machine."""
    toolchain.ensure(*TOOLS)
    (folder / "spike-root").symlink_to(toolchain.spike_root())
    includes = [f"-Ispike-root/include/{name}" for name in _INCLUDES]
    command: list[str | Path] = [toolchain.program("c++"), *_FLAGS, *words, *includes]
    return runner.run(command, cwd=folder, env=compiler.environment())
