"""Results and progress on a terminal and in a log."""

import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from rich.console import Console
from rich.text import Text
from test_report_samples import ONE_VALUE, explained, mixed, saying

from leakline.comparison import compare
from leakline.metrics import METRICS
from leakline.progress import Event
from leakline.report.comparison import print_comparison
from leakline.report.sweeps import ShortNames
from leakline.report.terminal import ProgressDisplay, print_result
from leakline.result import Result, VariantResult


def make_console(*, terminal=False, width=80, **options):
    return Console(
        file=io.StringIO(),
        width=width,
        height=24,
        force_terminal=terminal,
        _environ={"TERM": "xterm"},
        **options,
    )


def written(console):
    return Text.from_ansi(console.file.getvalue().replace("\r", "")).plain


def printed(result, width=80):
    console = make_console(width=width)
    print_result(result, console)
    return console.file.getvalue()


@pytest.mark.parametrize(("width", "tables"), [(80, 2), (200, 1)])
def test_the_summary_keeps_every_number_whole(width, tables):
    text = printed(mixed(), width)
    assert max(map(len, text.splitlines())) <= width
    assert text.count("Variant ") == tables
    for variant in mixed().variants.values():
        for name, value in variant.metrics.items():
            assert METRICS[name].format(value) in text


def swept(cycles):
    point = "[Order+firmware.defines.ORDER=3]"
    variants = {
        f"plain{point}": VariantResult(status="pass", metrics={"cycles": 10}),
        f"dh{point}": VariantResult(
            status="pass", baseline=f"plain{point}", metrics={"cycles": cycles, "speedup": 0.5}
        ),
    }
    return Result(project="alu", seed=1, variants=variants)


def test_the_tables_name_the_long_keys_of_a_sweep_once():
    console = make_console()
    print_comparison(compare(swept(20), swept(30)), console)
    summary = printed(swept(20)).partition("Costs")[0]
    for text in (summary, console.file.getvalue().partition("Notes")[0]):
        assert text.count("Order") == text.count("In brackets: Order+firmware.defines.ORDER\n") == 1
        assert text.count("Variant ") == 1
        assert "dh[3] " in text
    assert summary.count("plain[3] ") == 2


@pytest.mark.parametrize(
    ("names", "shown"),
    [
        (["a", "b[Order=2,Width=4]"], ["a", "b[Order=2,Width=4]"]),
        (['a[Name="x,y=z]",drive.steps[0].cycles=4]', "b"], ['a["x,y=z]",4]', "b"]),
        (["a[Width=4]", "b[Width=4,values.a.bits=8]"], ["a[Width=4]", "b[4,8]"]),
    ],
)
def test_only_names_with_the_keys_of_the_legend_are_shortened(names, shown):
    short = ShortNames(names)
    assert list(map(short, names)) == shown
    assert bool(short.legend) == (names != shown)


def test_findings_say_what_and_where_with_failures_first():
    text = printed(mixed())
    assert (
        "Findings\n"
        "masked  first-order  LEAK  |t| 41.2 > 5.9 after 2,048 traces\n"
        "  first at cycle 3 in aes_core.u_sbox.t_q, sbox.sv:88\n"
        "  strongest at cycle 9 in aes_core.state_q\n"
    ) in text
    assert "plain  first-order  leak (expected)  |t| ∞ > 5.9" in text
    assert "masked  key  TIMING LEAK" in text
    assert '\n  Did you mean "start_i"?\n' in text
    assert "masked  Cycles budget 50  ✗ broken" in text
    assert "aes_core.key_store" in text
    assert "secure" not in text.lower()


def test_causes_bounds_and_attacks_are_printed():
    text = printed(explained(), 100)
    for lines in (
        "  first at cycle 9 in aes_core.u_sbox.t_q, rtl/sbox.sv:88, and 214 signals downstream\n"
        "      88 │ t_q <= share0 ^ share1;\n",
        "  strongest at cycle 20 in aes_core.state_q\n  and 1 more finding\n",
        "    pc 0x000001a4: lw a5, 0(a4)  in round, sw/aes.c:41\n      41 │ t0 = T0[s0 & 255];\n",
        "  ◇ waived: top.out_q in cycles 54-55\n    The ciphertext is public",
        "It was not applied. Expired 2020-01-31.",
        "  Scope: u_aes_core\n  Excluded: cycles 0 to 4, 54\n  Held: mode_i = 0x1\n",
        "Max |t| by traces: 4.1 at 2,048, 5.2 at 4,096, 41.2 at 8,192",
        "ttable  cpa  key recovered (expected)  after 256 traces",
        "masked  snr  DEPENDENCE DETECTED (UNEXPECTED)  SNR 7.5 > 0.08",
        "3 attacks: 2 succeeded, 1 had an unexpected outcome",
    ):
        assert lines in text


def test_a_strip_marks_the_cycles_that_cross_and_those_excluded():
    [strip] = [line for line in printed(explained()).splitlines() if line.endswith("  aes_wrap")]
    marks = strip.split()[0]
    assert (len(marks), marks.count("█"), marks.index("█"), marks[:2]) == (28, 1, 10, "··")


def test_identical_notes_are_said_once():
    text = printed(mixed())
    assert text.count(ONE_VALUE) == 1
    assert f"zkne, plain\n  {ONE_VALUE}" in text


def test_users_text_is_neither_markup_nor_control():
    text = printed(saying("[/x][red]:smile:\x1b[2J"), width=200)
    assert "\x1b" not in text
    assert text.count("[/x][red]:smile:") == text.count("[2J") > 10


def test_a_log_gets_a_line_for_each_end_and_a_bar_now_and_then():
    now = 0
    console = make_console(get_time=lambda: now)
    with ProgressDisplay(console) as display:
        display(Event("", "toolchain", "cached"))
        for now in range(40):
            display(Event("aes", "tvla", "running", done=now * 100, total=4000))
        display(Event("aes", "tvla", "done"))
        display(Event("aes", "tvla", "done"))
    assert console.file.getvalue().splitlines() == [
        "toolchain  cached",
        "aes tvla  [#######-------------] 1,500/4,000 traces",
        "aes tvla  [###############-----] 3,000/4,000 traces",
        "aes tvla  done in 39.0s",
    ]


@pytest.mark.parametrize("terminal", [False, True])
def test_a_failure_is_shown_at_once_by_its_first_line(terminal):
    console = make_console(terminal=terminal)
    with ProgressDisplay(console) as display:
        display(Event("[/a]", "model", "failed", message="top.sv:3: no [red]\nsecond line"))
        assert "[/a] model  failed: top.sv:3: no [red]\n" in written(console)
    assert "second line" not in written(console)


def test_twenty_variants_from_many_threads_fit_a_terminal():
    console = make_console(terminal=True)

    def evaluate(name):
        for step in ("resolve", "model", "check"):
            display(Event(name, step, "running"))
            display(Event(name, step, "done"))
        display(Event(name, "area", "failed", message="no cells"))
        display(Event(name, "first-order", "running", done=2048, total=100_000))

    with ProgressDisplay(console) as display, ThreadPoolExecutor(4) as pool:
        list(pool.map(evaluate, [f"variant-{n}" for n in range(20)]))
    last_frame = written(console).split("60 steps done, 20 failed")[-2]
    assert last_frame.count("2,048/100,000 traces") == 20
    assert len(last_frame.splitlines()) <= console.height
    assert "resolve" not in last_frame
