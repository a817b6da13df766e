"""Variants whose firmware runs on Spike."""

import io
import json
import shutil

import pytest
import spike_support
import yaml
from pipeline_support import ADDER, DESIGNS, Project, problem
from rich.console import Console
from test_performance import VALUES, regions, run

from leakline import DEFAULT_SEED
from leakline.comparison import compare
from leakline.errors import InputError
from leakline.manifest.schema import Value
from leakline.report import markdown, plots
from leakline.report.terminal import print_result
from leakline.result import VariantResult
from leakline.sim.elf import Image
from leakline.sim.program import Program
from leakline.sim.stimulus import Stimulus
from leakline.sim.values import Layout
from leakline.spike import buckets
from leakline.store import Tree

RUNS = 12
INPUTS = {"rounds": {"bits": 8, "output": False}, "mode": {"bytes": 2, "output": False}}
WORD = {"bits": 32, "output": True}
PLAIN = {
    "spike": {"vlen": 256, "limit": 100_000, "plugins": {"xtally": ["spike_plugin.cc"]}},
    "firmware": {"sources": ["spike_cases.c"], "march": "rv64gcv", "defines": {"PAD": '"500"'}},
    "values": INPUTS | {"sum": WORD, "retired": WORD, "vlenb": WORD},
    "check_runs": RUNS,
}
# Beside the loop and the padding, minstret counts the first csrr, the three instructions at each
# end of the window, a move of the argument and the call.
MODEL = """\
def plain(rounds):
    return {"sum": rounds + 1000, "retired": 2 + 3 * rounds + 500 + 9, "vlenb": 32}
"""
FAULTS = {
    1: ("input", "a plug-in that crashed (Segmentation fault) at pc", "spike_cases.c:18"),
    2: ("input", "a plug-in that crashed (Aborted) at pc", "out of luck"),
    3: ("input", "a plug-in that called exit at pc", "spike_cases.c:20"),
    4: ("check", "trapped on an illegal instruction at pc", "spike_cases.c:21"),
    5: ("check", "wrote 0x7000000, outside the memory", "spike_cases.c:22"),
    6: ("check", "did not finish in 100,000 instructions", "raise spike.limit"),
    7: ("check", "where it has no code", "spike_cases.c:24"),
    8: ("check", "trapped on an environment call", "spike_cases.c:25"),
    9: ("check", "must call leakline_start() and then leakline_stop(), once", "leakline.h:"),
    10: ("check", "returned 42 from main", ""),
    11: ("check", 'begins "spin" before', "while it is open"),
    12: ("check", 'ends "pad" before', "while it is not open"),
    13: ("check", 'begins "late" before', "and leaves it open"),
    14: ("check", "returned 7 from main", ""),
    15: ("check", 'gives a wrong "sum" by this vector', "got         0x3e9"),
}
MISTAKES = {
    "broken": ({"plugins": {"x": "broken.cc"}}, "does not compile:\n  broken.cc:1: error: #error"),
    "silent": ({"plugins": {"x": "silent.cc"}}, "has no REGISTER_EXTENSION of that name"),
    "undefined": ({"plugins": {"x": "undefined.cc"}}, "cannot be loaded: undefined symbol: gone"),
    "headers": ({"plugins": {"x": "spike_plugin.h"}}, "with no .cc or .cpp or .cxx file"),
    "isa": ({"isa": "rv64gcv_zfoo"}, "which Spike refuses: unsupported extension: zfoo"),
    "vendor": ({"isa": "rv64gcv_xfoo"}, "no plug-in is named xfoo"),
    "short": ({"isa": "rv64gcv_zvl512b"}, "needs at least 512"),
    "narrow": ({"isa": "rv32gcv"}, 'has the ISA "rv32gcv", and firmware for RV64'),
    "scalar": ({"isa": "rv64gc_zkn"}, "has no vectors"),
}
# Where the two loops could differ: traps, which do not retire, and instructions that serialise.
AWKWARD = """\
li t0, 0x6600; csrs mstatus, t0; la t0, 2f; csrrw t1, mtvec, t0; li t2, 5; j 3f
.balign 4
2: csrr t0, mepc; addi t0, t0, 4; csrw mepc, t0; mret
3: ecall; csrr t0, 0x7ff; fence.i; csrw mscratch, t2; fsflags t2
vsetvli t0, t2, e8, m1, ta, ma; vadd.vv v1, v2, v3; addi t2, t2, -1; bnez t2, 3b
csrw mtvec, t1"""
FILES = {
    "awkward.c": f"""\
#include "leakline.h"
int main(void) {{
  leakline_start();
  __asm__ volatile({json.dumps(AWKWARD)} ::: "t0", "t1", "t2");
  leakline_stop();
  return 0;
}}
""",
    "model.py": MODEL,
    "broken.cc": "#error not yet\n",
    "silent.cc": "",
    "undefined.cc": 'extern "C" int gone();\nint value = gone();\n',
}


@pytest.fixture(scope="module")
def result(tmp_path_factory, cluster):
    project = Project(tmp_path_factory.mktemp("spike") / "my projéct", cluster)
    for file in DESIGNS.glob("spike_*"):
        shutil.copy(file, project.folder)
    for name, text in FILES.items():
        project.write(name, text)
    variants = {
        ".it": PLAIN,
        "plain": {"reference": "model.py:plain"},
        "fast": {
            "spike": {"isa": "rv32imac_zicsr_zifencei_xtally", "vlen": None},
            "firmware": {
                "march": "rv32imac_zicsr_zifencei",
                "defines": {"PAD": '"100"'},
                "memory": {"base": 0x80000000},
            },
            "values": {name: {"output": None} for name in ("rounds", "sum")},
            "vectors": [{"rounds": 5, "mode": "0000", "sum": 1005}],
            "operations": 2,
            "baseline": "plain",
            "budgets": {"instructions@pad": 100, "speedup": 2},
        },
        "timed": {"spike": {"isa": "rv64gc_v"}, "budgets": {"cycles": 10**9, "area_um2": 9}},
    }
    for how in FAULTS:
        variants[f"fault-{how}"] = {"vectors": [{"rounds": 1, "mode": f"ee{how:02x}", "sum": 0}]}
    variants |= {name: {"spike": keys} for name, (keys, _) in MISTAKES.items()}
    variants = {
        n: keys if n == ".it" else {"extends": ".it", **keys} for n, keys in variants.items()
    }
    awkward = {"sources": ["awkward.c"], "march": "rv64gcv"}
    variants["awkward"] = {"spike": {}, "firmware": awkward, "check_runs": 2}
    variants["rtl"] = yaml.safe_load(ADDER)["variants"]["sum"] | {"baseline": "plain"}
    text = yaml.safe_dump({"project": "tests", "variants": variants}, sort_keys=False)
    return project.evaluate(text, skip=["ppa", "leakage"])


def drawn_rounds():
    values = {"rounds": Value(bits="8"), "mode": Value(bytes="2")}
    layout = Layout.of(values, values, in_memory=True)
    program = Program(b"", b"", layout, layout)
    frames = Stimulus(DEFAULT_SEED).generator(program).frames(0, RUNS)
    return list(frames[32 :: program.frame_bytes])


def test_counts_follow_from_the_firmwares_source(result):
    plain, rounds = result.variants["plain"], drawn_rounds()
    # The reference shows what the firmware reads from minstret, and that the plug-in's own state
    # starts afresh in each run.
    assert (plain.problems, plain.outputs_checked) == ([], RUNS)
    looped = sum(2 + 3 * count for count in rounds) / RUNS
    window, (spin, pad) = plain.performance.window, plain.performance.regions
    assert plain.metrics["instructions"] == pytest.approx(looped + 502)
    assert plain.metrics["instructions@spin"] == pytest.approx(looped + 2)
    assert (pad.calls, pad.classes, pad.instructions_range) == (1, {"logic": 500}, None)
    assert spin.instructions_range == (4 + 3 * min(rounds), 4 + 3 * max(rounds))
    assert {f.name: f.instructions for f in window.functions} == {"spin": looped, "main": 502}
    assert [(f.name, f.share) for f in pad.functions] == [("main", 1)]
    assert f"Each count is the mean of {RUNS} runs" in plain.performance.notes[-1]
    assert plain.metrics.keys() == {"code_bytes", "data_bytes"} | {
        f"instructions{part}" for part in ("", "@spin", "@pad")
    }


def test_counts_agree_with_spikes_own_loop(result, tmp_path):
    snippet = f"csrr s1, minstret\n{AWKWARD}\ncsrr a0, minstret\nsub a0, a0, s1"
    [retired] = spike_support.results("rv64gcv", [snippet], tmp_path)
    assert retired > 50
    assert result.variants["awkward"].metrics["instructions"] == retired - 1  # The first csrr.


def test_the_speedup_is_of_instructions_per_operation_on_the_same_inputs(result):
    plain, fast = result.variants["plain"], result.variants["fast"]
    assert (fast.status, fast.outputs_checked) == ("pass", 1)
    assert fast.metrics["speedup"] == pytest.approx(
        2 * plain.metrics["instructions"] / (plain.metrics["instructions"] - 400)
    )
    assert [region.instruction_speedup for region in fast.performance.regions] == [2, 10]


def test_cycles_and_area_are_neither_budgeted_nor_compared(result):
    timed, rtl = result.variants["timed"], result.variants["rtl"]
    assert timed.status == "fail"
    assert [(budget.state, budget.detail) for budget in timed.budgets] == 2 * [
        ("broken", "it was not measured, as that needs RTL")
    ]
    assert "speedup" not in rtl.metrics
    assert "Instructions cannot be set against cycles" in " ".join(rtl.notes)


def test_regions_have_the_calls_and_instructions_that_they_have_on_rtl(project):
    timed = run(project)
    firmware = {"sources": ["main.c", "count.S"], "march": "rv32i"}
    variant = {"spike": {}, "firmware": firmware, "values": VALUES, "check_runs": 4}
    [counted] = project.evaluate(
        yaml.safe_dump({"project": "tests", "variants": {"it": variant}})
    ).variants.values()

    def figures(each):
        every = [each.performance.window, *regions(each).values()]
        return [(r.name, r.calls, r.classes) for r in every], each.performance.notes

    assert figures(counted) == figures(timed)
    assert counted.inputs["firmware"] == timed.inputs["firmware"]


@pytest.mark.parametrize("how", FAULTS)
def test_a_run_that_fails_says_how_and_where(result, how):
    kind, message = problem(result.variants[f"fault-{how}"])
    assert kind == FAULTS[how][0]
    assert [words for words in FAULTS[how][1:] if words not in message] == [], message


@pytest.mark.parametrize("name", MISTAKES)
def test_a_wrong_plug_in_or_isa_is_bad_input_at_its_line(result, name):
    kind, message = problem(result.variants[name])
    assert (kind, message.partition(":")[0]) == ("input", "leakline.yml")
    assert MISTAKES[name][1] in message


def test_the_profile_has_a_bounded_size(result, cluster, monkeypatch):
    image = Image.read(cluster.store, Tree(result.variants["plain"].inputs["firmware"]))
    monkeypatch.setattr(buckets, "_MOST_COUNTERS", 20)
    with pytest.raises(InputError, match="too many functions and regions"):
        buckets.Buckets.of(image, cluster.store)


def test_reports_say_that_these_are_not_cycles(result):
    kept = result.model_copy(
        update={"variants": {n: result.variants[n] for n in ("plain", "fast")}}
    )
    console = Console(file=io.StringIO(), width=200)
    print_result(kept, console)
    for words in ("instructions, not cycles", "Function in spin", "× in instructions"):
        assert words in console.file.getvalue()
    assert "Leakage, area, timing and power were not assessed" in console.file.getvalue()
    summary = markdown.summary(kept, compare(kept))
    assert "× in instructions" in summary
    assert "Spike counts instructions, not cycles" in summary
    assert [plot.title for plot in plots.comparisons(kept)] == [
        "Speedup in instructions, not cycles"
    ]
    assert kept.tools["spike"]


def test_a_result_says_which_variants_ran_on_spike_even_if_it_lacks_the_key(result):
    for name, on_spike in (("plain", True), ("isa", True), ("rtl", False)):
        stored = result.variants[name].model_dump(mode="json")
        assert stored.pop("on_spike") is on_spike
        assert VariantResult.model_validate(stored) == result.variants[name]


def test_moving_a_variant_from_rtl_to_spike_is_a_weakening(result):
    base, head = (
        result.model_copy(update={"variants": {"it": result.variants[name]}})
        for name in ("rtl", "plain")
    )
    compared = compare(head, base)
    assert "it: spike was turned on, so no RTL is assessed" in [o.message for o in compared.open]
    assert "it (spike)" in " ".join(compared.notes)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"leakage": {"first": {"fixed": {"rounds": 0}}}}, "could be assessed. Remove leakage"),
        ({"attacks": {"snr": {"kind": "snr"}}}, "could be assessed. Remove attacks"),
        ({"ppa": {"skip_fpga": True}}, "no area, timing or power. Remove ppa"),
        ({"top": "cpu", "drive": {"clock": "clk"}}, "the place of RTL. Remove top and drive"),
        ({"firmware": None}, "runs on Spike, and needs firmware"),
        ({"firmware": {"elf": "a.elf"}}, "needs spike.isa"),
        ({"spike": {"vlen": 100}}, "spike.vlen: expected a power of two"),
        ({"spike": None}, 'needs "drive", or else "spike"'),
    ],
)
def test_keys_that_do_not_go_with_spike_are_refused(load, keys, words):
    variant = {key: value for key, value in (PLAIN | keys).items() if value is not None}
    loaded = load(yaml.safe_dump({"project": "tests", "variants": {"it": variant}}))
    assert words in str(loaded.variants["it"])


def test_the_limit_may_need_more_than_32_bits(load):
    described = "{spike: {limit: 5e9}, firmware: {sources: main.c, march: rv64gc}}"
    [variant] = load(f"project: it\nvariants: {{long: {described}}}").variants.values()
    assert variant.spec.spike.limit == 5_000_000_000
