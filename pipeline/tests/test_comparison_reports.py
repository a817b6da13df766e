"""A comparison in each format, read back by a parser of that format."""

import io
import json
import re

import junitparser
import pytest
from comparison_support import GUILTY, LEAK, METRICS, ids, result, results, variant
from markdown_it import MarkdownIt
from rich.console import Console
from test_report_samples import glitches, no_leak

from leakline.comparison import compare
from leakline.report.annotations import workflow_commands
from leakline.report.comparison import print_comparison
from leakline.report.headline import headline
from leakline.report.junit import junit
from leakline.report.markdown import summary
from leakline.report.sarif import sarif
from leakline.result import Instruction, NetlistUsed, Problem, VariantResult

HOSTILE = (
    "@team <img src=x> [a](https://e.org) www.e.org a@e.org #1 GH-1 :tada: `x` ``y | z\\| *b* "
    "&lt; $x$ {0} 100%\n## h\r\n::error::x \x1b[31m \0 \u202e ]]> 😀 [bold]"
)
BLOB = "https://github.com/o/r/blob/abc"
GFM = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def leak_at(**fields):
    return LEAK.model_copy(update={"sources": [GUILTY.model_copy(update=fields)]})


@pytest.fixture(scope="module")
def failing():
    head = result({"reference": None}, leakage=[LEAK], metrics=METRICS | {"area_um2": 1032})
    return head, compare(head, result())


@pytest.fixture(scope="module")
def hostile():
    leak = leak_at(signal=HOSTILE, file=f"rtl/{HOSTILE}").model_copy(update={"name": HOSTILE})
    broken = VariantResult(status="error", problems=[Problem(kind="tool", message=HOSTILE)])
    head = results({HOSTILE: variant(leakage=[leak]), "broken": broken})
    return head, compare(head, result().model_copy(update={"project": HOSTILE}))


def test_the_summary_has_the_verdict_the_line_and_the_changes(failing):
    text = summary(*failing, base="merge base 1a2b3c4d", link="https://ci/r/1", source_url=BLOB)
    assert text.startswith(
        "## leakline: ✗ fail\n\n**1 leak, 1 weakened check, 1 broken budget.**\n\n"
        "Compared with merge base 1a2b3c4d. [Full report](https://ci/r/1)\n"
    )
    assert f"[`rtl/sbox.sv:88`]({BLOB}/rtl/sbox.sv#L88)" in text
    assert f"accept this as `{failing[1].open[1].id}`" in text
    assert "| masked | Area | 1,000.0 µm² | 1,032.0 µm² | +3.20%, worse |" in text
    assert "<td>|t| 41.2 &gt; 5.9 after 2,048 traces</td>" in GFM.render(text)
    alone = summary(result(), compare(result()))
    assert "**Every check held in 1 variant.**\n\nThere is no result to compare with." in alone


def test_the_summary_names_each_model_and_what_it_leaves_open():
    tested = results({"masked": variant(leakage=[no_leak(), glitches(name="glitchy")])})
    text = summary(tested, compare(tested))
    assert "| masked | glitchy | glitches, mapped netlist, library delays | ✓ no leakage" in text
    assert "- Tests of toggles: Glitches, and values that have no name in the RTL, were" in text
    assert "- Tests of glitches: Glitches under other delays than the library's were not" in text


def test_a_netlist_file_that_stays_behind_its_rtl_is_noted():
    def made(rtl, gates):
        netlist = NetlistUsed(kind="file", file="gates.v", gates=9, storage=0, digest=gates)
        return results({"it": variant(leakage=[no_leak(netlist=netlist)], inputs={"rtl": rtl})})

    assert compare(made("new", "old"), made("old", "old")).notes == [
        "The RTL of it changed, and a netlist file that is tested in its place did not."
    ]
    assert compare(made("new", "new"), made("old", "old")).notes == []
    assert compare(made("old", "old"), made("old", "old")).notes == []


def test_nothing_can_be_injected_into_the_summary(hostile):
    text = summary(*hostile, base=HOSTILE, link="javascript:alert(1)", source_url=BLOB)
    blocks = GFM.parse(text)
    inline = [child for token in blocks for child in token.children or ()]
    allowed = {"text", "code_inline", "strong_open", "strong_close", "link_open", "link_close"}
    assert {token.type for token in inline} == allowed
    [link] = [token.attrs["href"] for token in inline if token.type == "link_open"]
    assert link.startswith(f"{BLOB}/rtl/%40team%20")
    assert link.endswith("#L88")
    prose = " ".join(token.content for token in inline if token.type == "text")
    assert not re.search(r"[@#<$`]|e\.org|GH-|:tada:", prose)
    assert not re.search(r"[\x00-\x09\x0b-\x1f\u202e]", text)
    assert [t.tag for t in blocks if t.type == "heading_open"].count("h2") == 1
    assert "<td>✗ fail (added)</td>" in GFM.render(text)


def test_a_summary_that_is_too_long_loses_its_end(failing):
    whole = summary(*failing)
    size = len(whole.encode())
    assert summary(*failing, limit=size) == whole
    for limit in range(0, size, 7):
        text = summary(*failing, limit=limit)
        assert len(text.encode()) <= limit
        assert whole.startswith(re.sub(r"\n\d+ more lines? did not fit here\.\n$", "", text))
    short = summary(*failing, limit=400)
    assert "rtl/sbox.sv:88" in short
    assert short.endswith("did not fit here.\n")


def test_the_headline_keeps_the_guilty_line(failing, hostile):
    assert headline(failing[1]) == "New leak at rtl/sbox.sv:88 in masked, test first (+2 more)"
    deep = compare(results({"v" * 99: variant(leakage=[leak_at(file="d/" * 90 + "sbox.sv")])}))
    for comparison in (failing[1], deep):
        for limit in range(141):
            line = headline(comparison, limit)
            assert len(line) <= limit
            assert "sbox.sv:88" in line or limit < 11
    line = headline(hostile[1], 1000)
    assert line.isprintable()
    assert max(map(ord, line)) <= 0xFFFF


def test_the_headline_of_a_pass_does_not_overstate():
    skipped = result(skipped=["leakage"])
    assert headline(compare(skipped)) == "Every check held in 1 variant; leakage not assessed"
    waived = result(leakage=[LEAK.model_copy(update={"waived": True})])
    assert headline(compare(waived)) == "Every check held in 1 variant, with 1 waived leak"
    removal = compare(result({"leakage": None}), result())
    assert headline(removal) == 'masked: the test "first" was removed'


def test_sarif_gives_each_open_objection_a_rule_and_a_place(failing, hostile):
    [run] = json.loads(sarif(*failing, manifest="hw/leakline.yml"))["runs"]
    rules = run["tool"]["driver"]["rules"]
    found = []
    for entry in run["results"]:
        assert rules[entry["ruleIndex"]]["id"] == entry["ruleId"]
        place = entry["locations"][0]["physicalLocation"]
        found.append(
            (entry["ruleId"], place["artifactLocation"]["uri"], place["region"]["startLine"])
        )
    assert found == [
        ("leakline/leak", "rtl/sbox.sv", 88),
        ("leakline/weakened", "hw/leakline.yml", 1),
        ("leakline/budget", "hw/leakline.yml", 1),
    ]
    leak = json.loads(sarif(*hostile))["runs"][0]["results"][0]
    assert "{{0}}" in leak["message"]["text"]
    assert "](" not in leak["message"]["text"]
    assert re.fullmatch(
        r"[\w%/.-]+", leak["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    )


def outcomes(head, comparison):
    report = junitparser.JUnitXml.fromstring(junit(head, comparison).encode())
    cases = {
        (case.classname, case.name): [type(outcome).__name__ for outcome in case.result]
        for suite in report
        for case in suite
    }
    assert report.tests == len(cases)
    assert bool(report.failures + report.errors) == (comparison.status != "pass")
    return cases


def test_junit_fails_exactly_where_the_gate_does(failing, hostile):
    assert outcomes(*failing) == {
        ("masked", "evaluation"): [],
        ("masked", "leakage first"): ["Failure"],
        ("masked", "budget area_um2"): ["Failure"],
        ("masked", "budget cycles"): [],
        ("masked", "keeps reference"): ["Failure"],
    }
    cases = outcomes(*hostile)
    assert cases["broken", "evaluation"] == ["Error"]
    assert cases["masked", "keeps the variant"] == ["Failure"]
    head = result(skipped=["leakage"])
    accepted = compare(head, result(), accepted=ids(compare(head, result())))
    assert outcomes(head, accepted)["masked", "leakage"] == ["Skipped"]


def test_workflow_commands_point_into_the_checkout(failing, hostile):
    leak, weakened, _ = workflow_commands(failing[1])
    assert leak.startswith("::error file=rtl/sbox.sv,line=88,title=Leak in masked::masked: new")
    assert weakened.startswith("::error title=Weakened check in masked::")
    for command in workflow_commands(hostile[1]):
        assert re.fullmatch(r"::error (file=[^:,]+,line=88,)?title=[^:,]+::.*", command)
        assert command.isprintable()
        assert not re.search("%(?!25|3A|2C)", command)


@pytest.mark.parametrize("file", ["cpu:rtl/alu.sv", "../alu.sv", "/opt/alu.sv"])
def test_a_file_outside_the_repository_is_named_and_not_linked(file):
    head = result(leakage=[leak_at(file=file)])
    comparison = compare(head)
    [command] = workflow_commands(comparison)
    assert f"{file}:88" in command
    assert "file=" not in command
    assert BLOB not in summary(head, comparison, source_url=BLOB)


def test_a_leak_in_a_library_processor_points_at_the_firmware():
    leak = leak_at(file="cpu:alu.sv", pc=4, firmware=Instruction(file="sw/aes.c", line=41))
    [objection] = compare(result(leakage=[leak])).objections
    assert (objection.file, objection.line) == ("sw/aes.c", 41)
    assert "cpu:alu.sv:88; pc 0x00000004 in sw/aes.c:41" in objection.message


def test_the_terminal_shows_text_as_text(hostile):
    console = Console(file=io.StringIO(), width=200)
    print_comparison(hostile[1], console)
    text = console.file.getvalue()
    assert "[bold]" in text
    assert "\x1b" not in text
    assert text.endswith("! error  1 leak, 1 problem, 2 weakened checks\n")
