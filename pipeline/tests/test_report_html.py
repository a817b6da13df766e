"""The HTML of a result, without a browser."""

import re

from markupsafe import Markup, escape
from test_report_samples import explained, heat, leak, mixed, no_leak, result_of, saying

from leakline.report import plots
from leakline.report.html import badge, render_result
from leakline.result import T_LIMIT, Result, TTrace, VariantResult


def test_the_fragment_shows_every_part_of_a_result():
    html = render_result(mixed())
    for text in (
        *("14.90×", "+2.10%", "41,234.5 µm²", "leak (expected)", "timing leak", "sbox.sv:88"),
        *("no leakage detected", "0.045 σ", "it needs a netlist", "56 is above 50", "strat_i"),
        *("aes_core.key_store", "Leakage tests were skipped", "core.ex_stage.zkne"),
        *("Only one fixed value", "20240229", "5.040", "9f" * 32),
    ):
        assert text in html
    assert not re.search(r"secure|<script|style=|https?:", html, re.IGNORECASE)


def test_the_fragment_shows_causes_waivers_bounds_and_attacks_without_a_click():
    html = render_result(explained())
    assert not re.search(r"secure|<script|style=|https?:", html, re.IGNORECASE)
    text = Markup(re.sub(r"<details>.*?</details>", "", html, flags=re.DOTALL)).striptags()
    for words in (
        "First at cycle 9 in aes_core.u_sbox.t_q, rtl/sbox.sv:88, and 214 signals downstream.",
        *("t_q <= share0 ^ share1;", "15 more instances of that line", "cycles 40 and 700"),
        *("pc 0x000001a4: lw a5, 0(a4) in round, sw/aes.c:41", "t0 = T0[s0 & 255];"),
        *("leak (waived)", "The ciphertext is public", "Expires 2031-06-30", "expired waiver"),
        *("cycles 0 to 4, 54", "mode_i = 0x1", "plaintext = da39a3ee", "Hamming weight"),
        *("by cycle, order 2", "Max |t| by traces", "by module and cycle", "Key rank by traces"),
        *("SNR by cycle", "−log₁₀ p by cycle", "key recovered (expected)", "the check fails"),
    ):
        assert words in text


def test_a_result_with_only_the_required_fields_opens():
    source = {"signal": "top.q", "cycle": 3, "t": 9}
    variant = {"status": "fail", "leakage": [{"name": "t", "verdict": "leak", "sources": [source]}]}
    result = Result.model_validate({"project": "p", "seed": 1, "variants": {"v": variant}})
    assert "First at cycle 3 in top.q." in render_result(result).striptags()


def test_the_heat_map_names_a_shared_path_once_and_only_whole_instances():
    core = "wrapper.u_cipher_core"
    plot = plots.heat_map(leak(heat_map=heat(2, {f"{core}.u_sbox_a": {}, f"{core}.u_sbox_b": {}})))
    assert [row["label"] for row in plot.data["rows"]] == ["…u_sbox_a", "…u_sbox_b"]
    assert f"inside {core}." in plot.caption


def test_rounding_darkens_no_cell_of_a_test_that_found_nothing():
    test = no_leak(max_t=4.86, threshold=4.88, heat_map=heat(1, {"top": {0: 4.9}}))
    assert plots.heat_map(test).data["rows"][0]["t"] == [4.86]


def test_only_metrics_that_a_variant_has_get_a_column():
    html = render_result(result_of({"a": VariantResult(status="pass", metrics={"cycles": 3})}))
    assert "Cycles" in html
    assert "Area" not in html
    assert "data-plot" not in html


def test_users_text_is_escaped():
    text = "<b id='x'>\"&"
    html = render_result(saying(text))
    assert "<b id" not in html
    assert escape(text) in html
    assert "<b" not in badge(text)


def test_badges_differ_without_their_colour():
    states = ["pass", "fail", "error", "leak", "no-leak", "inconclusive"]
    states += ["queued", "running", "done", "cancelled"]
    assert len({badge(state).striptags() for state in states}) == len(states)
    assert "no leakage detected" in badge("no-leak")


def test_bars_are_multiples_of_their_own_baseline():
    speedup, area = (
        [(b["name"], b["ratio"]) for b in p.data["bars"]] for p in plots.comparisons(mixed())
    )
    assert speedup == [("bytewise", 1), ("zkne", 14.9), ("plain", 1), ("masked", 0.21)]
    assert area[:2] == [("bytewise", 1), ("zkne", 1.021)]


def test_an_infinite_t_does_not_set_the_scale():
    plot = plots.t_trace(leak(t_trace=TTrace(design=[1, -12], strongest=[T_LIMIT, -12])))
    assert (plot.data["reach"], plot.data["compressed"]) == (12, False)
    assert "infinite" in plot.caption


def test_a_test_without_points_has_no_plot():
    assert plots.t_trace(leak(timing_leak=True)) is None
    assert plots.t_trace(no_leak(t_trace=TTrace(design=[], strongest=[]))) is None
