"""Whole leakage tests on circuits whose leakage is known."""

import pytest
from pipeline_support import CASES, CLOCKED, SHARED, problem, verdicts

from leakline import evaluate


def shares(project, steps, **test):
    return project.block(
        "register",
        values={"x": SHARED},
        drive={**CLOCKED, "steps": steps},
        leakage={"t": {"fixed": {"x": 0}, "traces": 5000, **test}},
    )


SIDE_BY_SIDE = [{"set": {"d": "x.0", "e": "x.1"}}, {"cycles": 1}]
IN_A_ROW = [{"set": {"d": "x.0"}}, {"set": {"d": "x.1"}}, {"cycles": 1}]


def test_shares_side_by_side_pass_with_what_the_verdict_covers(project):
    [test] = shares(project, SIDE_BY_SIDE).leakage
    assert (test.verdict, test.traces) == ("no-leak", 5000)
    assert test.max_t < test.threshold
    assert test.detectable_effect == pytest.approx(2 * (test.threshold + 1.28) / 5000**0.5)
    assert any("One fixed value" in note for note in test.notes)


def test_shares_in_a_row_leak_at_the_first_checkpoint(project):
    [test] = shares(project, IN_A_ROW).leakage
    assert (test.verdict, test.traces, test.timing_leak) == ("leak", 2048, False)
    assert test.peaks[0].cycle in (1, 2)


def test_without_randomness_masking_is_gone(project):
    assert verdicts(shares(project, SIDE_BY_SIDE, randomness="off")) == {"t": "leak"}


def test_a_leak_that_was_expected_and_not_found_fails(project):
    assert shares(project, SIDE_BY_SIDE, expect="leak").status == "fail"


def test_a_length_that_depends_on_the_secret_is_a_timing_leak(project):
    steps = [{"set": {"d": "x", "start": 1}}, {"set": {"start": 0}}, {"wait": {"done": 1}}]
    variant = project.block(
        "timer",
        values={"x": {"bits": 4}},
        drive={**CLOCKED, "steps": steps},
        # 7 is near the mean, so that it is the spread that gives it away.
        leakage={str(x): {"fixed": {"x": x}, "traces": 1000} for x in (1, 7)},
    )
    assert [(test.verdict, test.timing_leak) for test in variant.leakage] == [("leak", True)] * 2


def test_a_design_that_is_wrong_only_on_the_fixed_value_does_not_pass(project):
    project.write("model.py", "def low(x):\n    return 0 if x == 0xABCD else x & 0xFF\n")
    steps = [{"set": {"d": "x.0[7:0]", "e": "x.1[7:0]"}}, {"cycles": 1}]
    steps += [{"read": {"q": "y.0", "r": "y.1"}}]
    variant = project.block(
        "register",
        values={"x": {"bits": 16, "shares": 2}, "y": SHARED},
        drive={**CLOCKED, "steps": steps},
        reference="model.py:low",
        leakage={"t": {"fixed": {"x": 0xABCD}, "traces": 1000}},
    )
    assert problem(variant)[0] == "check"
    assert [test.verdict for test in variant.leakage] == ["inconclusive"]


@pytest.mark.skipif(not CASES.is_dir(), reason="the shared cases are not beside the checkout")
@pytest.mark.parametrize("engine", [None, "netlist"])
def test_the_gadgets_give_their_known_verdicts(cluster, engine):
    result = evaluate(CASES / "gadgets", cluster, skip=["ppa"], engine=engine)
    tests = [test for variant in result.variants.values() for test in variant.leakage]
    assert (len(tests), result.exit_status) == (20, 0)
    for test in tests:
        assert test.engine == ((engine or "vcd") if test.model == "toggles" else "netlist")
        assert test.verdict == test.expect
    assert result.variants["three-shares"].leakage[2].order == 3
    [finding] = result.variants["shares-in-a-row"].leakage[0].sources
    assert (finding.signal, finding.file, finding.line) == ("one_register.d", "gadgets.v", 9)


def test_a_design_that_is_held_in_reset_does_not_pass(project):
    variant = project.block(
        "register",
        values={"x": SHARED},
        drive={"clock": "clk", "tie": {"rst_n": 0}, "steps": SIDE_BY_SIDE},
        leakage={"t": {"fixed": {"x": 0}, "traces": 1000}},
    )
    assert "only the inputs toggle" in problem(variant)[1]
    assert [test.verdict for test in variant.leakage] == ["inconclusive"]


def test_a_vector_that_expects_0_does_not_show_that_a_design_ran(project):
    steps = [*SIDE_BY_SIDE, {"read": {"q": "y.0", "r": "y.1"}}]
    variant = project.block(
        "register",
        values={"x": SHARED, "y": SHARED},
        drive={"clock": "clk", "tie": {"rst_n": 0}, "steps": steps},
        vectors=[{"x": 0, "y": 0}],
        leakage={"t": {"fixed": {"x": 0}, "traces": 1000}},
    )
    assert "only the inputs toggle, and every vector expects 0" in problem(variant)[1]
