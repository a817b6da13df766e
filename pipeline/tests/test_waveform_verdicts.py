"""``leakline traces --labels``: verdicts on another simulator's waveforms."""

import random

import pytest
from waveform_support import DECLARATIONS, refusal, traces, write_operations

from leakline import Result

CUT = ("--clock", "clk", "--trigger", "start", "--scope", "dut")
IDLE = (0, 0)


def unmasked(secret, mask):
    return [IDLE, (mask, secret), IDLE]


def masked(secret, mask):
    return [IDLE, (mask, secret ^ mask), IDLE]


def shares_apart(secret, mask):
    return [IDLE, (mask, 0), (mask, secret ^ mask)]


def dual_rail(secret, mask):
    return [IDLE, (secret, secret ^ 255), IDLE, (mask, 0), IDLE]


def slow_for_zero(secret, mask):
    return masked(secret, mask) + [IDLE] * (secret == 0)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def experiment(folder, design, count=2000):
    """The operations, after their labels are written."""
    dice = random.Random(1)
    groups = [dice.randrange(2) for _ in range(count)]
    (folder / "labels").write_text("".join(f"{group}\n" for group in groups))
    return [design(group * dice.randrange(256), dice.randrange(256)) for group in groups]


def assessed(folder, design, *options):
    vcd = write_operations(folder / "sim.vcd", experiment(folder, design))
    outcome = traces(vcd, *CUT, "--labels", "labels", "--json", *options)
    [test] = outcome.json["variants"]["tb.dut"]["leakage"]
    assert outcome.status == {"no-leak": 0, "leak": 1}[outcome.json["verdict"]]
    return test


@pytest.mark.parametrize(
    ("beside", "junit"), [("leakline.sarif", "<failure"), ("sim.log", "Passed")]
)
def test_a_leak_is_placed_and_reported(tmp_path, beside, junit):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / beside).touch()
    (tmp_path / "out/junit.xml").write_text("Passed")
    test = assessed(tmp_path, unmasked, "--out", "out")
    assert junit in (tmp_path / "out/junit.xml").read_text()
    assert (test["verdict"], test["order"]) == ("leak", 1)
    assert test["peaks"][0]["where"] == "tb.dut.inner"
    assert test["peaks"][0]["cycle"] in (1, 2)
    assert Result.model_validate_json((tmp_path / "out/result.json").read_text()).status == "fail"
    assert "tb.dut.inner" in (tmp_path / "out/report.html").read_text()


def test_masking_holds_at_first_order_and_not_at_second(tmp_path):
    test = assessed(tmp_path, masked)
    assert (test["verdict"], test["traces"]) == ("no-leak", 2000)
    test = assessed(tmp_path, masked, "--order", 2)
    assert (test["verdict"], test["order"]) == ("leak", 2)


def test_shares_in_different_cycles_leak_in_pairs_only(tmp_path):
    assert assessed(tmp_path, shares_apart, "--exclude", 0, "--order", 2)["verdict"] == "no-leak"
    test = assessed(tmp_path, shares_apart, "--exclude", 0, "--points", 2)
    assert (test["verdict"], test["points"]) == ("leak", 2)


def test_a_leak_that_the_sum_hides_shows_by_module(tmp_path):
    assert assessed(tmp_path, dual_rail, "--granularity", "design")["verdict"] == "no-leak"
    assert assessed(tmp_path, dual_rail)["verdict"] == "leak"


def test_an_excluded_window_is_left_out_and_shown(tmp_path):
    test = assessed(tmp_path, dual_rail, "--exclude", "1-2")
    assert (test["verdict"], test["excluded"]) == ("no-leak", [[1, 2]])


def test_a_length_that_follows_the_group_is_a_timing_leak(tmp_path):
    assert assessed(tmp_path, slow_for_zero)["timing_leak"]


def test_a_folder_of_files_is_read_in_the_order_of_their_numbers(tmp_path):
    (tmp_path / "runs").mkdir()
    for number, operation in enumerate(experiment(tmp_path, unmasked, 1000)):
        write_operations(tmp_path / "runs" / f"t{number}.vcd", [operation])
    outcome = traces("runs", "--clock", "clk", "--labels", "labels")
    assert outcome.status == 1
    assert "found a leak" in outcome.out


@pytest.mark.parametrize(
    ("design", "count", "options", "message"),
    [
        (unmasked, 999, [], "There is no verdict: a test needs 1,000 traces, and there are 999."),
        (lambda *_: [IDLE, IDLE], 1000, [], "There is no verdict: nothing that is observed"),
        (unmasked, 1000, ["--exclude", "0-2"], "There is no verdict: nothing that is observed"),
        (unmasked, 1000, ["--exclude", "3-9"], "--exclude 3-9: the last cycle is 2."),
        (lambda *_: [IDLE] * 20_000, 1, ["--points", 2], "The test is too large for memory"),
    ],
)
def test_a_test_that_could_find_nothing_is_an_error(tmp_path, design, count, options, message):
    vcd = write_operations(tmp_path / "sim.vcd", experiment(tmp_path, design, count))
    assert refusal(vcd, *CUT, "--labels", "labels", *options).startswith(message)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("0\n" * 1000, "There are 1,000, with 0 in the random group."),
        ("0\n1\n" * 499, "the number of labels is 998, and the number of traces is 1,000."),
        ("0\n1\n" * 501, "the number of labels is 1,002, and the number of traces is 1,000."),
    ],
    ids=["one group", "too few", "too many"],
)
def test_labels_that_do_not_fit_are_an_error(tmp_path, labels, message):
    vcd = write_operations(tmp_path / "sim.vcd", experiment(tmp_path, masked, 1000))
    (tmp_path / "labels").write_text(labels)
    assert refusal(vcd, *CUT, "--labels", "labels").endswith(message)


def test_files_whose_signals_differ_are_an_error(tmp_path):
    (tmp_path / "a.vcd").write_text(f"{DECLARATIONS}#0\n")
    (tmp_path / "b.vcd").write_text(DECLARATIONS.replace("8 b b", "8 b other") + "#0\n")
    assert refusal("a.vcd", "b.vcd") == (
        "The waveforms differ in their signals: a.vcd has tb.dut.inner.b of width 8, "
        "and b.vcd does not."
    )
    assert refusal("a.vcd", "./a.vcd") == "a.vcd is given twice."


def test_a_test_s_options_need_labels():
    assert refusal("a.vcd", "--order", 2) == "--order is for a leakage test, which needs --labels."
