"""The design that is built is the one that the manifest and its sources describe."""

import pytest
from pipeline_support import BYTE, problem

SWITCHED = """\
module it #(parameter Step = 0) (input [7:0] d, output [7:0] q);
`ifdef PLUS
  assign q = d + Step + 2;
`else
  assign q = d + Step;
`endif
endmodule
"""
ROM = """\
module {name} (input [7:0] d, output [7:0] q);
  reg [7:0] rom[0:0];
  initial $readmemh("{file}", rom);
  assign q = d + rom[0];
endmodule
"""
CORE = """\
CAPI=2:
name: acme:ip:it
filesets:
  rtl: {files: [it.v], file_type: verilogSource}
targets:
  default: {filesets: [rtl], toplevel: it, %s}
"""


@pytest.fixture
def adds(project):
    project.write("it.v", SWITCHED)

    def run(amount, **keys):
        drive = {"steps": [{"set": {"d": "d"}}, {"read": {"q": "q"}}]}
        keys = keys if "core" in keys else {"sources": ["it.v"]} | keys
        vectors = [{"d": 1, "q": 1 + amount}]
        return project.block(
            "it", values={"d": BYTE, "q": BYTE}, drive=drive, vectors=vectors, **keys
        )

    return run


def test_a_listed_header_is_compiled_unless_a_source_includes_it(project, adds):
    project.write("config.vh", "`define PLUS\n")
    assert adds(2, sources=["config.vh", "it.v"]).problems == []
    project.write("body.vh", "assign q = d + 2;\n")
    project.write(
        "it.v", 'module it(input [7:0] d, output [7:0] q);\n`include "body.vh"\nendmodule'
    )
    assert adds(2, sources=["body.vh", "it.v"]).problems == []


def test_a_false_define_is_left_undefined(adds):
    assert adds(0, defines={"PLUS": False}).problems == []
    assert adds(2, defines={"PLUS": True}).problems == []


def test_a_define_with_no_value_is_an_error_unless_it_removes_one(project, adds):
    assert '"PLUS" needs a value' in problem(adds(2, defines={"PLUS": None}))[1]
    adds(0, defines={"PLUS": 1})
    heir = "  heir: {extends: it, defines: {PLUS: null}}\n"
    assert project.evaluate(project.manifest.read_text() + heir).variants["heir"].problems == []


@pytest.mark.parametrize("word", ["no", "on", "Yes", "OFF"])
def test_a_parameter_of_yes_or_no_never_becomes_a_string_unasked(project, adds, word):
    adds(0, parameters={"Step": 0})
    text = project.manifest.read_text().replace("Step: 0", f"Step: {word}")
    assert "write 1 or 0 for a flag" in problem(project.evaluate(text).variants["it"])[1]


@pytest.mark.parametrize(
    "options",
    [
        "tools: {verilator: {verilator_options: [-Wall -DPLUS, -GStep=3]}}",
        "flow: lint, flow_options: {tool: verilator, verilator_options: [+define+PLUS, -GStep=3]}",
    ],
)
def test_a_target_configures_the_design_in_its_options_for_verilator(project, adds, options):
    project.write("it.core", CORE % options)
    assert adds(5, core="acme:ip:it").problems == []


def test_each_source_reads_its_own_table(project, adds):
    for name, file, entry in [("x", "t.hex", 1), ("y", "t.hex", 2), ("z", "../data/t.hex", 4)]:
        project.write(f"{name}/rom.v", ROM.format(name=name, file=file))
        project.write(f"{'data' if name == 'z' else name}/t.hex", f"{entry}\n")
    chain = "wire [7:0] a, b; x x(d, a); y y(a, b); z z(b, q);"
    project.write("it.v", f"module it(input [7:0] d, output [7:0] q); {chain} endmodule")
    sources = ["x/rom.v", "y/rom.v", "z/rom.v", "it.v"]
    assert adds(7, sources=sources).problems == []
    project.write("data/t.hex", "8\n")
    assert adds(11, sources=sources).problems == []


def test_a_file_by_absolute_path_would_escape_the_cache(project, adds):
    project.write("t.hex", "")
    path = project.folder / "t.hex"
    for rtl in (f'`include "{path}"\n{SWITCHED}', ROM.format(name="it", file=path)):
        project.write("it.v", rtl)
        kind, message = problem(adds(0))
        assert kind == "input"
        assert message.startswith(f'it.v names "{path}" by an absolute path')
    project.write("it.v", f'// `include "{path}"\n{SWITCHED}')
    assert adds(0).problems == []


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("rtl", "lists the folder"),
        ("*.vhd", "matches no file"),
        ("*/it.v", "in a folder"),
        ("ip:it.v", 'no library "ip"'),
    ],
)
def test_a_source_that_is_no_file(project, adds, source, words):
    project.write("rtl/it.v", SWITCHED)
    assert words in problem(adds(0, sources=[source]))[1]


def test_a_wildcard_may_follow_a_backslash(project, adds):
    project.write("rtl/it.v", SWITCHED)
    assert adds(0, sources=["rtl\\*.v"]).problems == []


def test_an_enum_label_is_not_passed_as_a_string(project, adds):
    labels = "typedef enum {Plain, Lut, Dom} impl_e;\n"
    project.write("it.v", labels + SWITCHED)
    assert (
        'sets "Step" to Dom, a name in the RTL' in problem(adds(2, parameters={"Step": "Dom"}))[1]
    )
    project.write("it.v", labels + SWITCHED.replace("d + Step", 'd + (Step == "Dom")'))
    assert adds(1, parameters={"Step": "Dom"}).problems == []
