"""What a confined program leaves behind is read by a worker, which no sandbox limits."""

import gzip

import pytest
import yaml

from leakline.cause import circuit, source_map, timeline
from leakline.cause.circuit import Circuit, Flow, Kind, Shape, Span, Variable
from leakline.cause.grouping import Leak, findings
from leakline.errors import InputError
from leakline.references import Function, Script
from leakline.sim.values import Slot
from leakline.stages import edam
from leakline.stages.base import Workspace
from leakline.stages.resolve import Resolve
from leakline.stages.source_map import MapSources
from leakline.stages.sources import Design, Sources
from leakline.stages.verilate import Verilate
from leakline.store import Store
from leakline.tools import sandbox

MERGES = f"a: &a {dict.fromkeys(range(100), 0)}\nb: [{'{<<: *a},' * 100}]"


@pytest.fixture
def space(tmp_path):
    (tmp_path / "job").mkdir()
    return Workspace(Store(tmp_path / "store"), tmp_path / "job")


def design(space, rtl, top="top", parameters=()):
    tree = space.store.add_files({"repo/it.sv": rtl.encode("latin-1")})
    return Design(Sources(tree, (("repo/it.sv", "systemVerilogSource"),), (), ()), top, parameters)


def resolve(space, generator):
    target = {"toplevel": "it", "generate": ["it"], "flow": "generic"}
    core = {
        "name": "::it:0",
        "generators": {"make": {"interpreter": "python3", "command": "make.py"}},
        "generate": {"it": {"generator": "make"}},
        "targets": {"default": target | {"flow_options": {"tool": "verilator"}}},
    }
    files = {"repo/it.core": f"CAPI=2:\n{yaml.safe_dump(core)}", "repo/make.py": generator}
    tree = space.store.add_files({name: text.encode() for name, text in files.items()})
    return Resolve(tree, ("repo",), "::it:0", None, ()).run(space)


@pytest.mark.parametrize(
    "text", [MERGES, "a: " + "1:" * 3000 + "1", "[" + "a," * 3000 + "]"], ids=range(3)
)
def test_a_description_cannot_outgrow_the_worker(tmp_path, monkeypatch, text):
    monkeypatch.setattr(edam, "_MOST_NODES", 2000)
    (tmp_path / "it.yml").write_text(text)
    with pytest.raises(ValueError, match=r"too (large|long)"):
        edam.read(tmp_path / "it.yml")


def test_a_generated_file_counts_under_each_of_its_names(space):
    generator = """
import os, yaml
open("big", "w").truncate(200 << 20)
os.symlink(".", "here")
files = [{"here/" * n + "big": {"file_type": "verilogSource"}} for n in range(6)]
core = {"name": "::made:0", "filesets": {"f": {"files": files}}}
core["targets"] = {"default": {"filesets": ["f"]}}
open("made.core", "w").write("CAPI=2:\\n" + yaml.safe_dump(core))"""
    with pytest.raises(InputError, match="over 1024 MiB of generated files"):
        resolve(space, generator)


def test_what_a_failing_generator_leaves_does_not_hide_its_failure(space):
    generator = """
import os
os.mkdir("folder.core")
os.symlink("nowhere", "link.core")
open("date.core", "w").write("name: 2020-13-45")
open("deep.core", "w").write("[" * 5000)
raise SystemExit(1)"""
    with pytest.raises(InputError, match="cannot be resolved by FuseSoC"):
        resolve(space, generator)


def test_a_reference_cannot_answer_at_any_length(space):
    code = b"import os\nopen('reply.json', 'w').write('[' + '[],' * 500_000)\nos._exit(0)"
    script = Script(space.store.add_files({"it.py": code}), "it.py", "it", "reference", ())
    reference = Function(script, (Slot("q", 8, 1, False, False, False, 0),))
    with pytest.raises(InputError, match="answer is far too long"):
        reference.compute([{}], space)


def test_options_for_verilator_have_a_limit():
    with pytest.raises(ValueError, match="over 128 KiB"):
        edam.verilator_options({"flow_options": {"verilator_options": ["-DA=" + "1" * 140_000]}})


def test_a_message_cannot_quote_at_any_length():
    assert str(InputError("x" * 100_000)) == "x" * 19_999 + "…"


def test_what_a_design_prints_is_not_taken_for_verilators_words(space):
    rtl = """module top;
  if (1) $info("Specified --top-module x was not found");
  if (1) $info("Parameters from the command line were not found: y");
  missing it();
endmodule"""
    with pytest.raises(InputError, match="Verilator cannot compile top"):
        Verilate(design(space, rtl)).run(space)


@pytest.mark.parametrize(
    ("top", "parameters", "meant"), [("tip", (), "top"), ("top", (("WIDE", "1"),), "WIDTH")]
)
def test_verilators_own_words_get_a_hint(space, top, parameters, meant):
    rtl = "module top #(parameter int WIDTH = 1);\nendmodule"
    with pytest.raises(InputError, match=f'Did you mean "{meant}"'):
        Verilate(design(space, rtl, top, parameters)).run(space)


def test_a_design_may_put_any_bytes_into_the_cpp(space):
    rtl = """module top (input clk);
`systemc_header
// \xff VL_IN(&forged,DIGITS,0)
`verilog
endmodule""".replace("DIGITS", "9" * 5000)
    verilated = Verilate(design(space, rtl)).run(space)
    assert [port.name for port in verilated.ports] == ["clk"]


def test_what_a_waveform_cannot_hold_is_listed(space):
    rtl = """module top (input clk, input int a, output int q);
  int queue[$], lookup[int], seen[2];
  string text;
  real one, many[2];
  always @(posedge clk) begin
    queue.push_back(a); lookup[a] = q; text <= {text, "a"}; one <= a; many[a[0]] <= one;
    seen[a[0]] <= queue.pop_front() + lookup[q] + text.len() + int'(many[0]);
    q <= seen[0];
  end
endmodule"""
    listed = Verilate(design(space, rtl)).run(space).unobserved
    assert listed == ("one", "top.lookup", "top.many", "top.queue", "top.text")


def test_a_design_is_flattened_under_the_limits(space):
    """Each of 1,500 bits has a say in each of 1,500 others."""
    bits = range(1500)
    rtl = f"""module top (input clk, input [2999:0] a, output logic [2999:0] q);
  always @(posedge clk) if (^{{{", ".join(f"a[{2 * n}]" for n in bits)}}}) begin
    {" ".join(f"q[{2 * n}] <= 1;" for n in bits)}
  end
endmodule"""
    with (
        sandbox.applying(sandbox.Policy(memory_bytes=100 << 20)),
        pytest.raises(InputError, match="memory limit of 100 MiB in python"),
    ):
        MapSources(design(space, rtl)).run(space)


def test_a_map_cannot_unpack_to_any_size(monkeypatch):
    monkeypatch.setattr(circuit, "_LARGEST", 1 << 20)
    with pytest.raises(InputError, match="over 1 MiB"):
        Circuit.decode(gzip.compress(b" " * (2 << 20)))


def test_following_leaks_has_a_limit(tmp_path, monkeypatch):
    """Each of 200 signals feeds every other."""
    monkeypatch.setattr(source_map, "_MOST_WORK", 20_000)
    flows = [Flow(Span(n, 0, 1), 0, 1, Kind.MIXED) for n in range(200)]
    variables = [Variable(f"v{n}", (0, 1), Shape(1), [], flows) for n in range(200)]
    places = source_map.SourceMap(Circuit(["it.sv"], variables), tmp_path)
    with pytest.raises(InputError, match="too many connections"):
        findings(places, [Leak((each.path,), 0, 9, 9) for each in variables])
    with pytest.raises(InputError, match="too many connections"):
        source_map.SourceMap(Circuit([]), tmp_path).span("a." * 2000)


@pytest.mark.parametrize(
    "extra",
    [b"x" * 5000, b"\n" * 5000, b"$scope m " + b"s" * 900 + b"\n" + b"$var w 1 ! v\n" * 9],
    ids=["line", "lines", "names"],
)
def test_the_search_for_a_pc_has_limits(tmp_path, monkeypatch, extra):
    def search(before):
        (vcd := tmp_path / "it.vcd").write_bytes(
            b"$var w 32 # pc $end\n" + before + b"\n$enddefinitions\n" + b"#0\nb101 #\n" * 50
        )
        return timeline.Timeline(vcd, ["pc"], 1, 0).changes("pc")

    limits = {"_BLOCK": 64, "_LONGEST_LINE": 1000, "_MOST_LINES": 1000, "_MOST_NAME_BYTES": 9000}
    for name, most in limits.items():
        monkeypatch.setattr(timeline, name, most)
    assert search(b"") == [(-1, 5)] * 50
    with pytest.raises(InputError, match="too large to search"):
        search(extra)
