"""Each mistake gives its cause, its place and the right exit status."""

import pytest
from pipeline_support import ADDER, BYTE, problem

from leakline.errors import InputError


@pytest.mark.parametrize(
    ("right", "wrong", "line", "words"),
    [
        ("top: adder", "tpo: adder", 5, ['unknown key "tpo"', 'Did you mean "top"?']),
        ("top: adder", "top: addr", 5, ['top "addr"', 'Did you mean "adder"?']),
        ("[blocks.sv]", "[block.sv]", 4, ["does not exist", 'Did you mean "blocks.sv"?']),
        ("[blocks.sv]", "[../other.sv]", 4, ["outside the repository"]),
        ("      clock: clk\n", "", 7, ['never drives "clk"']),
        ("      reset: {rst_n: 0}\n", "", 7, ['never drives "rst_n"']),
        ("clock: clk", "clock: clck", 8, ['port "clck", which adder does not', '"clk"?']),
        ("set: {a: a,", "set: {aa: a,", 11, ['sets port "aa"', 'Did you mean "a"?']),
        ("set: {a: a,", "set: {a: c,", 11, ['"c", which is not in values']),
        ("set: {a: a,", "set: {q: a,", 11, ["an output of adder"]),
        ("set: {a: a,", "set: {clk: 1, a: a,", 11, ["already the clock"]),
        ("{a: {bits: 8}", "{a: {bits: 9}", 11, ['"a" of 9 bits to 8 bits']),
        ("cycles: 1", "cycles: some", 12, ["expected a whole number", "'some'"]),
        ("b: 2, q: 3", "b: 256, q: 3", 15, ['"256"', "integer of 8 bits"]),
        ("b: 2, q: 3", "b: 2", 15, ["no output"]),
        ("b: 2, q: 3", "q: 3", 15, ['lacks the input "b"']),
        ("fixed: {a: 0}", "fixed: {q: 0}", 17, ['"q", which is not an input']),
        ("fixed: {a: 0}", "fixed: {}", 17, ["no fixed value"]),
        ("fixed: {a: 0}", "fixed: {a: 0}, constant: {a: 1}", 17, ["both fixed and constant"]),
        ("traces: 2000", "traces: 999", 17, ["999 traces. One needs 1,000"]),
        ("fixed: {a: 0}", "fixed: {a: [0, 1], b: [0, 1, 2]}", 17, ["lists of 2 and 3"]),
        ("fixed: {a: 0}", "fixed: {a: 0}, hold: {a: 0}", 17, ["its ports are held"]),
        ("fixed: {a: 0}", "fixed: {a: 0}, hold: {q: 0}", 17, ["an output or a clock"]),
        ("fixed: {a: 0}", "fixed: {a: 0}, scope: [nevr]", 17, ["holds no signal", '"never"?']),
        ("fixed: {a: 0}", "fixed: {a: 0}, scope: [never]", 17, ["could not find anything"]),
        ("fixed: {a: 0}", "fixed: {a: 0}, scope: [never], noise: 2", 17, ["but the noise"]),
        ("fixed: {a: 0}", "fixed: {a: 0}, exclude: [start, end]", 17, ["could not find"]),
        ("fixed: {a: 0}", "fixed: {a: 0}, exclude: {to: load}", 17, ['mark "load"']),
        ("fixed: {a: 0}", "fixed: {a: 0}, exclude: [end, start]", 17, ["no later"]),
        ("fixed: {a: 0}", "fixed: {a: 0}, exclude: {cycles: 5-3}", 17, ["cycles such as 3"]),
        ("clock: clk", "clock: {clk: fast}", 8, ["expected a number", '"fast"']),
        ("{a: {bits: 8}", "{a: {bits: 8, modulus: 7}", 6, ["sharing: arithmetic"]),
        ("    vectors:", "    waivers: [{signal: q}]\n    vectors:", 14, ['needs "reason"']),
        ("expect: leak", "expect: leaks", 17, ['Did you mean "leak"?']),
        ("    vectors:", "    parameters: {W: 1}\n    vectors:", 14, ['parameter "W"']),
        ("    vectors:", "    baseline: sun\n    vectors:", 14, ['Did you mean "sum"?']),
        ("    vectors:", "    reference: aes129\n    vectors:", 14, ['Did you mean "aes1']),
        ("    vectors:", "    reference: aes128\n    vectors:", 14, ['takes "key"']),
        ("    vectors:", "    budgets: {cycle: 1}\n    vectors:", 14, ['Did you mean "cycles"?']),
        ("    vectors:", "    budgets: {cycles: few}\n    vectors:", 14, ['budget "few"']),
    ],
)
def test_a_mistake_in_a_variant(project, right, wrong, line, words):
    assert right in ADDER
    result = project.evaluate(ADDER.replace(right, wrong))
    kind, message = problem(result.variants["sum"])
    assert (kind, result.variants["sum"].status, result.exit_status) == ("input", "error", 2)
    assert message.startswith(f"leakline.yml:{line}: ")
    assert [word for word in words if word not in message] == []
    assert all(test.verdict == "inconclusive" for test in result.variants["sum"].leakage)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the manifest is empty"),
        ("project: a\nvariants: [\n", "leakline.yml:3: not YAML"),
        ("project: a\nvariants:\n\tx: 1\n", "Indent with spaces"),
        ("project: a\nvariant: {}\n", 'Did you mean "variants"'),
        ("project: a\nproject: b\n", "given twice; first on line 1"),
        ("project: a\n", "no variants"),
        ("project: a\nimports: [leakline.yml]\n", "imports itself"),
    ],
)
def test_a_manifest_that_is_unusable_as_a_whole(project, text, message):
    with pytest.raises(InputError, match=message):
        project.evaluate(text)


def test_rtl_that_does_not_compile(project):
    project.write("rtl/bad.v", "module bad (input a, output q);\n  assign q = a +;\nendmodule\n")
    variant = project.block("bad", sources=["rtl/bad.v"], drive={"steps": [{"cycles": 1}]})
    kind, message = problem(variant)
    assert kind == "input"
    assert message.startswith("Verilator cannot compile bad:\n  rtl/bad.v:2: syntax error")


def test_a_wrong_output_fails_and_no_test_passes(project):
    result = project.evaluate(ADDER.replace("q: 3", "q: 4"))
    variant = result.variants["sum"]
    assert (variant.status, result.exit_status) == ("fail", 1)
    assert problem(variant) == (
        "check",
        'leakline.yml:15: variant "sum" gives a wrong "q" by this vector:\n'
        "  expected  0x4\n  got       0x3\n  for a     0x1\n  for b     0x2",
    )
    assert [test.verdict for test in variant.leakage] == ["inconclusive"]


def test_a_wait_that_never_ends(project):
    result = project.evaluate(ADDER.replace("cycles: 1", "wait: {never: 1}"))
    kind, message = problem(result.variants["sum"])
    assert (kind, result.exit_status) == ("check", 1)
    assert message.startswith('leakline.yml:12: variant "sum" waited 100,000 cycles for "never"')


def test_a_design_that_stops_the_simulation(project):
    drive = {"clock": "clk", "steps": [{"set": {"d": "x"}}, {"cycles": 2}]}
    kind, message = problem(project.block("quitter", values={"x": BYTE}, drive=drive))
    assert kind == "check"
    assert "blocks.sv:" in message
    assert "I give up" in message


def test_a_broken_variant_loses_nothing_of_the_others(project):
    project.write("bad.v", "module adder (;\n")
    text = ADDER + "  rtl: {extends: sum, sources: [bad.v]}\n  key: {extends: sum, tpo: adder}\n"
    result = project.evaluate(text + "  after: {extends: sum, baseline: rtl}\n")
    statuses = {name: variant.status for name, variant in result.variants.items()}
    assert statuses == {"sum": "pass", "rtl": "error", "key": "error", "after": "pass"}
    assert result.variants["sum"].metrics["cycles"] == 2
    assert "speedup" not in result.variants["after"].metrics
    assert 'baseline "rtl" was not measured' in result.variants["after"].notes[0]


@pytest.mark.parametrize(
    ("source", "kind", "words"),
    [
        ("def add(a, b):\n    return (a - b) % 256\n", "check", 'wrong "q" by the reference'),
        ("def add(a, b):\n    return 1 // 0\n", "input", "ZeroDivisionError at model.py:2"),
        ("def add(a, b):\n    return 256\n", "input", "Expected an integer of 8 bits"),
        ("def add(a, b):\n    return {}\n", "input", "Expected a dict of q"),
        ("def add(a, c):\n    return 1\n", "input", "cannot be called with a, b"),
        ("def sum(a, b):\n    return 1\n", "input", "model.py does not define"),
        ("def add(a, b)\n", "input", "does not compile: model.py:1"),
        ("import os\nos._exit(0)\n", "input", "gave no answer"),
    ],
)
def test_a_reference_that_disagrees_or_is_broken(project, source, kind, words):
    project.write("model.py", source)
    found = problem(project.evaluate(ADDER + "    reference: model.py:add\n").variants["sum"])
    assert found[0] == kind
    assert words in found[1]


def test_a_link_out_of_the_repository_is_not_followed(project):
    (project.folder.parent / "secret.vh").write_text("")
    (project.folder / "inside.vh").symlink_to("../secret.vh")
    project.write("top.v", '`include "inside.vh"\nmodule top; endmodule\n')
    variant = project.block("top", sources=["top.v"], drive={"steps": [{"cycles": 1}]})
    assert problem(variant) == ("input", "inside.vh is a link that leads out of its folder")
