"""Memories in a netlist: models that are hidden from synthesis, and ports for each byte."""

import pytest
from pipeline_support import BYTE, SHARED, problem, verdicts

from leakline.stages.models import reveal

MODEL = """\
module ram import none::*; #(W = (8)) (input clk, input [W-1:0] d, output logic [W-1:0] q);
  // endmodule
  // synthesis translate_off
  logic [W-1:0] words[2];
  always_ff @(posedge clk) words[d[0]] <= d;
  always_ff @(posedge clk) q <= words[0] ^ words[1];
  /* pragma translate_on */
endmodule : ram
"""
TOP = """\
package none; endpackage
%s
module top (input clk, input [7:0] d, output logic [7:0] q);
  logic [7:0] read;
  ram u_ram (.clk, .d, .q(read));
  always_ff @(posedge clk) q <= read + d;
  // synthesis translate_off
  final $display("done");
  // synthesis translate_on
endmodule
"""


def test_only_a_whole_body_is_revealed_and_nothing_moves():
    shown = MODEL.replace("_off", "_   ").replace("_on", "_  ")
    assert reveal((TOP % MODEL).encode(), lambda _: True).decode() == TOP % shown
    assert reveal(MODEL.encode(), "top".__eq__).decode() == MODEL


@pytest.mark.parametrize("beside", ["// endmodule", "endmodule : ram"])
def test_a_module_with_any_other_body_stays_as_it_is(beside):
    source = MODEL.replace(beside, f"wire w;\n{beside}").encode()
    assert reveal(source, lambda _: True) == source


def test_a_monitor_stays_hidden():
    source = MODEL.replace("output logic", "input logic").encode()
    assert reveal(source, lambda _: True) == source


def test_a_hidden_model_is_simulated_for_power_and_by_the_netlist_engine(project):
    project.write("top.sv", TOP % MODEL)
    steps = [{"set": {"d": "d"}}, {"cycles": 3}, {"read": {"q": "q"}}]
    project.describe(
        "top",
        sources=["top.sv"],
        values={"d": BYTE, "q": dict(BYTE)},
        drive={"clock": "clk", "steps": steps},
        vectors=[{"d": 3, "q": 6}],
        ppa={"black_boxes": ["ram"], "skip_fpga": True},
        leakage={"t": {"fixed": {"d": 0}, "traces": 1000, "engine": "netlist", "scope": "u_ram.q"}},
    )
    variant = project.evaluate(skip=[]).variants["it"]
    assert verdicts(variant) == {"t": "leak"}
    assert [box.memory_bits for box in variant.area.black_boxes] == [16]
    assert variant.views[0].power.energy_nj > 0


BYTEWISE = """\
module top (input clk, input [7:0] be, input [5:0] a, input [63:0] d, output [63:0] q);
  logic [63:0] words[64];
  always_ff @(posedge clk) begin
    for (int i = 0; i < 8; i++) if (be[i]) words[a][8*i+:8] <= d[8*i+:8];
    if (&be[1:0]) words[a][11:4] <= 8'h5a;
  end
  assign q = words[a];
endmodule
"""


def test_a_memory_that_is_written_by_the_byte_takes_few_gates_for_each_bit(project):
    project.write("top.sv", BYTEWISE)
    steps = [{"set": {"be": 255, "a": "a", "d": "d"}}, {"set": {"be": "be", "d": "e"}}]
    steps += [{"set": {"be": 0}}, {"read": {"q": "q"}}]
    values = {name: {"bits": 64} for name in "deq"} | {"a": {"bits": 6}, "be": BYTE}
    test = {"fixed": {"d": 0}, "traces": 1000, "engine": "netlist"}
    variant = project.block(
        "top",
        sources=["top.sv"],
        values=values,
        drive={"clock": "clk", "steps": steps},
        leakage={"t": test},
    )
    assert verdicts(variant) == {"t": "leak"}  # So the netlist's outputs are the RTL's.
    assert project.build().gates("t").gates < 2.5 * 64 * 64


# The shares are neighbours. The reads of two other words swing the multiplexer between them.
NEIGHBOURS = """\
module top (input clk, we, input [5:0] a, input [7:0] d, output logic [7:0] q);
  logic [7:0] words[64];
  always_ff @(posedge clk) begin
    if (we) words[a] <= d;
    q <= words[a];
  end
endmodule
"""


def neighbours(project, reads, source=NEIGHBOURS, **keys):
    project.write("top.sv", source)
    writes = (40, "x.0"), (3, 0), (41, "x.1"), (3, 0), (2, "y")
    steps = [{"set": {"we": 1, "a": a, "d": d}} for a, d in writes]
    steps += [{"set": {"we": 0, "a": a}} for a in (*reads, 2)]
    return project.block(
        "top",
        sources=["top.sv"],
        values={"x": SHARED, "y": BYTE, "q": BYTE},
        drive={"clock": "clk", "steps": [*steps, {"cycles": 1}, {"read": {"q": "q"}}]},
        vectors=[{"x": 1, "y": 0xA5, "q": 0xA5}],
        leakage={"t": {"fixed": {"x": 0}, "traces": 2000, "engine": "netlist"}},
        **keys,
    )


@pytest.mark.parametrize(
    ("srams", "reads", "verdict"),
    [
        ([], (4, 5), "leak"),
        (["words"], (4, 5), "no-leak"),
        (["top.w*"], (40, 4, 41), "no-leak"),
        (["words"], (40, 41), "leak"),
    ],
)
def test_an_sram_leaks_only_the_words_that_are_read(project, srams, reads, verdict):
    assert verdicts(neighbours(project, reads, srams=srams)) == {"t": verdict}


def test_an_sram_must_be_an_array(project):
    assert "which is no array" in problem(neighbours(project, (), srams=["*top*"]))[1]
    kind, message = problem(neighbours(project, (), srams=["word"]))
    assert kind == "input"
    assert 'has the SRAM "word", which is no array of top' in message
    assert 'Did you mean "words"?' in message


@pytest.mark.parametrize("address", ["a", "{2'b10, a[3:0]}"])
def test_the_output_of_an_sram_is_observed_without_a_register(project, address):
    source = NEIGHBOURS.replace(
        "    q <= words[a];\n  end", f"  end\n  assign q = words[{address}];"
    )
    source = source.replace("words[a] <=", f"words[{address}] <=")
    variant = neighbours(project, (40, 41), source, srams=["words"])
    assert verdicts(variant) == {"t": "leak"}
    assert "The gates inside these SRAMs are not observed: words." in variant.leakage[0].notes
