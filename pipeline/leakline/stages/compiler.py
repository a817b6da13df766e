"""How the C++ compiler is called, and the headers that a machine precompiles for it."""

from pathlib import Path

from leakline import paths
from leakline.stages.base import cache_key
from leakline.tools import runner, toolchain
from leakline.tools.installation import fill_once

__all__ = ["CODE", "PRELUDE", "TOOLS", "command", "environment", "includes", "precompiled"]

CODE = ("stages/compiler.py", "sim/bench/*")
TOOLS = ("verilator", "cxx")
PRELUDE = "prelude.h"

_BENCH = Path(__file__).resolve().parents[1] / "sim" / "bench"
_FLAGS = (
    *("-std=gnu++20", "-w", "-faligned-new", "-fcf-protection=none", "-fno-stack-protector"),
    *("-ffunction-sections", "-fdata-sections", "-fno-pie", "-DVM_TRACE=1", "-DVM_TRACE_VCD=1"),
    *(f"-DVL_USER_{hook}" for hook in ("FINISH", "STOP", "FATAL", "WARN")),
)


def includes() -> dict[str, Path]:
    """The folders of the test bench and of Verilator's library."""
    library = toolchain.verilator_root() / "include"
    return {"bench": _BENCH, "verilator": library, "vltstd": library / "vltstd"}


def command(cwd: Path, folders: dict[str, Path], optimisation: str) -> list[str | Path]:
    """Links ``folders`` into ``cwd``, so that the object is the same wherever it is built."""
    for name, folder in folders.items():
        (cwd / name).symlink_to(folder)
    return [toolchain.program("c++"), *_FLAGS, optimisation, *(f"-I{name}" for name in folders)]


def environment() -> dict[str, str]:
    return toolchain.environment() | {"TMPDIR": "."}


def precompiled(optimisation: str) -> Path:
    """A folder to search first, in which the compiler finds :data:`PRELUDE` already parsed.

    It is no stage's tree, as 100 MB take longer to send to a worker or a project than to make.
    """

    def fill(folder: Path) -> None:
        folders = includes()
        words = command(folder, folders, optimisation)
        words += ["-x", "c++-header", f"bench/{PRELUDE}", "-o", f"{PRELUDE}.gch"]
        # It sees no design, and the limits of one run must not decide what all of them get.
        runner.run(words, cwd=folder, env=environment(), trusted=True).check()
        for name in folders:
            (folder / name).unlink()

    key = cache_key(PRELUDE, optimisation, TOOLS, CODE)
    fill_once(folder := paths.cache_dir() / "headers" / key, fill)
    return folder
