"""What people read of a verdict."""

import pytest
from test_report_samples import leak, no_leak, result_of

from leakline.report import wording
from leakline.result import T_LIMIT, LeakageResult, Peak, VariantResult


def test_no_leak_states_its_model_traces_effect_and_limits():
    assert wording.verdict(no_leak()).text == "no leakage detected"
    assert wording.explanation(no_leak()) == (
        "No leakage detected at order 1 in the toggles model with 100,000 traces. "
        "The smallest effect that could have been seen is 0.045 σ. Glitches were not assessed."
    )


def test_only_the_toggles_model_disclaims_glitches():
    assert "Glitches were not assessed" in wording.explanation(leak())
    assert "not assessed" not in wording.explanation(no_leak(model="glitches"))


@pytest.mark.parametrize(
    ("test", "text", "tone", "said"),
    [
        (leak(), "leak", "bad", "confirmed on 2,048 fresh traces"),
        (leak(expect="leak"), "leak (expected)", "caution", "expects this leak"),
        (leak(timing_leak=True), "timing leak", "bad", "the traces' lengths"),
        (leak(timing_leak=True, expect="leak"), "timing leak (expected)", "caution", "Timing leak"),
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
    assert wording.locations(leak(peaks=peaks)) == [
        "strongest at cycle 4 in top.sbox, and 1 more place"
    ]


def test_a_passing_run_does_not_hide_an_expected_leak_or_a_lack_of_tests():
    leaky = result_of({"a": VariantResult(status="pass", leakage=[leak(expect="leak")])})
    assert wording.headline(leaky) == "Every check held in 1 variant, with 1 expected leak"
    untested = result_of({"a": VariantResult(status="pass")})
    assert wording.tally(untested) == "Leakage was not assessed"
