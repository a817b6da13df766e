"""Disks that really fill up. Mounting them takes root."""

import os
import subprocess
import tempfile
import threading

import pytest
from pipeline_support import ADDER, problem

from leakline import cli, disks, outputs, worker
from leakline.errors import DiskFullError
from leakline.operations.log import LogFile
from leakline.progress import Line
from leakline.stages.base import Job
from leakline.store import Store
from leakline.stores import WatchedStore
from leakline.tools import runner, sandbox, toolchain


@pytest.fixture
def disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    command = ["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", folder]
    if subprocess.run(command, capture_output=True).returncode != 0:
        pytest.skip("needs the right to mount a tmpfs")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def leave(disk, free):
    (disk / "ballast").unlink(missing_ok=True)
    with (disk / "ballast").open("wb") as file:
        os.posix_fallocate(file.fileno(), 0, disks.free_bytes(disk) - free)


def shell(script, folder, **options):
    return runner.run(["/bin/sh", "-c", script], cwd=folder, **options)


def test_yosys_is_not_believed_on_a_full_disk(disk, monkeypatch):
    """It writes a short file, and exits with 0."""
    toolchain.ensure("yosys")
    (disk / "a.v").write_text("module a; wire [9999:0] w; endmodule")
    monkeypatch.setattr(disks, "RESERVE_BYTES", 4096)
    leave(disk, 8192)
    command = [toolchain.program("yosys"), "-q", "-p", "read_verilog a.v; write_json a.json"]
    with pytest.raises(DiskFullError, match=f"the disk that holds {disk} is full"):
        runner.run(command, cwd=disk, env=toolchain.environment())
    assert disks.free_bytes(disk) == 0
    (disk / "a.json").unlink()
    assert subprocess.run(command, cwd=disk).returncode == 0
    assert not (disk / "a.json").read_text().endswith("}\n")


def test_a_disk_that_was_full_only_for_a_while_counts(disk):
    script = "head -c 30M /dev/zero >big; sleep 5; rm big"
    with runner.supervised(lambda: False), pytest.raises(DiskFullError):
        shell(script, disk)


@pytest.mark.parametrize("trusted", [False, True])
def test_a_program_that_fails_and_clears_up_is_not_blamed(disk, trusted):
    script = "said=$(head -c 30M /dev/zero 2>&1 >big); rm big; echo $said; exit 1"
    with pytest.raises(DiskFullError):
        shell(script, disk, trusted=trusted)
    assert shell("echo syntax error; exit 1", disk, trusted=trusted).status == 1


def test_a_design_cannot_claim_that_a_roomy_disk_is_full(tmp_path):
    small = sandbox.Policy(disk_bytes=1 << 20)
    with sandbox.applying(small):
        assert shell("echo No space left on device; exit 1", tmp_path).status == 1


def test_a_full_temporary_folder_is_named(disk, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(disk))
    leave(disk, 4096)
    with pytest.raises(DiskFullError, match=f"holds {disk} is full.\n.*TMPDIR"):
        shell(":", tmp_path)


class Copy(Job):
    def run(self, space):
        return space.store.add_files({"big": bytes(30 << 20)})


def test_a_job_that_fills_the_cache_leaves_nothing_and_is_tried_again(disk, monkeypatch):
    monkeypatch.setenv("LEAKLINE_CACHE", str(disk))
    answer = worker._attempt(Copy(), WatchedStore(disk))
    assert answer.disturbed
    assert str(answer.error).startswith(f'the disk that holds {disk} is full.\nRun "leakline cache')
    assert [path for path in disk.rglob("*") if path.is_file()] == []


def test_an_evaluation_names_the_cache_and_its_remedy_works(project, disk, monkeypatch):
    monkeypatch.setenv("LEAKLINE_CACHE", str(disk))
    monkeypatch.setattr(project.cluster, "store", Store(disk))
    project.cluster.store.add_files({"old": bytes(20 << 20)})
    os.utime(next((disk / "trees").iterdir()), (0, 0))
    leave(disk, 0)
    kind, message = problem(project.evaluate(ADDER).variants["sum"])
    assert (kind, message.partition("\n")[0]) == ("tool", f"the disk that holds {disk} is full.")
    assert cli.main(["prune", "--all"]) == 0
    assert not disks.is_full(disk)


@pytest.mark.parametrize(("free", "kept"), [(0, "old old"), (4096, "new"), (16384, "new new")])
def test_out_has_only_whole_files_of_one_run(disk, free, kept):
    out = disk / "out"
    outputs.replace_all(out, {"a": lambda: "old", "b": lambda: "old"})
    leave(disk, free)
    try:
        outputs.replace_all(out, {"a": lambda: "new", "b": lambda: "new".ljust(16384)})
    except OSError as error:
        said = str(disks.explain(error))
    else:
        said = ""
    assert " ".join(file.read_text().strip() for file in sorted(out.iterdir())) == kept
    assert (f"the disk that holds {out} is full" in said) == (kept != "new new")


def test_files_that_do_not_all_fit_replace_none(disk):
    outputs.replace_each({disk / "in" / "a": "old", disk / "in" / "b": "old"})
    leave(disk, 4096)
    with pytest.raises(OSError, match="No space left"):
        outputs.replace_each({disk / "in" / "a": "new", disk / "in" / "b": "new"})
    assert [file.read_text() for file in (disk / "in").iterdir()] == ["old", "old"]


def test_a_log_that_cannot_be_written_ends_no_run(disk, caplog):
    leave(disk, 0)
    with LogFile(disk / "run.log") as log:
        log(Line("a", "b", "c"))
        log(Line("a", "b", "d"))
    assert caplog.messages == [f"Warning: {disk}/run.log is incomplete: No space left on device."]


def test_two_runs_leave_the_files_of_one(tmp_path):
    started, names = threading.Event(), ("a", "b")
    other = dict.fromkeys(names, lambda: "second")
    second = threading.Thread(
        target=lambda: started.wait() and outputs.replace_all(tmp_path, other)
    )

    def slowly():
        started.set()
        second.join(0.2)
        return "first"

    second.start()
    outputs.replace_all(tmp_path, {"a": lambda: "first", "b": slowly})
    second.join()
    assert {file.read_text() for file in tmp_path.iterdir()} == {"second"}

    with LogFile(tmp_path / "run.log") as slow:
        slow(Line("slow", "one", "ran"))
        with LogFile(tmp_path / "run.log") as quick:
            quick(Line("quick", "one", "ran for longer"))
        slow(Line("slow", "two", "ran"))
    assert (tmp_path / "run.log").read_text() == "slow, one: ran\nslow, two: ran\n"


def test_a_link_in_out_is_written_through(tmp_path):
    (tmp_path / "a").symlink_to("elsewhere")
    outputs.replace_all(tmp_path, {"a": lambda: "text"})
    assert (tmp_path / "elsewhere").read_text() == "text"
