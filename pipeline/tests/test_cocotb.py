"""A cocotb bench as the stimulus, against the same stimulus written as steps."""

import shutil
from dataclasses import replace

import pytest
import yaml
from pipeline_support import DESIGNS, Project, problem, verdicts

from leakline import manifest
from leakline.cocotb import bench, files
from leakline.cocotb.host.failures import MistakeError
from leakline.cocotb.host.values import Value
from leakline.comparison import weakening
from leakline.comparison.definition import define
from leakline.errors import CheckError, InputError
from leakline.evaluation.digests import digests
from leakline.evaluation.plan import plan
from leakline.project.checkout import Checkout
from leakline.sim.session import Simulator
from leakline.sim.stimulus import Stimulus
from leakline.sim.view import View
from leakline.store import Store

NIBBLES = {"bits": 4, "shares": 2}
BLOCK = {"bytes": 5, "shares": 2, "layout": "interleaved"}
VALUES = dict.fromkeys("abqx", NIBBLES) | {"plain": {"bits": 4}, "echo": {"bits": 4}}
VALUES |= {"block": BLOCK, "copied": BLOCK}
WIRES = {"clock": {"clk": 10, "slow_clk": 25}, "reset": {"rst_n": 0}, "random": ["z"]}
MULTIPLY = [
    {"set": {"a0": "a.0", "a1": "a.1", "b0": "b.0", "b1": "b.1"}},
    {"cycles": 1},
    {"read": {"q0": "q.0", "q1": "q.1"}},
]


class Benched(Project):
    def __init__(self, folder, cluster):
        super().__init__(folder, cluster)
        for name in ("benched.sv", "benches.py"):
            shutil.copy(DESIGNS / name, folder)

    def drive(self, how, keys=None, /, drive=None, **others):
        """By a function of benches.py with more keys of `cocotb`, or by a list of steps."""
        cocotb = {"function": f"benches.py:{how}", **(keys or {})}
        stimulus = {"steps": how} if isinstance(how, list) else {"cocotb": cocotb}
        drive = WIRES | stimulus | (drive or {})
        design = {"sources": ["benched.sv"], "parameters": {"Depth": 3}, "values": VALUES}
        self.describe("benched", **design, drive=drive, **others)
        return self

    def observe(self, test=None, traces=range(40)):
        """What a test sees: its observers, and the toggles of each in each cycle of each trace."""
        build = self.build()
        program, stimulus, view = build.program(test), Stimulus(1), View()
        if test:
            planned = plan(test, build.spec, program, 1)
            stimulus, view = planned.stimuli[0], planned.view
        view = replace(view, granularity="signal")
        with Simulator(build.model(), program).start(self.cluster.store, view) as session:
            runs = [(run.inputs, run.outputs, run.cycles) for run in session.run(stimulus, traces)]
            samples = [each.samples.tolist() for each in session.record(stimulus, traces)]
            return session.observers, runs, samples

    def result(self):
        return self.evaluate().variants["it"]


@pytest.fixture
def it(tmp_path, cluster):
    return Benched(tmp_path / "my projéct", cluster)


def test_every_signal_toggles_as_under_steps(it):
    fixed = {"fixed": {"a": 0}}
    tests = {
        "held": fixed | {"hold": {"z": 5, "b0[1]": 1}, "back_to_back": True},
        "off": fixed | {"randomness": "off"},
    }
    for test in (None, *tests):
        ours = it.drive("multiply", leakage=tests).observe(test)
        assert ours == it.drive(MULTIPLY, leakage=tests).observe(test)
        assert any(name.endswith("cross0") for name in ours[0])
        assert len({str(trace) for trace in ours[2]}) > 5


def test_setup_warmup_and_marks_are_those_of_steps(it):
    # The mark that starts the window is made in the middle of cycle 1, which stays observed.
    steps = [{"set": {"a0": "a.0"}}, {"mark": "half"}, {"set": {"a1": "a.1"}}, {"mark": "whole"}]
    tests = {"t": {"fixed": {"a": 0}, "exclude": [{"to": "half"}, {"from": "whole"}]}}
    ours = it.drive("marked", {"setup": "load"}, leakage=tests).observe("t")
    setup = {"setup": [{"set": {"b0": "b.0", "b1": "b.1"}}]}
    assert ours == it.drive([*steps, {"cycles": 2}], drive=setup, leakage=tests).observe("t")
    assert [row[0] > 0 for row in ours[2][0]] == [False, True, False, False]


def test_a_bench_on_the_falling_edge_gets_the_verdict_of_flip_flops(it):
    tests = {"t": {"fixed": {"x": 0}, "traces": 1000, "scope": "u_handover"}}
    steps = [{"set": {"d": "x.0", "e": "x.1"}}, {"set": {"d": 0, "e": 0}}, {"cycles": 1}]
    theirs = it.drive(steps, leakage=tests).observe()
    assert it.drive("hand_over", leakage=tests).observe() == theirs
    found = it.result()
    assert verdicts(found) == {"t": "no-leak"}
    assert "between rising edges" in found.leakage[0].notes[0]


def test_late_inputs_do_not_hide_a_leak(it):
    tests = {"t": {"fixed": {"x": 0}, "traces": 1000, "scope": "u_turn.picked"}}
    [test] = it.drive("turn", leakage=tests, check_runs=2).result().leakage
    assert test.verdict == "leak"
    assert (test.sources[0].file, test.sources[0].cycle) == ("benched.sv", 1)


def test_as_driven_counts_each_change_in_a_cycle(it):
    observers, runs, samples = it.drive("pulse", {"timing": "as-driven"}).observe()
    column = observers.index("benched.d")
    for (inputs, _, _), trace in zip(runs, samples, strict=True):
        assert trace[0][column] >= inputs["x"].bit_count()
    assert max(trace[0][column] for trace in samples) > 4


@pytest.mark.parametrize(
    ("function", "taken", "given"), [("copy", "block", "copied"), ("slow", "plain", "echo")]
)
def test_values_pass_through_wide_ports_and_other_clocks(it, function, taken, given):
    _, runs, _ = it.drive(function).observe(traces=range(8))
    assert [outputs[given] for _, outputs, _ in runs] == [inputs[taken] for inputs, _, _ in runs]


def test_a_trace_is_the_same_in_any_shard(it):
    _, runs, samples = it.drive("remask").observe(traces=range(20))
    assert it.observe(traces=range(13, 20))[2] == samples[13:]
    assert {cycles for _, _, cycles in runs} == {2, 3}
    assert "pauses at random" in it.build().program().notes[0]


def test_outputs_are_checked_attacks_run_and_the_netlist_is_refused(it):
    vector = {"a": 12, "b": 10, "q": 8}
    tests = {"glitches": {"fixed": {"a": 0}, "model": "glitches"}}
    attacks = {"chi2": {"kind": "chi2", "fixed": {"a": 0}, "traces": 1000, "randomness": "off"}}
    it.drive("multiply", vectors=[vector], leakage=tests, attacks=attacks, check_runs=2)
    found = it.result()
    assert found.attacks[0].found
    assert (found.outputs_checked, found.leakage[0].verdict) == (4, "inconclusive")
    assert "cannot drive the netlist engine, as model: glitches needs" in problem(found)[1]


def test_a_held_share_leaves_nothing_to_test(it):
    it.drive("multiply", leakage={"t": {"fixed": {"a": 0}, "hold": {"a1": 0}}})
    with pytest.raises(InputError, match="some of its shares are held"):
        it.observe("t")


@pytest.mark.parametrize(
    ("function", "kind", "message"),
    [
        ("ignores", InputError, 'takes "x", and never applies it to a port'),
        ("overwrites", InputError, "never applies share 0 of it"),
        ("halves", InputError, "applies no bit of it in all its shares"),
        ("hangs", CheckError, r"still waited at benches.py:\d+ after 50 cycles"),
        ("spins", CheckError, r"ran for 2 s at benches.py:\d+ and let no cycle pass"),
        ("asserts_late", CheckError, r"assertion at benches.py:\d+: assert x != \(15, 15\)"),
        ("monitored", InputError, r"raised KeyError at benches.py:\d+: 'lost'"),
        ("ends", InputError, "ended its test before its function had returned"),
        ("looks_inside", InputError, r'(?s)"wide_d" at .* no port of benched.*mean "wide_q"'),
        ("remembers", InputError, "did something else when it was given the same trace"),
        ("dated", InputError, "(?s)ModifiableObject.*written for cocotb 1"),
        ("draws", InputError, "did something else when it was given the same trace"),
        ("pulse", InputError, 'changes "d" at 5 ns, before any rising edge has seen'),
        ("too_late", InputError, "outputs differ from 0 ns on"),
        ("clocks", InputError, 'drives the clock "clk" out of step with leakline, at 2 ns'),
        ("writes_random", InputError, r'writes "z" at benches.py:\d+, which is in drive.random'),
        ("forces", InputError, 'forces or releases "d"'),
        ("misspells", InputError, r'(?s)"plian" in "misspells".*mean "plain"'),
        ("skips_a_mark", InputError, "has other marks in one trace"),
    ],
)
def test_a_faulty_bench_fails_clearly(it, monkeypatch, function, kind, message):
    if function == "spins":
        monkeypatch.setattr(bench, "_PATIENCE", 2)
    with pytest.raises(kind, match=message):
        it.drive(function, drive={"limit": 50}).observe(traces=range(2000))


@pytest.mark.parametrize(("interleaved", "packed"), [(False, 0x0A_03), (True, 0b1000_1101)])
def test_shares_are_packed_by_their_layout(interleaved, packed):
    value = Value("x", 8, 2, None, interleaved, 1)
    shares = value.take(bytes([0, 3, 10]))
    assert (shares, shares.packed) == ((3, 10), packed)
    assert value.give(packed) == value.give([3, 10]) == bytes([3, 10])
    for wrong in (1 << 16, -1, [3], [3, 256], "3", b"\3\n"):
        with pytest.raises(MistakeError, match="Expected a list of 2 shares"):
            value.give(wrong)


def test_the_gate_sees_the_files_of_a_bench_and_no_others(tmp_path):
    project, store = Benched(tmp_path / "p", None), Store(tmp_path / "store")
    project.write("benches.py", "import cocotb, bus\nfrom kit.axi import Master")
    others = ["bus.py", "kit/axi.py", "words.py", "kat/one.rsp", "test_other.py", "kit/notes.txt"]
    for name in others:
        project.write(name, "from words import split" if name == "bus.py" else "")

    def definition(**keys):
        project.drive("run", {"files": "kat", **keys}, leakage={"t": {"fixed": {"a": 0}}})
        loaded = manifest.load(project.manifest, project.folder)
        variant = loaded.variants["it"]
        checkout = Checkout(variant, loaded.repository, store)
        assert len(files.gather(variant.spec.drive.cocotb, variant, checkout).paths) == 5
        return define(variant.spec, None, digests(variant, loaded.repository, store))

    def losses(old, new):
        return [change.path for change in weakening.between(old, new) if change.loss]

    assert losses(definition(), definition(period="10.0")) == []
    assert losses(definition(), definition(timing="as-driven")) == [("drive", "cocotb")]
    for name in others:
        before = definition()
        with (project.folder / name).open("a") as file:
            file.write("\n# edited")
        expected = [("digests", "drive.cocotb")] if name in others[:4] else []
        assert losses(before, definition()) == expected


def test_the_files_of_a_design_do_not_replace_those_of_its_bench(it):
    it.write("real.py", "async def run(dut):\n    raise KeyError(open('table.hex').read())")
    it.write("table.hex", "ours")
    it.write("other/real.py", "async def run(dut):\n    raise KeyError('theirs')")
    it.write("other/table.hex", "theirs")

    def bring(name):
        rtl = {"files": ["benched.sv", {f"other/{name}": {"file_type": "user"}}]}
        rtl["file_type"] = "systemVerilogSource"
        core = {"name": "::it", "filesets": {"rtl": rtl}}
        core["targets"] = {"default": {"filesets": ["rtl"], "toplevel": "benched"}}
        it.write("it.core", f"CAPI=2:\n{yaml.safe_dump(core)}")
        drive = WIRES | {"cocotb": {"function": "real.py:run", "files": "table.hex"}}
        it.describe("benched", core="::it", parameters={"Depth": 3}, drive=drive)
        it.build().program()

    with pytest.raises(InputError, match=r"KeyError.*ours"):
        bring("real.py")
    with pytest.raises(InputError, match=r'two files called "table\.hex"'):
        bring("table.hex")
