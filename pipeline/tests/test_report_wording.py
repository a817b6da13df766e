"""What people read of a verdict."""

import pytest
from test_report_samples import cpa, glitches, leak, no_leak, result_of, traced, waived

from leakline.report import attacks, conditions, findings, wording
from leakline.result import T_LIMIT, Instruction, LeakageResult, Peak, Probes, Source, VariantResult


def test_no_leak_states_its_model_traces_effect_and_limits():
    assert wording.verdict(no_leak()).text == "no leakage detected"
    assert wording.explanation(no_leak()) == (
        "No leakage detected at order 1 in the toggles model with 100,000 traces. "
        "The smallest effect that could have been seen is 0.045 σ. "
        "Glitches, and values that have no name in the RTL, were not assessed."
    )


def test_each_model_says_which_glitches_it_cannot_see():
    assert wording.explanation(leak()).endswith(" no name in the RTL, were not assessed.")
    on_gates = no_leak(netlist=glitches().netlist)
    assert wording.explanation(on_gates).endswith(" σ. Glitches were not assessed.")
    assert wording.explanation(glitches()).endswith(
        " σ. Glitches under other delays than the library's were not assessed."
    )
    assert "not assessed" not in wording.explanation(no_leak(model="probing"))


def test_a_netlist_is_described_with_its_delays_and_weights():
    assert conditions.setup(glitches()) == {
        "Netlist": "optimised and mapped to cells, with 9,743 gates and 1 flip-flop or latch",
        "Delays": "from the cell library",
        "Weights": "each net counts by its load",
    }


@pytest.mark.parametrize(
    ("gate", "where"),
    [("top.q.$3", "gate $3 of top.q"), ("top.n17", "net top.n17 ahead of top.q"), (None, "top.q")],
)
def test_a_gate_is_named_with_the_signal_that_it_feeds(gate, where):
    [found] = findings.of(leak(sources=[Source(signal="top.q", gate=gate, cycle=2, t=9)]))
    assert findings.sentence(found) == f"first at cycle 2 in {where}"


@pytest.mark.parametrize(
    ("test", "text", "tone", "said"),
    [
        (leak(), "leak", "bad", "confirmed on 2,048 fresh traces"),
        (leak(expect="leak"), "leak (expected)", "caution", "expects this leak"),
        (leak(timing_leak=True), "timing leak", "bad", "the traces' lengths"),
        (leak(timing_leak=True, expect="leak"), "timing leak (expected)", "caution", "Timing leak"),
        (waived(), "leak (waived)", "caution", "rest of the design no leakage was detected"),
        (leak(order=2, points=2), "leak", "bad", "order 2 in a pair of cycles"),
        (leak(randomness="off"), "leak", "bad", "Randomness was off"),
        (no_leak(expect="leak"), "expected leak not detected", "bad", "the check fails"),
        (
            LeakageResult(name="t", verdict="inconclusive", reason="nothing toggled"),
            "inconclusive",
            "caution",
            "fails the check: nothing toggled.",
        ),
    ],
)
def test_each_outcome_has_its_own_words(test, text, tone, said):
    label = wording.verdict(test)
    assert (label.text, label.tone) == (text, tone)
    assert said in wording.explanation(test)


@pytest.mark.parametrize(
    ("max_t", "text"),
    [(41.2, "41.2 > 5.9"), (T_LIMIT, "∞ > 5.9"), (5.92, "5.92 > 5.90"), (3.4, "3.4 ≤ 5.9")],
)
def test_measurement(max_t, text):
    assert wording.measurement(leak(max_t=max_t)) == f"|t| {text} after 2,048 traces"


def test_without_sources_the_strongest_peak_locates_a_leak():
    peaks = [Peak(where="top", cycle=1, t=8), Peak(where="top.sbox", cycle=4, t=-30)]
    assert findings.strongest_peak(leak(peaks=peaks)) == (
        "strongest at cycle 4 in top.sbox, and 1 more place"
    )


def test_the_earliest_and_the_strongest_findings_lead():
    assert [(f.number, f.rank, f.leading) for f in findings.of(traced())] == [
        (1, "first", True),
        (2, "also", True),
        (3, "also", False),
        (4, "strongest", True),
    ]


def test_a_pc_of_zero_is_shown_and_an_approximate_one_says_so():
    code = Instruction(function="main", approximate=True)
    source = Source(signal="s", cycle=0, t=9, pc=0, instruction="lw\ta0, 0(a1)", firmware=code)
    assert findings.instruction(source) == "pc 0x00000000: lw a0, 0(a1)"
    assert findings.firmware_place(source).startswith("in main (the last fetch")


def test_only_what_narrows_or_changes_a_test_is_listed():
    assert conditions.setup(leak()) == {}
    assert conditions.setup(leak(excluded=[(3, 3)])) == {"Excluded": "cycle 3"}
    assert conditions.setup(traced())["Excluded"] == "cycles 0 to 4, 54"


def test_a_waived_leak_is_counted_apart_and_its_figures_are_of_the_rest():
    tests = [waived(), leak(expect="leak"), waived().model_copy(update={"expect": "leak"})]
    result = result_of({"a": VariantResult(status="pass", leakage=tests)})
    assert wording.headline(result).endswith("with 1 expected leak and 2 waived leaks")
    assert wording.tally(result) == (
        "3 leakage tests: 1 found an expected leak, 2 found only waived leaks"
    )
    assert wording.measurement(waived()) == "elsewhere |t| 3.4 ≤ 5.9 after 100,000 traces"
    assert "expects" not in wording.explanation(waived())


@pytest.mark.parametrize(
    ("found", "expect", "text", "tone", "said"),
    [
        (True, True, "key recovered (expected)", "caution", "the check held"),
        (True, None, "key recovered", "caution", "not a check"),
        (True, False, "key recovered (unexpected)", "bad", "the check fails"),
        (False, True, "key not recovered (unexpected)", "bad", "the check fails"),
        (False, None, "key not recovered", "neutral", "not a check"),
        (False, False, "key not recovered", "good", "the check held"),
    ],
)
def test_an_attack_says_whether_its_check_held(found, expect, text, tone, said):
    attack = cpa(found=found, expect=expect)
    assert (attacks.label(attack).text, attacks.label(attack).tone) == (text, tone)
    assert said in attacks.explanation(attack)


def test_without_a_threshold_nothing_is_said_to_be_undetected():
    assert attacks.label(cpa(kind="snr", found=False, expect=None)).text == "measured, not judged"


def test_a_passing_run_does_not_hide_an_expected_leak_or_a_lack_of_tests():
    leaky = result_of({"a": VariantResult(status="pass", leakage=[leak(expect="leak")])})
    assert wording.headline(leaky) == "Every check held in 1 variant, with 1 expected leak"
    untested = result_of({"a": VariantResult(status="pass")})
    assert wording.tally(untested) == "Leakage was not assessed"


def test_a_probing_pass_says_how_much_rests_on_summaries():
    test = no_leak(model="probing", probes=Probes(count=3000, summarised=1200))
    assert wording.explanation(test).endswith("which can miss a leak: 1,200 of 3,000.")
    assert conditions.setup(test) == {"Probes": "3,000 over all cycles, 1,200 on summaries"}
    values_only = no_leak(model="probing", power="hamming-weight")
    assert wording.explanation(values_only).endswith(" Transitions were not assessed.")


def test_a_finding_says_what_its_probes_see():
    source = Source(signal="top.s", cycle=0, t=9, sees=["top.a[1]", "top.b"])
    assert findings.sight(source) == "a probe there sees top.a[1], top.b"
    pair = source.model_copy(update={"second_signal": "top.c", "sees": list("abcdefghij")})
    assert findings.sight(pair) == (
        "a probe there and one on top.c see a, b, c, d, e, f, g, h and 2 more"
    )
