"""What ``import leakline`` offers, against what the commands give."""

import asyncio
import json
import random
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import scipy.stats
from pipeline_support import ADDER, ROOT
from waveform_support import command, write_operations

import leakline
from leakline.errors import InputError
from leakline.operations.outcome import UnwrittenError

LEAKING = ADDER.replace(", expect: leak", "")
CUT = {"clock": "clk", "trigger": "start", "scope": "dut"}


@pytest.fixture
def run(project):
    def run(text, **options):
        project.write("leakline.yml", text)
        return leakline.run(project.folder, skip="ppa", cluster=project.cluster, **options)

    return run


@pytest.fixture
def dump(tmp_path):
    """A waveform whose secret is in the clear in cycle 1, and its groups."""
    dice = random.Random(1)
    groups = [dice.randrange(2) for _ in range(2000)]
    cycles = [[(0, 0), (dice.randrange(256), group * dice.randrange(256))] for group in groups]
    (tmp_path / "groups.txt").write_text("".join(f"{group}\n" for group in groups))
    return write_operations(tmp_path / "sim.vcd", [[*each, each[1]] for each in cycles]), groups


def test_the_manual_s_examples_run_as_a_script_with_no_main_guard(cache, tmp_path, dump):
    shutil.copytree(ROOT / "hw/prim", tmp_path / "hw/prim")
    copy = tmp_path / "hw/prim/leakline.yml"
    copy.write_text(copy.read_text().replace("traces: 100000}", "traces: 1000}"))
    (tmp_path / ".git").mkdir()  # The same paths, so that the checkout's builds serve.
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    # With a seed of its own, so that a warm cache does not spare it the workers.
    options = f"variants='dom-and', tests='no-*', skip='ppa', seed={random.getrandbits(40)}"
    cold = f"leakline.run('hw/prim', workers=1, {options})"
    script = "\n".join(["print('started')", *blocks, "test_the_gadget_does_not_leak()", cold])
    (tmp_path / "script.py").write_text(script)
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, timeout=600
    )
    assert (done.returncode, done.stderr, done.stdout.count("started")) == (0, "", 1)
    assert "prim_dom_and.sv" in done.stdout
    assert not (tmp_path / "leakline-out").exists()


def test_run_writes_what_the_command_writes_also_inside_an_event_loop(project, run):
    async def cell():
        return run(ADDER, variants="sum", out=project.folder / "ours")

    outcome, theirs = asyncio.run(cell()), project.folder / "theirs"
    assert command("run", project.folder, "--skip", "ppa", "--out", theirs).status == 0
    assert {file.name for file in (project.folder / "ours").iterdir()} == {
        file.name for file in theirs.iterdir()
    }
    assert outcome.result == leakline.load(theirs).result
    assert outcome
    outcome.assert_passed()


def test_a_leak_is_false_and_its_assertion_shows_the_finding(run):
    outcome = run(LEAKING)
    assert (bool(outcome), outcome.passed, outcome.exit_status) == (False, False, 1)
    assert repr(outcome) == "<Outcome of tests, fail: Leak at blocks.sv:3 in sum, test first>"
    with pytest.raises(AssertionError, match=r"(?s)^fail: .*sum  first  LEAK.*blocks\.sv:\d"):
        outcome.assert_passed()


def test_a_faulty_variant_fails_the_assertion_and_has_no_test(run):
    outcome = run(ADDER.replace("top:", "topp:"))
    with pytest.raises(AssertionError, match='unknown key "topp"'):
        outcome.assert_passed()
    with pytest.raises(InputError, match=r'did not run: .*unknown key "topp"'):
        outcome.curves()


def test_a_weakened_check_fails_against_a_base_until_it_is_accepted(run):
    base, untested = run(ADDER), ADDER[: ADDER.index("    leakage:")]
    gated = run(untested, base=base)
    assert (gated.result.status, gated.passed) == ("pass", False)
    with pytest.raises(AssertionError, match='the test "first"'):
        gated.assert_passed()
    assert leakline.compare(gated.result, base=base).comparison == gated.comparison
    assert leakline.compare(gated, base=base, accept=gated.comparison.objections[0].id).passed


def test_a_sweep_takes_numbers(run):
    outcome = run(ADDER, parameters={"leakage.first.traces": np.array([2000]), ".check_runs": 200})
    assert list(outcome.result.variants) == ["sum[.check_runs=200,leakage.first.traces=2000]"]
    assert outcome.passed


def test_an_outcome_that_cannot_be_written_is_not_lost(project, run):
    (project.folder / "out/report.html").mkdir(parents=True)
    with pytest.raises(UnwrittenError, match=r"report\.html") as raised:
        run(ADDER, out=project.folder / "out")
    assert raised.value.outcome.test().verdict == "leak"
    done = command("run", project.folder, "--skip", "ppa", "--out", project.folder / "out")
    assert (done.status, "sum  first" in done.out) == (3, True)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"variants": "sun"}, 'Did you mean "sum"'),
        ({"seed": -1}, "seed: expected a whole number"),
        ({"seed": 1.5}, "seed: expected a whole number"),
        ({"workers": 1}, "either cluster or workers"),
    ],
)
def test_bad_arguments_are_named(run, options, words):
    with pytest.raises(InputError, match=words):
        run(ADDER, **options)


def test_simulated_traces_are_those_of_export_and_give_the_test_s_t(project, run):
    outcome, file = run(ADDER), project.folder / "theirs.npz"
    count = outcome.test().traces
    made = leakline.simulate(project.folder, traces=count, cluster=project.cluster)
    assert (made.outputs["q"] == made.inputs["a"] + made.inputs["b"]).all()
    assert not made.inputs["a"][made.groups == 0].any()

    curves, varies = outcome.curves("sum", "first"), made.traces.std(axis=0) > 0
    t = scipy.stats.ttest_ind(made.fixed[:, varies], made.random[:, varies], equal_var=False)
    assert curves.design[varies] == pytest.approx(t.statistic, abs=1e-3)
    assert curves.cycles.tolist() == list(range(made.traces.shape[1]))

    made.save(project.folder / "ours.npz")
    command("export", project.folder, "--traces", count, "--outputs", "--out", file)
    with np.load(project.folder / "ours.npz") as ours, np.load(file) as theirs:
        assert list(ours) == ["traces", "lengths", "groups", "input_a", "input_b", "output_q"]
        assert all(np.array_equal(ours[name], theirs[name]) for name in ours)


def test_a_waveform_s_traces_are_padded_and_its_warnings_are_python_s(tmp_path):
    vcd = write_operations(tmp_path / "a.vcd", [[(1, 0), (3, 0)], [(0, 0), (7, 0), (0, 0)]])
    read = leakline.read_waveforms(vcd, labels=["random", 0], **CUT)
    assert (read.traces.tolist(), read.lengths.tolist()) == ([[1, 1, 0], [2, 3, 3]], [2, 3])
    assert (read.fixed - read.random).tolist() == [[1, 2, 3]]
    assert repr(read) == "<TraceSet of 2 × 3 samples; 1 in the fixed group>"
    vcd.write_text(vcd.read_text() + "b10")
    with pytest.warns(UserWarning, match="as if cut short"):
        assert not leakline.read_waveforms([str(vcd)], **CUT).groups.size


def test_a_waveform_s_verdict_is_the_command_s(tmp_path, dump):
    vcd, groups = dump
    outcome = leakline.assess_waveforms(vcd, labels=np.array(groups), **CUT)
    options = [f"--{name}={value}" for name, value in CUT.items()]
    command("traces", vcd, *options, "--labels", tmp_path / "groups.txt", "--out", tmp_path)
    assert outcome.result.model_dump(mode="json") == json.loads(
        (tmp_path / "result.json").read_text()
    )
    assert (outcome.test().verdict, outcome.passed) == ("leak", False)
    assert abs(outcome.curves().design)[1] > outcome.curves().threshold


def test_a_waveform_s_verdict_spares_the_simulator_s_report(tmp_path, dump):
    (tmp_path / "junit.xml").write_text("Passed")
    leakline.assess_waveforms(dump[0], labels=dump[1], out=tmp_path, **CUT)
    assert (tmp_path / "junit.xml").read_text() == "Passed"
    assert leakline.load(tmp_path).test().verdict == "leak"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"labels": [0, 1]}, "the number of labels is 2, and the number of traces is 2,000"),
        ({"labels": [True]}, r"labels\[0\]: expected 0, 1, fixed or random, got True"),
        ({"order": 0}, "order: expected a whole number from 1 to 4"),
        ({"exclude": [(2, 1)]}, "exclude: expected a whole number from 2"),
        ({"granularity": "signals"}, 'Did you mean "signal"'),
    ],
)
def test_a_doubtful_test_of_waveforms_is_refused(dump, options, words):
    with pytest.raises(InputError, match=words):
        leakline.assess_waveforms(dump[0], **{"labels": dump[1], **CUT, **options})


def test_every_public_name_is_there_and_help_imports_none_of_them():
    assert all(getattr(leakline, name) for name in leakline.__all__)
    code = "import sys, leakline.cli; print({'numpy', 'pydantic', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_example_is_found_from_any_folder(cache, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert 'Did you mean "zkne"' in command("run", "--example", "-v", "zkn").err
    assert "--example takes no MANIFEST" in command("run", "--example", ".").err
