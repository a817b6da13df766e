"""Installation from a local conda channel, and the choice of OpenSTA.

Most cases run in a new interpreter, as the choice of ``sta`` is made on import.
"""

import hashlib
import importlib.metadata
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from toolchain_support import make_channel

from leakline.errors import ToolError
from leakline.tools import installation, runner, toolchain


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("LEAKLINE_TOOLCHAIN", str(tmp_path / "my tools"))
    return tmp_path / "my tools"


@pytest.fixture
def channel(tmp_path, monkeypatch):
    monkeypatch.setenv("LEAKLINE_CONDA_CHANNEL", make_channel(tmp_path / "channel"))


def python(code, **variables):
    command = [sys.executable, "-c", f"from leakline.tools.toolchain import *\n{code}"]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


def test_a_tool_is_installed_once_and_then_nothing_is_written(home, channel, tmp_path):
    events = []
    toolchain.ensure("yosys", "fusesoc", listener=events.append)
    assert runner.run(["yosys"], cwd=tmp_path, env=toolchain.environment()).log == "stand-in\n"
    assert toolchain.program("yosys").is_relative_to(home)
    assert not (home / "downloads").exists()

    def snapshot():
        return {path: path.lstat().st_mtime_ns for path in (home, *home.rglob("*"))}

    before = snapshot()
    toolchain.ensure("yosys", listener=events.append)
    assert snapshot() == before
    assert [(e.step, e.state) for e in events] == [
        ("install yosys", "running"),
        ("install yosys", "done"),
    ]


def test_a_failed_installation_gives_the_cause_and_a_remedy(home, channel):
    events = []
    with pytest.raises(ToolError, match=r"(?s)did not supply postgresql.*No candidates.*a mirror"):
        toolchain.ensure("postgresql", listener=events.append)
    assert [event.state for event in events] == ["running", "failed"]
    with pytest.raises(ToolError, match="initdb is not in the toolchain"):
        toolchain.program("initdb")


def test_verilator_is_not_installed_where_it_cannot_run(home, channel):
    with pytest.raises(ToolError, match="as that path has a space"):
        toolchain.ensure("cxx")


def test_a_folder_that_cannot_be_written(home):
    home.write_text("a file in the way")
    with pytest.raises(ToolError, match=r"cannot install yosys into .*\nSet LEAKLINE_TOOLCHAIN"):
        toolchain.ensure("yosys")


def test_what_a_killed_installation_left_is_cleared_and_filled_once(tmp_path):
    folder = tmp_path / "tool"
    killed = python(
        "import os, pathlib\n"
        "from leakline.tools.installation import fill_once\n"
        f"fill_once(pathlib.Path({str(folder)!r}), lambda f: ((f / 'half').touch(), os._exit(9)))"
    )
    assert (killed.returncode, (folder / "half").exists()) == (9, True)
    assert not installation.is_complete(folder)

    found = []

    def fill(empty):
        found.append(list(empty.iterdir()))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: installation.fill_once(folder, fill), range(4)))
    assert found == [[]]
    assert installation.is_complete(folder)


@pytest.mark.parametrize(("printed", "chosen"), [("2.10.0", True), ("2.0.9", False), ("?", False)])
def test_a_newer_sta_on_path_wins(home, tmp_path, printed, chosen):
    (tmp_path / "sta").write_text(f"#!/bin/sh\necho '{printed}'\n")
    (tmp_path / "sta").chmod(0o755)
    code = "print(VERSIONS['opensta'], versions()['opensta'])"
    finished = python(f"{code}; ensure('opensta'); print(program('sta'))", PATH=str(tmp_path))
    if chosen:
        assert finished.stdout == f"2.10.0 2.10.0\n{tmp_path}/sta\n"
        assert not home.exists()
    else:
        assert finished.stdout == "2.0.17 2.0.17\n"
        assert "there is no apt here.\nPut OpenSTA 2.0.17 or later on PATH" in finished.stderr


@pytest.mark.parametrize(
    ("tool", "program", "option"),
    [
        ("verilator", "verilator", "--version"),
        ("cxx", "c++", "--version"),
        ("yosys", "yosys", "-V"),
        ("opensta", "sta", "-version"),
        ("clang", "clang", "--version"),
        ("clang", "ld.lld", "--version"),
        ("postgresql", "postgres", "--version"),
    ],
)
def test_the_real_tools_are_the_pinned_versions(tool, program, option, tmp_path):
    toolchain.ensure(tool)
    command = [toolchain.program(program), option]
    log = runner.run(command, cwd=tmp_path, env=toolchain.environment()).check().log
    assert toolchain.VERSIONS[tool] in re.findall(r"\d+(?:\.\d+)+", log)


def test_fusesoc_and_the_cell_library_are_the_pinned_ones():
    assert importlib.metadata.version("fusesoc") == toolchain.VERSIONS["fusesoc"]
    assert hashlib.sha256(toolchain.liberty().read_bytes()).hexdigest() == (
        "0f936d453c0a26809975b1226cef893a02d26c6f4c3477b4acd6e9b09ec8a148"
    )
