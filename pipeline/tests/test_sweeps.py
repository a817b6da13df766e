"""One manifest at many values."""

import subprocess
import sys

import pytest
from pipeline_support import ADDER, problem

from leakline import manifest
from leakline.errors import InputError
from leakline.manifest import overrides, sweep

TWO = (
    ADDER
    + """\
      v1.2: {fixed: {a: 0}, traces: 500, expect: leak}
  slow:
    extends: sum
    baseline: sum
"""
)

HIDER = """\
project: tests
variants:
  it:
    sources: [blocks.sv]
    top: hider
    parameters: {Where: 0}
    values: {x: {bits: 8, shares: 2}}
    drive: {clock: clk, steps: [{set: {d: x.0, e: x.1}}, {cycles: 1}]}
"""


@pytest.fixture
def swept(tmp_path):
    def variants(*texts, chosen=("sum",)):
        (tmp_path / "leakline.yml").write_text(TWO)
        loaded, names = overrides.swept(manifest.load(tmp_path), chosen, sweep.parse(texts))
        return {name: loaded.variants[name] for name in names}

    return variants


@pytest.mark.parametrize(
    "name", ["Order", "A+values.a.bits", "drive.steps.1.cycles", "attacks.a.fixed.cycles"]
)
def test_a_range_has_both_its_ends(name):
    wanted = {name: ["-1", "0", "1", "8", "5", "9", "10"]}
    assert sweep.parse([f"{name}=-1..1, 8,5..5,9..10"]) == wanted
    assert sweep.listed({name: ("-1..1", "8", "5", "9..10")}) == wanted


@pytest.mark.parametrize(
    "text",
    [
        'Mode="1..3"',
        ".liberty=../1..3.lib",
        "attacks.v1.2.cycles=3..9",
        "leakage.first.exclude.cycles=3..9",
        "A+leakage.first.exclude[0].cycles=3..9",
        "waivers.0.cycles.1=3..9",
    ],
)
def test_text_and_spans_of_cycles_are_one_value(text):
    name, _, value = text.partition("=")
    assert sweep.parse([text]) == {name: [value]}


def test_values_are_split_at_commas_outside_quotes():
    texts = ["Width = 4, 8'hff", 'Mode="a,b",c=d', "A+values.a.bits=4"]
    assert sweep.parse(texts) == {
        "Width": ["4", "8'hff"],
        "Mode": ['"a,b"', "c=d"],
        "A+values.a.bits": ["4"],
    }


@pytest.mark.parametrize(
    ("texts", "words"),
    [
        (["Width"], "such as Width=4,8"),
        (["=4"], 'cannot override ""'),
        (["first-order=4"], "expected a parameter such as Width"),
        (["A+=4"], "several joined with +"),
        (["values..a=4"], "cannot override"),
        (["Width=4,"], "an empty value"),
        (["Width=4,4"], "the value 4 twice"),
        (["Width=1..4,4"], "the value 4 twice"),
        (["Width=4..3"], "Width=4..3: the range is empty. Write 3..4."),
        (["Width=0,1..256"], "brings it to 257 values, and a run takes at most 256"),
        ([f"Width=1..{10**30}"], "a run takes at most 256"),
        ([f"Width=1..{'9' * 5000}"], "a range of over 80 digits"),
        (["A=1..16", "B=0..16"], "272 combinations"),
        (["Width=4", "Width=8"], "overridden twice"),
        (["Width=4", "A+parameters.Width=8"], '"parameters.Width" is overridden twice'),
        (["drive.clock=a", "drive.clock.b=1"], "overridden twice"),
        (["Masked=on"], "the override Masked=on: write 1 or 0"),
        (['Mode="a'], "text in double quotes"),
        (["Mode=a\nb"], r"'a\nb'"),
        (["defines.X=null"], "cannot remove a key"),
        (["leakge.first.traces=1"], 'Did you mean "leakage"?'),
        ([".extends=sum"], "is not a key of a variant that can be overridden"),
        (["Mode=" + "x" * 500], "over 400 characters"),
        ([f"P{n}=0,1" for n in range(9)], "512 combinations, and a run takes at most 256"),
    ],
)
def test_what_no_manifest_could_take_is_refused(texts, words):
    with pytest.raises(InputError) as caught:
        sweep.parse(texts)
    assert words in str(caught.value)


@pytest.mark.parametrize("values", ["48", [4, 8], 4, None, [], ["1,B=2"]])
def test_values_are_a_list_of_single_texts(values):
    with pytest.raises(InputError, match="the override"):
        sweep.check({"Width": values})


def test_importing_sweep_loads_no_schema():
    script = "import sys, leakline.manifest.sweep; print({'pydantic', 'yaml'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_every_combination_is_named_with_its_sorted_overrides(swept):
    variants = swept("Width=4,0x10", 'Mode=fast,"7"')
    assert {name: variant.spec.parameters for name, variant in variants.items()} == {
        "sum[Mode=fast,Width=4]": {"Mode": '"fast"', "Width": "4"},
        "sum[Mode=fast,Width=0x10]": {"Mode": '"fast"', "Width": "16"},
        'sum[Mode="7",Width=4]': {"Mode": '"7"', "Width": "4"},
        'sum[Mode="7",Width=0x10]': {"Mode": '"7"', "Width": "16"},
    }


def test_any_key_can_be_overridden(swept):
    [variant] = swept(
        "Width+values.a.bits+defines.W=4",
        "leakage.v1.2.traces=1e3",
        "drive.steps[1].cycles+vectors.0.q+.operations=7",
    ).values()
    spec = variant.spec
    assert (spec.parameters, spec.defines) == ({"Width": "4"}, {"W": "4"})
    assert (spec.values["a"].bits, spec.values["b"].bits) == (4, 8)
    assert (spec.leakage["v1.2"].traces, spec.leakage["first"].traces) == (1000, 2000)
    assert (spec.drive.steps[1].cycles, spec.vectors[0]["q"], spec.operations) == (7, "7", 7)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("leakage.frist.traces=9", 'has no "frist" in leakage.\nDid you mean "first"?'),
        ("leakage.first.trace=9", 'Did you mean "traces"?'),
        ("leakage.first.traces=many", "expected a whole number"),
        ("values.a.bytes=1", "expected one of bits, bytes"),
        ("values.a=1", "expected a mapping"),
        ("firmware.march=rv32i", "has no firmware"),
        ("drive.steps.3.cycles=1", "is a list of 3, numbered from 0"),
        (f"drive.steps.{'9' * 300}=1", "is a list of 3"),
        ("top.name=x", "is a single value"),
        (".baseline=slo", 'Did you mean "slow"?'),
    ],
)
def test_an_error_blames_the_override_and_no_line(swept, text, words):
    [error] = swept(text).values()
    assert str(error).startswith(f"the override {text}: ")
    assert words in str(error)
    assert "leakline.yml" not in str(error)


def test_the_limit_counts_every_chosen_variant(swept):
    texts = [f"P{n}=0,1" for n in range(8)]
    assert len(swept(*texts)) == 256
    with pytest.raises(InputError, match="256 combinations for each of 2 variants"):
        swept(*texts, chosen=("sum", "slow"))


def test_a_baseline_is_swept_only_if_it_was_chosen(project):
    options = {"parameters": {"drive.steps.1.cycles": ["1", "3"]}, "skip": ["ppa", "leakage"]}

    def speedups(result):
        return {n: (v.baseline, v.metrics.get("speedup")) for n, v in result.variants.items()}

    one, three = "[drive.steps.1.cycles=1]", "[drive.steps.1.cycles=3]"
    assert speedups(project.evaluate(TWO, variants=["slow"], **options)) == {
        f"slow{one}": ("sum", 1),
        f"slow{three}": ("sum", 0.5),
    }
    assert speedups(project.evaluate(**options)) == {
        f"sum{one}": (None, None),
        f"sum{three}": (None, None),
        f"slow{one}": (f"sum{one}", 1),
        f"slow{three}": (f"sum{three}", 1),
    }


def test_a_bad_point_loses_no_other(project):
    result = project.evaluate(ADDER, parameters={"leakage.first.traces": ["0", "2000"]})
    assert [variant.status for variant in result.variants.values()] == ["error", "pass"]
    assert result.exit_status == 2


def test_a_parameter_reaches_the_tools_which_blame_the_override(project):
    result = project.evaluate(HIDER, parameters={"Were": ["1"]})
    assert problem(result.variants["it[Were=1]"]) == (
        "input",
        'the override Were=1: variant "it[Were=1]" sets the parameter "Were", which hider does '
        'not have.\nDid you mean "Where"?',
    )
