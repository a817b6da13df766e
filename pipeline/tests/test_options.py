"""What a leakage test can ask for beyond the first order."""

import pytest
from pipeline_support import BYTE, CLOCKED, SHARED, problem, verdicts

from leakline.cause.findings import Inquiry
from leakline.errors import ToolError

SIDE_BY_SIDE = [{"set": {"d": "x.0", "e": "x.1"}}, {"cycles": 1}]


def run(project, steps=SIDE_BY_SIDE, top="register", values=None, drive=None, waivers=(), **test):
    return project.block(
        top,
        values=values or {"x": SHARED},
        drive={**CLOCKED, "steps": steps, **(drive or {})},
        waivers=list(waivers),
        leakage={"t": {"fixed": {"x": 0}, "traces": 4000, **test}},
    )


def only(variant):
    assert variant.problems == []
    [test] = variant.leakage
    return test


def test_the_lowest_order_that_fails_is_reported(project):
    test = only(run(project, order=4))
    assert (test.verdict, test.order, test.points) == ("leak", 2, 1)
    [source] = test.sources
    assert (source.signal, source.file) == ("register", "blocks.sv")
    assert "No signal leaks alone" in test.notes[0]


@pytest.mark.parametrize(("order", "verdict"), [(3, "no-leak"), (4, "leak")])
def test_four_shares_fail_at_the_fourth_order(project, order, verdict):
    steps = [{"set": {f"d[{share}]": f"x.{share}" for share in range(4)}}, {"cycles": 1}]
    test = only(run(project, steps, values={"x": {"bits": 1, "shares": 4}}, order=order))
    assert (test.verdict, test.order) == (verdict, order)


def test_shares_in_different_cycles_need_two_points(project):
    steps = [{"set": {"d": "x.0"}}, {"cycles": 2}, {"set": {"e": "x.1"}}]
    assert only(run(project, steps, order=2)).verdict == "no-leak"
    test = only(run(project, steps, points=2))
    assert (test.verdict, test.order, test.points) == ("leak", 2, 2)
    assert test.peaks[0].cycle in (0, 1)
    assert test.peaks[0].second_cycle == test.sources[0].second_cycle == 3


def test_one_fixed_value_can_hide_a_leak_that_a_list_finds(project):
    keys = {"steps": [{"set": {"d": "x"}}, {"cycles": 1}], "values": {"x": BYTE}}
    assert only(run(project, **keys, fixed={"x": 0x0F})).verdict == "no-leak"
    test = only(run(project, **keys, fixed={"x": [0x0F, 0x00, 0xFF]}))
    assert [(value.values, value.verdict) for value in test.fixed] == [
        ({"x": "0xf"}, "no-leak"),
        ({"x": "0x0"}, "leak"),
    ]


def test_fixed_values_share_alpha(project):
    one, two = (only(run(project, fixed=fixed)) for fixed in ({"x": 0}, [{"x": 0}, {"x": 1}]))
    assert (two.verdict, two.comparisons, two.notes) == ("no-leak", 2 * one.comparisons, [])


@pytest.mark.parametrize(
    ("exclude", "verdict", "cycles"),
    [
        ({"from": "load", "to": "loaded"}, "no-leak", [(2, 4)]),
        (["load", "loaded"], "no-leak", [(2, 4)]),
        ([{"from": "load"}], "no-leak", [(2, 5)]),
        ({"cycles": "2-4"}, "no-leak", [(2, 4)]),
        ({"cycles": [2, 4]}, "leak", [(2, 2), (4, 4)]),
        ({"to": "load"}, "leak", [(0, 1)]),
    ],
)
def test_an_excluded_window_is_left_out_and_shown(project, exclude, verdict, cycles):
    load = [{"set": {"d": "public", "e": 0}}, {"set": {"d": 0}}, {"cycles": 1}]
    steps = [*SIDE_BY_SIDE, {"mark": "load"}, *load, {"mark": "loaded"}, {"cycles": 1}]
    values, fixed = {"x": SHARED, "public": BYTE}, {"x": 0, "public": 0}
    test = only(run(project, steps, values=values, fixed=fixed, exclude=exclude))
    assert (test.verdict, test.excluded) == (verdict, cycles)


@pytest.mark.parametrize(("scope", "verdict"), [("u_good", "no-leak"), ("halves.u_b*", "leak")])
def test_scope(project, scope, verdict):
    assert only(run(project, top="halves", scope=scope)).verdict == verdict


@pytest.mark.parametrize(("granularity", "verdict"), [("design", "no-leak"), ("module", "leak")])
def test_a_scope_of_signals_is_still_tested_by_module(project, granularity, verdict):
    keys = {"drive": {"setup": SIDE_BY_SIDE[:1]}, "power": "hamming-weight"}
    test = only(run(project, top="rails", scope=["u_*.q", "e"], granularity=granularity, **keys))
    assert test.verdict == verdict


@pytest.mark.parametrize(
    "marks",
    [
        [{"together": [[{"cycles": 1}, {"mark": "load"}], [{"mark": "loaded"}]]}],
        [{"mark": "load"}, {"mark": "loaded"}, {"repeat": 2, "steps": [{"mark": "load"}]}],
    ],
)
def test_a_window_that_may_never_close_is_an_error(project, marks):
    variant = run(project, [*marks, *SIDE_BY_SIDE], exclude=["load", "loaded"])
    assert 'to "loaded", which need not follow it' in problem(variant)[1]


@pytest.mark.parametrize("exclude", ["0-1", [0, 1]])
def test_bare_cycles_to_exclude_get_their_spelling(project, exclude):
    assert "{cycles: 0-2}" in problem(run(project, exclude=exclude))[1]


def test_a_share_that_another_branch_overwrites_is_an_error(project):
    steps = [{"together": [{"set": {"d": "x.0"}}, {"set": {"d": "x.1"}}]}]
    assert 'sets port "d" in two branches' in problem(run(project, steps))[1]


def test_a_leak_stands_if_its_cause_cannot_be_found(project, monkeypatch):
    def fail(*_):
        raise ToolError("out of memory")

    monkeypatch.setattr(Inquiry, "run", fail)
    variant = run(project, top="halves", expect="leak")
    assert (variant.status, only(variant).sources) == ("pass", [])
    assert "cause could not be found: out of memory." in only(variant).notes[0]


def test_a_finding_names_the_guilty_line_once(project):
    [source] = only(run(project, top="halves")).sources
    assert (source.signal, source.cycle, source.file) == ("halves.joined", 0, "blocks.sv")
    assert source.text == "assign joined = d ^ e;"
    assert source.downstream == 1


def test_back_to_back_shows_what_one_operation_leaves_for_the_next(project):
    steps = [{"set": {"d": "x.0"}}, {"set": {"d": "m"}}, {"set": {"d": "x.1"}}]
    keys = {"steps": steps, "values": {"x": SHARED, "m": {"bits": 8, "random": True}}}
    assert only(run(project, **keys, back_to_back=True)).verdict == "no-leak"
    # The port's weight hides in this value. Its distance from the value before does not.
    keys = {"steps": [{"set": {"d": "x"}}], "values": {"x": BYTE}, "fixed": {"x": 0x0F}}
    assert only(run(project, **keys, drive={"warmup": 1})).verdict == "no-leak"
    assert only(run(project, **keys, back_to_back=True)).verdict == "leak"


def test_hamming_weight_does_not_see_a_transition(project):
    steps = [{"set": {"d": "x.0"}}, {"set": {"d": "x.1"}}]
    assert only(run(project, steps)).verdict == "leak"
    assert only(run(project, steps, power="hamming-weight")).verdict == "no-leak"


def test_noise_weakens_a_leak_as_theory_says(project):
    test = only(run(project, [{"set": {"d": "x"}}], values={"x": BYTE}, noise=10, traces=2000))
    assert test.max_t == pytest.approx(4 / (202 / 1000) ** 0.5, abs=3)


SEEDED = {
    "top": "remasker",
    "values": {"x": SHARED, "seed": {"bits": 32, "random": True}},
    "drive": {"setup": [{"set": {"seed": "seed", "load": 1}}, {"set": {"load": 0}}]},
}


def test_a_held_port_and_the_prng_that_then_never_changes(project):
    assert only(run(project, **SEEDED)).verdict == "no-leak"
    test = only(run(project, **SEEDED, hold={"load": 0}, fixed={"x": [0, 1]}))
    assert (test.verdict, test.hold) == ("leak", {"load": "0"})
    assert any("same value in every trace: remasker.state" in note for note in test.notes)


def test_a_share_that_is_never_set_is_an_error(project):
    assert "never set" in problem(run(project, [{"set": {"d": "x.0"}}]))[1]


@pytest.mark.parametrize(
    ("sharing", "vector"),
    [({}, "0xfe"), ({"modulus": 251}, "250"), ({"element": 4, "modulus": 13}, "0xc7")],
)
def test_arithmetic_shares_go_in_and_come_out(project, sharing, vector):
    value = {**SHARED, "sharing": "arithmetic", **sharing}
    variant = project.block(
        "register",
        values={"x": value, "y": value},
        drive={**CLOCKED, "steps": [*SIDE_BY_SIDE, {"read": {"q": "y.0", "r": "y.1"}}]},
        vectors=[{"x": vector, "y": vector}],
        leakage={"t": {"fixed": {"x": 0}, "traces": 4000}},
    )
    assert (verdicts(variant), variant.outputs_checked) == ({"t": "no-leak"}, 4)


def test_an_adder_joins_arithmetic_shares(project):
    steps = [{"set": {"a": "x.0", "b": "x.1"}}, {"cycles": 1}, {"read": {"q": "q"}}]
    variant = project.block(
        "adder",
        values={"x": {**SHARED, "sharing": "arithmetic"}, "q": BYTE},
        drive={**CLOCKED, "steps": steps},
        vectors=[{"x": 0x81, "q": 0x81}],
    )
    assert (variant.problems, variant.outputs_checked) == ([], 4)


@pytest.mark.parametrize(("period", "edges"), [(10, 20), (2.5, 80), (40, 5), (8, 25)])
def test_a_second_clock_runs_at_its_own_period(project, period, edges):
    project.describe(
        "domains",
        values={"first": BYTE, "last": BYTE},
        drive={
            "clock": {"clk": 10, "other": period},
            "reset": {"rst_n": 0},
            "steps": [{"read": {"q": "first"}}, {"cycles": 20}, {"read": {"q": "last"}}],
        },
    )
    [finished], [samples] = project.traces(1)
    first, last = finished.outputs["first"], finished.outputs["last"]
    counted = sum((n ^ n + 1).bit_count() for n in range(first, last))
    assert (last - first, len(samples), sum(samples)) == (edges, 20, 2 * 20 + 2 * edges + counted)


REASON = {"reason": "Known, and fixed in the next tape-out."}


def test_a_waived_leak_stays_visible_and_passes(project):
    waivers = [{"signal": "joined", **REASON}, {"module": "u_bad.q", "cycles": 1, **REASON}]
    variant = run(project, top="halves", waivers=[*waivers, {"signal": "u_good.q", **REASON}])
    test = only(variant)
    assert (variant.status, test.verdict, test.waived, test.traces) == ("pass", "leak", True, 4000)
    assert [waiver.state for waiver in test.waivers] == ["leaks", "leaks", "unused"]
    assert test.max_t < test.threshold < test.waivers[0].max_t


@pytest.mark.parametrize(
    "second",
    [
        {"signal": "u_good.q"},
        {"signal": "u_bad.q", "cycles": 0},
        {"signal": "u_bad.q", "expires": "2020-01-01"},
    ],
)
def test_any_other_leak_still_fails(project, second):
    variant = run(project, top="halves", waivers=[{"signal": "joined", **REASON}, second | REASON])
    test = only(variant)
    assert (variant.status, test.verdict, test.waived) == ("fail", "leak", False)
    assert [(source.signal, source.cycle) for source in test.sources] == [("halves.u_bad.q", 1)]
    assert (test.waivers[1].state == "expired") == ("expires" in second)


def test_a_module_s_waiver_covers_its_outputs_and_not_its_inputs(project):
    module = {"module": "u_bad", **REASON}
    variant = run(project, top="halves", waivers=[module])
    assert (variant.status, only(variant).sources[0].signal) == ("fail", "halves.joined")
    variant = run(project, top="halves", waivers=[module, {"signal": "joined", **REASON}])
    assert (variant.status, only(variant).waived) == ("pass", True)


def test_a_waiver_says_what_it_hides_at_a_higher_order(project):
    test = only(run(project, scope=["q", "r"], order=2, waivers=[{"signal": "q", **REASON}]))
    assert any("together with other signals was not assessed" in note for note in test.notes)


def test_a_waiver_for_nothing_is_an_error(project):
    variant = run(project, top="halves", waivers=[{"signal": "joint", **REASON}])
    assert (
        'waives "joint", which the design does not have.\nDid you mean "joined"?'
        in problem(variant)[1]
    )


def test_a_test_too_large_for_memory_is_refused_before_it_runs(project):
    variant = run(project, [*SIDE_BY_SIDE, {"cycles": 20_000}], points=2, granularity="signal")
    kind, message = problem(variant)
    assert kind == "input"
    assert "too large for memory" in message
    assert "Narrow the test with scope" in message
    assert not any(event.done for event in project.events)
