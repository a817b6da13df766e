"""The metrics that follow from measurements, and budgets on them."""

import re
from pathlib import Path

import pytest
from cost_support import SIZES, VIEWS, costed, extended

from leakline import metrics, parts
from leakline.comparison import compare
from leakline.errors import InputError
from leakline.evaluation import budgets
from leakline.metrics import METRICS

TWO_VIEWS = {"ppa": {"views": VIEWS}}


def judged(limits, keys=None, base=None, **measured):
    keys = (keys or {}) | {"budgets": limits}
    comparison = compare(costed(keys, **measured), base)
    return [(budget.state, budget.detail) for budget in comparison.variants["it"].budgets]


def test_one_view_gives_plain_names_and_regions():
    assert costed({"operations": 4}).variants["it"].metrics == pytest.approx(
        {"cycles": 200, "instructions": 120, "time_us": 0.5, "code_bytes": 900, "data_bytes": 64}
        | {"area_um2": 1000, "area_ge": 1250, "cells": 500, "flip_flops": 20}
        | {"luts": 310, "fpga_flip_flops": 21}
        | {"critical_path_ns": 5, "slack_ns": 5, "max_mhz": 200}
        | {"power_mw": 1.1, "internal_mw": 0.6, "switching_mw": 0.4, "static_mw": 0.1}
        | {"energy_nj": 0.55, "cycles@key_schedule": 50, "instructions@key_schedule": 40}
    )


def test_several_views_each_have_their_metrics_and_the_first_gives_the_plain_ones():
    values = extended().variants["it"].metrics
    assert set(METRICS) <= set(values)
    for name in (name for name, metric in METRICS.items() if metric.per == "view"):
        assert values[name] == values[f"{name}@fast"]
    assert (values["time_us@slow"], values["slack_ns@slow"]) == (0.4, -1)
    assert values["energy_ratio@slow"] == pytest.approx(1.05 / 2)
    assert not any(name.startswith("area_um2@") for name in values)


@pytest.mark.parametrize(
    ("views", "files", "ratio"),
    [
        ({"other": {"mhz": 50}, "same": {"mhz": 100, "liberty": "slow.lib"}}, {}, 0.5),
        ({"own": {"mhz": 100, "liberty": "slow.lib"}}, {"slow.lib": "another corner"}, None),
        ({"own": {"mhz": 101, "liberty": "a.lib"}}, {}, None),
        ({"own": {"mhz": 100, "liberty": "a.lib", "constraints": "a.sdc"}}, {}, None),
    ],
)
def test_energy_is_set_against_the_baseline_only_in_a_like_view(views, files, ratio):
    ours = {"ppa": {"views": {"own": {"liberty": "a.lib"}}}, "budgets": {"energy_ratio": 0.9}}
    it = costed(ours, plain={"ppa": {"views": views}}, files=files, cycles=100).variants["it"]
    assert it.metrics.get("energy_ratio") == ratio
    assert it.status == ("pass" if ratio else "fail")
    assert any(note.startswith("Energy is not compared in own") for note in it.notes) != bool(ratio)


def test_modules_meet_the_baseline_whatever_its_top_is_called():
    sizes = SIZES | {"u_cpu.u_aes": 50}
    it = costed(plain={}, of_plain={"top": "bare"}, sizes=sizes).variants["it"]
    assert (it.baseline_areas["top.u_cpu"], it.baseline_areas["top.u_cpu.u_aes"]) == (900, 0)
    unsure = costed(plain={}, of_plain={"left_out": 1}, sizes=sizes).variants["it"]
    assert "top.u_cpu.u_aes" not in unsure.baseline_areas


def test_an_overhead_says_if_the_baseline_is_measured_otherwise():
    it = costed({"liberty": "a.lib"}, plain={}, boxes=["mem"]).variants["it"]
    assert it.notes[:2] == [
        'The area overhead is against another cell library, that of the baseline "plain".',
        'Only one of this variant and the baseline "plain" leaves out mem.',
    ]


@pytest.mark.parametrize(
    ("name", "value", "keys"),
    [
        ("power_mw@slow", 2.6, TWO_VIEWS),
        ("power_mw@default", 1.1, {}),
        ("cycles@key_schedule", 50, {}),
        ("area_um2@u_cpu.u_alu", 300, {}),
        ("cells@top.u_cpu", 450, {}),
    ],
)
def test_a_budget_on_a_view_region_or_module_is_absolute_or_relative(name, value, keys):
    assert judged({name: value}, keys)[0][0] == "held"
    assert judged({name: value * 0.999}, keys)[0][0] == "broken"
    unbudgeted = costed(keys)
    assert parts.value(unbudgeted.variants["it"], name) == value
    assert judged({name: "+0%"}, keys, unbudgeted)[0][0] == "held"
    assert judged({name: "-1%"}, keys, unbudgeted)[0][0] == "broken"


def test_a_budget_on_what_was_not_measured_is_broken():
    limits = {"cycles@keyschedule": "+5%", "area_um2@u_cpu.u_ali": 9e9, "luts": 9e9}
    assert judged(limits, {"ppa": {"skip_fpga": True}}) == [
        ("broken", 'it was not measured. Did you mean "key_schedule"?'),
        ("broken", 'it was not measured. Did you mean "u_cpu.u_alu"?'),
        ("broken", "it was not measured"),
    ]


@pytest.mark.parametrize(
    ("limit", "before", "now", "state"),
    [
        (0, None, 0, "held"),
        (0, None, -0.0001, "broken"),
        ("at least -0.5", None, -0.5, "held"),
        ("at least -0.5", -3, -0.75, "broken"),
        ("-0.5", -1, -1.5, "held"),
        ("-0.5", 4, 3.25, "broken"),
        ("10%", -2, -2.125, "held"),
        ("10%", -2, -2.25, "broken"),
        ("10%", 0, -0.125, "broken"),
        ("+0", 0, 0, "held"),
    ],
)
def test_slack_may_be_zero_or_negative(limit, before, now, state):
    base = None if before is None else costed(path_ns=10 - before)
    assert judged({"slack_ns": limit}, base=base, path_ns=10 - now)[0][0] == state


def test_a_signed_budget_for_slack_says_how_to_write_a_fixed_one():
    [budget] = costed({"budgets": {"slack_ns": "-0.1"}}).variants["it"].budgets
    assert budget.detail.endswith('A sign makes it a change: a fixed limit is "at least -0.1"')


@pytest.mark.parametrize(
    ("name", "limit", "message"),
    [
        ("powr_mw@slow", "1", 'which is no metric.\nDid you mean "power_mw"?'),
        ("speedup@slow", "1", "but speedup is not measured by view, region or module."),
        ("cycles@", "1", 'where "@" needs a region, of at most 200 printable characters.'),
        ("area_um2@" + "u" * 201, "1", 'where "@" needs a module'),
        ("area_um2@u\0", "1", 'where "@" needs a module'),
        ("slack_ns", "at most 1", 'In words, it is "at least -0.1".'),
        ("area_um2", "at most 2%", "Expected one such as 60 or +2%."),
    ],
)
def test_a_faulty_budget_is_named(name, limit, message):
    with pytest.raises(InputError, match=re.escape(message)):
        budgets.validate({name: limit})


def test_a_budget_on_a_view_that_does_not_exist_is_an_error_of_the_manifest(project):
    result = project.evaluate(
        "project: p\nvariants:\n  it:\n    sources: a.sv\n    top: top\n    drive: {clock: clk}\n"
        "    ppa: {views: {slow-250: {mhz: 250}}}\n    budgets: {power_mw@slow-25: 1}\n"
    )
    [problem] = result.variants["it"].problems
    assert result.exit_status == 2
    assert problem.message.endswith(
        'leakline.yml:8: variant "it" has a budget for "power_mw@slow-25", but no view "slow-25".\n'
        'Did you mean "slow-250"?'
    )


@pytest.mark.parametrize(
    ("name", "value", "text"),
    [
        ("power_mw@slow", 0.000012345, "0.00001234 mW"),
        ("energy_nj", 12345.6, "12,346 nJ"),
        ("energy_nj", 9.99996, "10.00 nJ"),
        ("static_mw", 0, "0 mW"),
        ("speedup", 0.001824, "0.0018×"),
        ("speedup", 0.28, "0.28×"),
        ("slack_ns", -0.0, "0.000 ns"),
        ("slack_ns", -0.0001, "-0.000 ns"),
    ],
)
def test_small_and_large_figures_stay_readable(name, value, text):
    assert metrics.find(name).format(value) == text


def test_the_manual_has_each_metric_once():
    text = (Path(__file__).parents[2] / "docs" / "metrics.md").read_text()
    rows = re.findall(r"^\| `(\w+)` \| (\S*) \| (lower|higher) \| (\w*) ?\|", text, re.M)
    assert rows == [(m.name, m.unit, m.better, m.per or "") for m in METRICS.values()]
