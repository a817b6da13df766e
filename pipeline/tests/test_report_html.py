"""The HTML of a result, without a browser."""

import re

from markupsafe import escape
from test_report_samples import leak, mixed, no_leak, result_of, saying

from leakline.report import plots
from leakline.report.html import badge, render_result
from leakline.result import T_LIMIT, TTrace, VariantResult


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
