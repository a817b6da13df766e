"""How Yosys is given a design, and what its failures mean."""

import functools
import re
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from leakline.errors import LeaklineError
from leakline.stages.base import Workspace
from leakline.stages.diagnostics import compile_error
from leakline.stages.models import reveal
from leakline.stages.sources import DATA, Design
from leakline.tools import runner, toolchain

__all__ = ["explain", "lay_out", "run"]

_WORK = ".leakline"
# Accept what Verilator simulates, and leave out what is not hardware.
_SLANG_OPTIONS = (
    *("--compat", "vcs", "--single-unit", "--timescale", "1ns/1ps"),
    *("--ignore-assertions", "--ignore-timing", "--unroll-limit", "1000000"),
    *("--threads", "1"),
)
# Whatever begins is matched to its end, so that nothing is searched twice.
_ATTRIBUTES = re.compile(
    rb"\(\*(?!\))(?:[^*;]|(?<!\()\*(?!\)))*+\*\)"
    rb"(?:\s|//[^\n]*|\(\*(?:[^*;]|(?<!\()\*(?!\)))*+\*\))*+(?P<module>module\b)?"
)
_VALUE = re.compile(rb'"[^"\n]*"?|(?<==)(?P<formula>(?:[^",*]|\*(?!\)))++)')
_NAME = re.compile(rb"(?<![\w'`$:])[A-Za-z_]\w*+(?!::)")


def lay_out(design: Design, space: Workspace) -> Path:
    """Fill the folder so that Yosys sees only relative paths, and data by its bare name.

    Returns an empty folder inside it, for the script's own files.
    """
    tree = space.store.path(design.sources.tree)
    shutil.copytree(tree, space.folder, dirs_exist_ok=True)
    if (tree / DATA).is_dir():
        for entry in (tree / DATA).iterdir():
            _expose(entry, space.folder / entry.name)
    work = space.folder / _WORK
    work.mkdir()
    return work


def run(
    script: Path,
    design: Design,
    space: Workspace,
    *first: str,
    models: Callable[[str], bool] = lambda _: False,
) -> runner.Finished:
    """Run a Tcl script whose arguments are ``first``, and then those of ``read_slang``.

    ``models`` picks the modules whose simulation model is read, if Yosys can read it.
    """
    finished = _run_with_models(script, design, space, first, models)
    if finished.status > 0 and "undeclared identifier" in finished.log:
        paths = [space.folder / name for name in design.sources.hdl]
        if [path for path in paths if _settle_attributes(path)]:
            return _run_with_models(script, design, space, first, models)
    return finished


def _settle_attributes(path: Path) -> bool:
    """Sets to 1 those of a module that name its parameters, as ``(* fv_order = d *)`` does.

    Verilator and Yosys's own reader take them, and slang does not. Lines and columns stay.
    """

    def value(found: re.Match[bytes]) -> bytes:
        if not _NAME.search(found["formula"] or b""):
            return found[0]
        return re.sub(rb"\S", b" ", found[0]).replace(b" ", b"1", 1)

    source = path.read_bytes()
    settled = _ATTRIBUTES.sub(lambda a: _VALUE.sub(value, a[0]) if a["module"] else a[0], source)
    if settled != source:
        _replace(path, settled)
    return settled != source


def _run_with_models(
    script: Path,
    design: Design,
    space: Workspace,
    first: Sequence[str],
    models: Callable[[str], bool],
) -> runner.Finished:
    originals = {}
    for path in (space.folder / name for name in design.sources.hdl):
        if (revealed := reveal(source := path.read_bytes(), models)) != source:
            originals[path] = source
            _replace(path, revealed)
    finished = _run(script, design, space, first)
    if finished.status > 0 and originals:
        for path, source in originals.items():
            _replace(path, source)
        return _run(script, design, space, first)
    return finished


def _replace(path: Path, content: bytes) -> None:
    path.unlink()
    path.write_bytes(content)


def _run(script: Path, design: Design, space: Workspace, first: Sequence[str]) -> runner.Finished:
    command: list[str | Path] = [toolchain.program("yosys"), "-c", script, "--", *first]
    command += _slang_arguments(design)
    environment = {**toolchain.environment(), "TMPDIR": _WORK}
    reads = [script, space.store.path(design.sources.tree)]
    yosys = functools.partial(runner.run, cwd=space.folder, env=environment, reads=reads)
    finished = yosys(command)
    if finished.status != 0 and all(file.endswith(".v") for file in design.sources.hdl):
        # Verilog may have names, such as rand, that SystemVerilog reserves.
        older = yosys([*command, "--std", "1364-2005"])
        return older if older.status == 0 else finished
    return finished


def explain(finished: runner.Finished, headline: str) -> LeaklineError:
    errors = re.findall(r"^(?:.+:\d+: )?error: .*", finished.log, re.M)
    errors = errors or re.findall(r"^(?:.+: )?ERROR: (.*)", finished.log, re.M)
    if finished.status < 0 or not errors or re.match(r"ABC|TCL|Assert|Can't", errors[0]):
        return finished.failure()
    return compile_error(headline, errors)


def _slang_arguments(design: Design) -> list[str]:
    sources = design.sources
    options = [
        ("--top", design.top),
        *(("-I", folder) for folder in sources.include_dirs),
        *(("-D", f"{name}={value}") for name, value in sources.defines),
        *(("-G", f"{name}={value}") for name, value in design.parameters),
    ]
    return [*_SLANG_OPTIONS, *(word for option in options for word in option), *sources.hdl]


def _expose(source: Path, target: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, target, dirs_exist_ok=True)
    elif not target.exists():
        target.symlink_to(source)
