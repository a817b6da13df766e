"""Driving a block, and the traces that come of it."""

import pytest
from pipeline_support import ADDER, BYTE, CLOCKED, SHARED, verdicts

from leakline.errors import CheckError
from leakline.evaluation.engine import Engine
from leakline.manifest.simulated import Simulated
from leakline.sim.stimulus import Stimulus


def test_a_sample_is_the_toggles_of_one_cycle(project):
    steps = [{"set": {"d": "x"}}, {"set": {"d": 0}}, {"cycles": 2}]
    project.describe("register", values={"x": BYTE}, drive={**CLOCKED, "steps": steps})
    for run, samples in zip(*project.traces(20), strict=True):
        weight = run.inputs["x"].bit_count()
        assert samples == [2 + weight, 2 + 2 * weight, 2 + weight, 2]


def test_every_trace_starts_from_the_same_state(project):
    steps = [{"set": {"d": "x", "en": 1}}, {"set": {"en": 0}}, {"cycles": 1}, {"read": {"q": "q"}}]
    project.describe("gated", values={"x": BYTE, "q": BYTE}, drive={"clock": "clk", "steps": steps})
    runs, samples = project.traces(5, Stimulus(1, constant=(("x", b"\x5b"),)))
    assert [run.outputs["q"] for run in runs] == [0x5B] * 5
    assert samples == [samples[0]] * 5


def test_a_combinational_block_has_no_clock(project):
    variant = project.block(
        "parity",
        values={"x": BYTE, "q": {"bits": 1}},
        drive={"steps": [{"set": {"d": "x"}}, {"read": {"q": "q"}}]},
        vectors=[{"x": 7, "q": 1}, {"x": 3, "q": 0}],
        leakage={"t": {"fixed": {"x": 0}, "traces": 1000}},
    )
    assert (verdicts(variant), variant.status) == ({"t": "leak"}, "fail")


@pytest.mark.parametrize("endian", ["big", "little"])
def test_a_value_goes_through_handshakes_word_by_word(project, endian):
    send = {"in_data": "x", "valid": "in_valid", "ready": "in_ready"}
    receive = {"out_data": "y", "valid": "out_valid", "ready": "out_ready"}
    variant = project.block(
        "stream",
        values={"x": {"bytes": 3, "endian": endian}, "y": {"bytes": 3}},
        drive={**CLOCKED, "steps": [{"together": [{"send": send}, {"receive": receive}]}]},
        vectors=[{"x": "0011f0", "y": "ffee0f"}],
    )
    assert (variant.problems, variant.outputs_checked) == ([], 4)


def test_a_constant_is_sent_as_one_word(project):
    send = {"in_data": ["0x11", "x", 0], "valid": "in_valid", "ready": "in_ready"}
    receive = {"out_data": "y", "valid": "out_valid", "ready": "out_ready"}
    variant = project.block(
        "stream",
        values={"x": {"bytes": 1}, "y": {"bytes": 3}},
        drive={**CLOCKED, "steps": [{"together": [{"send": send}, {"receive": receive}]}]},
        vectors=[{"x": "f0", "y": "ee0fff"}],
    )
    assert (variant.problems, variant.outputs_checked) == ([], 4)


@pytest.mark.parametrize("engine", ["vcd", "netlist"])
def test_a_constant_that_is_received_must_be_that_word(project, engine):
    def runs(first):
        send = {"in_data": ["0x11", "x", 0], "valid": "in_valid", "ready": "in_ready"}
        receive = {"out_data": [first, "y", "0xff"], "valid": "out_valid", "ready": "out_ready"}
        steps = [{"together": [{"send": send}, {"receive": receive}]}]
        project.describe("stream", values={"x": BYTE, "y": BYTE}, drive=CLOCKED | {"steps": steps})
        build = project.build()
        simulator = Engine.of(build, Simulated(engine=engine), (), build.program()).simulator
        with simulator.start(build.store) as session:
            return list(session.run(Stimulus(1), range(8)))

    assert {run.inputs["x"] ^ run.outputs["y"] for run in runs("0xee")} == {0xFF}
    with pytest.raises(CheckError, match='expected 0xef as word 0 on "out_data"'):
        runs("0xef")


def test_bytes_slices_and_repeat(project):
    turn = [{"set": {"d": "x[i]"}}, {"cycles": 1}, {"read": {"q[3:0]": "y[4*i+3:4*i]"}}]
    variant = project.block(
        "register",
        values={"x": {"bytes": 3}, "y": {"bits": 12}},
        drive={**CLOCKED, "steps": [{"repeat": 3, "steps": turn}]},
        vectors=[{"x": "a1b2c3", "y": "0x321"}],
    )
    assert (variant.problems, variant.metrics["cycles"]) == ([], 6)


@pytest.mark.parametrize(("layout", "second"), [("packed", "4"), ("interleaved", "1")])
def test_share_layouts(project, layout, second):
    project.describe(
        "register",
        values={"x": {"bits": 4, "shares": 2, "layout": layout}, "y": BYTE},
        drive={
            **CLOCKED,
            "steps": [{"set": {"d": "x.shares"}}, {"cycles": 1}, {"read": {"q": "y"}}],
        },
    )
    for run in project.traces(20)[0]:
        assert (run.outputs["y"] ^ run.outputs["y"] >> int(second)) & 1 == run.inputs["x"] & 1


@pytest.mark.parametrize("where", range(5))
def test_what_verilator_leaves_out_by_default_is_observed(project, where):
    variant = project.block(
        "hider",
        parameters={"Where": where},
        values={"x": SHARED},
        drive={"clock": "clk", "steps": [{"set": {"d": "x.0", "e": "x.1"}}, {"cycles": 1}]},
        leakage={"t": {"fixed": {"x": 0}, "traces": 2000}},
    )
    assert verdicts(variant) == {"t": "leak" if where < 4 else "no-leak"}
    assert [name.rpartition(".")[2] for name in variant.unobserved] == ["analogue"]


def test_a_python_reference_checks_random_inputs(project):
    project.write("model/wrap.py", "MODULUS = 256\n")
    project.write(
        "model/add.py", "import wrap\ndef add(a, b):\n    return (a + b) % wrap.MODULUS\n"
    )
    variant = project.evaluate(ADDER + "    reference: model/add.py:add\n").variants["sum"]
    assert (variant.status, variant.outputs_checked) == ("pass", 204)


def test_speedup_is_per_operation_and_budgets_are_judged(project):
    slow = "[{set: {a: a, b: b}}, {cycles: 7}, {read: {q: q}}]"
    text = (
        ADDER + f"  slow: {{extends: sum, baseline: sum, operations: 2, drive: {{steps: {slow}}},"
    )
    text += " budgets: {cycles: 7, speedup: 0.5, area_um2: 1000, cells: +2%}}\n"
    result = project.evaluate(text, variants=["slow"], skip=[])
    [variant] = result.variants.values()
    assert (variant.metrics["speedup"], variant.metrics["area_overhead_pct"]) == (0.5, 0)
    assert [budget.state for budget in variant.budgets] == ["broken", "held", "held", "skipped"]
    assert (variant.status, result.exit_status) == ("fail", 1)


def test_unpacked_structs_are_restored_and_observed(project):
    variant = project.block(
        "records",
        values={"x": BYTE, "q": BYTE},
        drive={"clock": "clk", "steps": [{"set": {"d": "x"}}, {"cycles": 1}, {"read": {"q": "q"}}]},
        vectors=[{"x": 5, "q": 5}],
        leakage={"t": {"fixed": {"x": 0}, "traces": 1000, "scope": "table_q"}},
    )
    assert (verdicts(variant), variant.unobserved) == ({"t": "leak"}, [])


def test_an_inout_is_driven_and_read_and_a_log_is_dropped(project):
    steps = [{"set": {"io": "x"}}, {"read": {"q": "seen"}}]
    steps += [{"set": {"io": 0, "oe": 1, "d": "y"}}, {"read": {"io": "sent"}}]
    values = dict.fromkeys(("x", "y", "seen", "sent"), BYTE)
    vectors = [{"x": 0x12, "y": 0x34, "seen": 0x12, "sent": 0x34}]
    variant = project.block("pads", values=values, drive={"steps": steps}, vectors=vectors)
    assert (variant.problems, variant.outputs_checked) == ([], 4)
    assert not list(project.cluster.store.root.rglob("pads.log"))


def test_verilog_may_use_names_that_systemverilog_reserves(project):
    project.write(
        "old.v", "module old (input [7:0] rand, output [7:0] do); assign do = ~rand; endmodule"
    )
    drive = {"steps": [{"set": {"rand": "x"}}, {"read": {"do": "y"}}]}
    keys = {"values": {"x": BYTE, "y": BYTE}, "vectors": [{"x": 1, "y": 254}]}
    project.describe("old", sources=["old.v"], drive=drive, **keys)
    variant = project.evaluate(skip=[]).variants["it"]
    assert (variant.problems, variant.metrics["cells"]) == ([], 8)
