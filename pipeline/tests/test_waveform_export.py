"""Traces as .npz and .trs, read back by NumPy and by Riscure's package."""

import numpy as np
import pytest
import trsfile
from pipeline_support import ADDER
from waveform_support import command, refusal, traces, write_operations

from leakline.waveforms.export import Exported, Exporter


def exported(path, lengths):
    with Exporter(path) as exporter:
        for index, length in enumerate(lengths):
            samples = np.arange(length, dtype=np.uint32) + 70_000 * index
            exporter.add(Exported(samples, index % 2, {"key": bytes([index % 256, 7]), "n": b"\0"}))
    return exporter


def test_npz_holds_samples_groups_and_inputs(tmp_path):
    assert exported(tmp_path / "new" / "t.npz", [2, 2]).warnings == []
    with np.load(tmp_path / "new" / "t.npz") as stored:
        assert {name: array.tolist() for name, array in stored.items()} == {
            "traces": [[0, 1], [70_000, 70_001]],
            "lengths": [2, 2],
            "groups": [0, 1],
            "input_key": [[0, 7], [1, 7]],
            "input_n": [[0], [0]],
        }
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["t.npz"]


def test_trs_holds_the_same_and_a_long_trace_that_comes_late_is_not_cut(tmp_path):
    exported(tmp_path / "t.trs", [2] * 300 + [3])
    with trsfile.open(str(tmp_path / "t.trs")) as stored:
        assert len(stored) == 301
        assert stored[1].samples.tolist() == [70_000, 70_001, 0]
        assert stored[300].samples.tolist() == [21_000_000, 21_000_001, 21_000_002]
        parameters = {name: list(each.value) for name, each in stored[1].parameters.items()}
        assert parameters == {"input_key": [1, 7], "input_n": [0], "group": [1], "length": [2]}


def test_the_command_warns_of_unequal_lengths_and_stores_them(tmp_path):
    vcd = write_operations(tmp_path / "a.vcd", [[(1, 0), (3, 0)], [(0, 0), (7, 0), (0, 0)]])
    (labels := tmp_path / "labels").write_text("random\nfixed\n")
    options = ["--clock", "clk", "--trigger", "start", "--scope", "dut", "--no-test", "--json"]
    outcome = traces(vcd, *options, "--labels", labels, "--export", tmp_path / "t.npz")
    assert (outcome.status, outcome.json["lengths"]) == (0, [2, 3])
    assert "the traces have 2 to 3 samples" in outcome.json["warnings"][0]
    assert "the traces have 2 to 3 samples" in outcome.err
    with np.load(tmp_path / "t.npz") as stored:
        assert {name: array.tolist() for name, array in stored.items()} == {
            "traces": [[1, 1, 0], [2, 3, 3]],
            "lengths": [2, 3],
            "groups": [1, 0],
        }


@pytest.mark.parametrize("name", ["t.npz", "t.trs"])
def test_a_failure_leaves_the_old_file(tmp_path, name):
    good = write_operations(tmp_path / "a.vcd", [[(1, 0)]])
    (bad := tmp_path / "b.vcd").write_text("no")
    (out := tmp_path / name).write_text("old")
    assert "is not a VCD" in refusal(good, bad, "--export", out)
    assert (out.read_text(), len(list(tmp_path.iterdir()))) == ("old", 3)


def test_an_unknown_format_is_refused(tmp_path):
    vcd = write_operations(tmp_path / "a.vcd", [[(1, 0)]])
    assert refusal(vcd, "--export", "t.csv") == "t.csv: expected a name that ends in .npz or .trs."


def test_export_writes_a_test_s_own_traces_with_their_inputs(project):
    project.write("leakline.yml", ADDER)
    out = project.folder / "t.npz"
    outcome = command("export", project.manifest, "--traces", 300, "--out", out)
    assert (outcome.status, outcome.out) == (0, f"{out}: 300 traces\n")
    with np.load(out) as stored:
        a, b, groups = stored["input_a"][:, 0], stored["input_b"][:, 0], stored["groups"]
        assert not a[groups == 0].any()
        assert a[groups == 1].any()
        # The ports and the sum all rise from 0, and every other toggle is the same in each trace.
        weights = sum(np.bitwise_count(value).astype(int) for value in (a, b, a + b))
        assert len(set(stored["traces"].sum(axis=1) - weights)) == 1
