"""``leakline doctor`` and ``leakline cache``, on a toolchain and a cache of their own."""

import importlib.metadata
import json
import os
import socket
import time

import pytest
from toolchain_support import make_channel

from leakline import cli, usage
from leakline.store import Store
from leakline.tools import installation, toolchain


@pytest.fixture
def home(tmp_path, monkeypatch):
    """Yosys is the only tool, and comes from a local channel."""
    monkeypatch.setenv("LEAKLINE_TOOLCHAIN", str(tmp_path / "tools"))
    monkeypatch.setenv("LEAKLINE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("LEAKLINE_CONDA_CHANNEL", make_channel(tmp_path / "channel"))
    monkeypatch.setattr(toolchain, "PACKAGES", {"yosys": toolchain.PACKAGES["yosys"]})
    return tmp_path


@pytest.fixture
def doctor(capsys):
    def examine(*options):
        status = cli.main(["doctor", "--json", *options])
        answer = json.loads(capsys.readouterr().out)
        checks = {check.pop("name"): check for check in answer["checks"]}
        sound = all(check["state"] != "problem" for check in checks.values())
        assert (status, answer["ok"]) == (0 if sound else 3, sound)
        return checks

    return examine


def problems(checks):
    return {
        name: f"{check['detail']} | {check['remedy']}"
        for name, check in checks.items()
        if check["state"] == "problem"
    }


def test_a_tool_is_pending_then_installed_then_broken_then_mended(home, doctor, capsys):
    checks = doctor()
    assert (checks["yosys"]["state"], checks["conda-forge"]["state"]) == ("pending", "ok")
    assert not (home / "tools").exists()

    checks = doctor("--install")
    assert checks["yosys"] == {"state": "ok", "detail": toolchain.VERSIONS["yosys"], "remedy": ""}
    assert "conda-forge" not in checks

    program = toolchain.program("yosys")
    program.write_text(
        "#!/bin/sh\necho 'error while loading shared libraries: libz.so.1: x'; exit 127"
    )
    assert cli.main(["doctor"]) == 3
    printed = " ".join(capsys.readouterr().out.split())
    assert 'problem yosys it lacks the library libz.so.1 Run "leakline doctor --install"' in printed
    program.unlink()
    assert "yosys is not in the toolchain" in problems(doctor())["yosys"]
    assert problems(doctor("--install")) == {}


def test_each_problem_has_its_cause_and_remedy(home, doctor, monkeypatch):
    monkeypatch.undo()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        (home / "file").touch()
        for name, value in {
            "LEAKLINE_TOOLCHAIN": home / "my tools",
            "LEAKLINE_CACHE": home / "file" / "cache",
            "LEAKLINE_CONDA_CHANNEL": f"http://me:secret@{address}/mirror",
            "PIP_INDEX_URL": f"http://me:secret@{address}/simple",
            "NO_PROXY": "127.0.0.1",
            "PATH": home,
        }.items():
            monkeypatch.setenv(name, str(value))
        requires = [*importlib.metadata.requires("leakline"), "numpy<1", "not-there>=2"]
        monkeypatch.setattr(importlib.metadata, "requires", lambda name: requires)
        checks = doctor()
    found = problems(checks)
    assert found.keys() >= {"packages", "cache", "verilator", "conda-forge", "PyPI"}
    assert "and not <1, not-there is not installed | Run: " in found["packages"]
    assert found["packages"].endswith("-m pip install 'numpy<1' 'not-there>=2'")
    assert "cannot be written: Not a directory | Set LEAKLINE_CACHE" in found["cache"]
    assert "has a space. | Set LEAKLINE_TOOLCHAIN" in found["verilator"]
    assert f"could not download http://{address}/mirror/" in found["conda-forge"]
    assert f"could not download http://{address}/simple/" in found["PyPI"]
    assert checks["git"]["state"] == "warning"
    assert "secret" not in json.dumps(checks)


def test_every_probe_of_the_real_toolchain_succeeds(doctor):
    toolchain.ensure_all()
    checks = doctor()
    assert problems(checks) == {}
    assert {checks[name]["state"] for name in toolchain.available()} == {"ok"}


def test_the_cache_is_shown_checked_and_pruned(home, capsys):
    def command(*arguments, status=0):
        assert cli.main(["cache", *arguments]) == status
        return capsys.readouterr().out

    store = Store(home / "cache")
    old, changed, used = (store.add_files({"a": bytes([n]) * (1 << 20)}) for n in range(3))
    os.utime(store.path(old), (0, time.time() - 3.5 * 86_400))
    for folder in (toolchain.folder("yosys"), home / "tools" / "yosys-00000000"):
        installation.fill_once(folder, lambda empty: (empty / "a").write_bytes(bytes(1 << 20)))
    (home / "tools" / "mine-12345678").mkdir()

    shown = " ".join(command().split())
    assert "trees 3 3.0 MiB 0 min ago 3 d ago" in shown
    assert "yosys-00000000 1.0 MiB 0 min ago stale" in shown
    assert '"leakline cache prune --toolchain" frees 1.0 MiB' in shown
    tools = json.loads(command("--json"))["toolchain"]["tools"]
    assert [tool["state"] for tool in tools] == ["stale", "current"]

    assert "Sound: 3 of 3" in command("check")
    (store.path(changed) / "a").unlink()
    assert f"Removed {store.path(changed)}," in command("check", status=1)

    with usage.hold(store.root):
        assert store.has(used)
        assert "Removed 1 entry" in command("prune", "--all")
    assert [store.has(tree) for tree in (old, changed, used)] == [False, False, True]
    assert (home / "tools" / "yosys-00000000").exists()
    command("prune", "--toolchain")
    left = {path.name for path in (home / "tools").glob("[!.]*")}
    assert left == {"mine-12345678", toolchain.folder("yosys").name}
