"""`leakline init` on real RTL, and `leakline run` on what it wrote."""

import shutil
import subprocess

import pytest
import yaml
from pipeline_support import ROOT, problem, verdicts

from leakline.cli import main
from leakline.errors import InputError
from leakline.init.project import Request, initialise

# Its shares are interleaved, its done rises three cycles early, and its last stage unmasks.
LATE = """
module late #(parameter d = 3) (
    input clk, rst_n, start, input [4*d-1:0] x, input [3:0] rnd,
    output done, output reg [4*d-1:0] y);
  reg [4*d-1:0] first, second, third;
  reg [3:0] started;
  assign done = started[0];
  always @(posedge clk) begin
    started <= rst_n ? {started[2:0], start} : 0;
    if (start) for (int n = 0; n < 4; n++) first[d*n+:d] <= x[d*n+:d] ^ {2{rnd[n]}};
    if (started[0]) second <= first;
    if (started[1]) third <= second;
    if (started[2]) for (int n = 0; n < 4; n++) y[d*n+:d] <= ^third[d*n+:d];
  end
endmodule
"""
# Each of its two words has both shares side by side, and is multiplied by 2 in GF(256).
WORDS = """
module words #(parameter Shares = 2) (
    input clk, input [1:0][Shares-1:0][7:0] x, output reg [1:0][Shares-1:0][7:0] y);
  always @(posedge clk) for (int w = 0; w < 2; w++) for (int s = 0; s < Shares; s++)
    y[w][s] <= x[w][s] << 1 ^ (x[w][s][7] ? 8'h1b : 0);
endmodule
"""
OPEN_LAYOUT = "the shares may be packed, have layout: interleaved, or lie word by word"
FEW = {"leakage.first-order.traces": ["2000"]}


def init(project, *paths, **options):
    request = Request([project.folder / path for path in paths], out=project.manifest, **options)
    return initialise(request, project.cluster)


def run(project):
    [variant] = project.evaluate(parameters=FEW).variants.values()
    return variant


def test_a_masked_gadget_runs_as_it_is_written(project):
    shutil.copytree(ROOT / "hw/prim", project.folder / "prim")
    options = {"core": "leakline:hw:prim", "top": "prim_dom_and", "parameters": {"Width": "8"}}
    written = init(project, **options)
    assert written.finding.fault is None
    assert len(project.manifest.read_text().splitlines()) <= 35
    assert verdicts(run(project)) == {"first-order": "no-leak", "no-randomness": "leak"}
    left = {path.name for path in project.folder.iterdir()} - {"prim", "blocks.sv"}
    assert (
        left == {path.name for path in written.files} == {"leakline.yml", ".leakline.schema.json"}
    )

    untried = init(project, **options, trial=False, force=True)
    assert untried.finding.doubt == "no trial was run"
    kind, message = problem(run(project))
    assert kind == "input"
    assert 'gives "q" the value "TODO"' in message


def test_a_misleading_design_gets_its_whole_window_and_cannot_pass(project):
    project.write("rtl/late.sv", LATE)
    finding = init(project, "rtl", parameters={"d": "0x2"}).finding
    assert finding.draft.guessed["end"] == "after 3 cycles"
    # It is linear, so it computes with packed shares too, and would then show no leak.
    assert finding.doubt == OPEN_LAYOUT
    assert "y: TODO" in project.manifest.read_text().replace('"', "")


def test_shares_that_meet_inside_an_expression_are_seen(project):
    ports = "input clk, input [3:0] a_s0, a_s1, rnd, output reg [3:0] q_s0, q_s1"
    body = "always @(posedge clk) {q_s0, q_s1} <= {(a_s0 ^ a_s1) ^ rnd, rnd};"
    project.write("rtl/refresh.sv", f"module refresh ({ports}); {body} endmodule")
    assert init(project, "rtl").finding.doubt is None
    assert verdicts(run(project))["first-order"] == "leak"


def test_a_linear_design_does_not_confirm_where_its_shares_lie(project):
    project.write("rtl/words.sv", WORDS)
    finding = init(project, "rtl").finding
    assert (finding.fault, finding.doubt) == (None, OPEN_LAYOUT)


def test_a_design_that_does_not_compile_leaves_nothing(project):
    project.write("bad.sv", "module bad (input a);\n  missing u (a);\nendmodule\n")
    with pytest.raises(InputError, match=r"(?s)bad\.sv:2.*missing"):
        init(project, "bad.sv")
    assert {path.name for path in project.folder.iterdir()} == {"bad.sv", "blocks.sv"}


def test_a_core_that_needs_a_flag_says_so_once(project, monkeypatch, capsys):
    rtl = {"files": ["ip ? (late.sv)", "outer.sv"], "file_type": "systemVerilogSource"}
    targets = {"default": {"filesets": ["rtl"], "toplevel": "outer"}}
    core = {"name": "acme:ip:outer", "filesets": {"rtl": rtl}, "targets": targets}
    project.write("outer.core", f"CAPI=2:\n{yaml.safe_dump(core)}")
    project.write("late.sv", "module late (input a, output q); assign q = a; endmodule")
    project.write("outer.sv", "module outer (input a, output q); late u (a, q); endmodule")
    monkeypatch.chdir(project.folder)
    command = ["init", "--core", "acme:ip:outer", "--no-trial", "--workers", "1"]
    assert main(command) == 2
    printed = capsys.readouterr().err
    assert "flags that are not set: ip." in printed
    assert printed.count("Verilator cannot compile") == 1
    assert main([*command, "--flag", "ip"]) == 0
    variant = yaml.safe_load(project.manifest.read_text())["variants"]["outer"]
    assert (variant["flags"], variant.keys() & {"top", "target"}) == (["ip"], set())


def test_the_command_writes_a_workflow_and_replaces_nothing(project, monkeypatch, capsys):
    project.write("hw/late.sv", LATE)
    subprocess.run(["git", "init", "-q", "-b", "trunk"], cwd=project.folder, check=True)
    monkeypatch.chdir(project.folder / "hw")
    command = ["init", "--no-trial", "--action", "acme/leakline@v1", "--workers", "1"]
    assert main(command) == 0
    printed = capsys.readouterr().out
    assert "x in 3 shares" in printed
    assert printed.endswith("  leakline run\n")
    workflow = yaml.safe_load((project.folder / ".github/workflows/leakline.yml").read_text())
    assert workflow[True]["pull_request"]["branches"] == ["trunk"]
    step = {"uses": "acme/leakline@v1", "with": {"manifest": "hw/leakline.yml"}}
    assert workflow["jobs"]["leakline"]["steps"][-1] == step

    project.write("hw/leakline.yml", "mine")
    assert main(command) == 2
    assert "leakline.yml exists. Replace it with --force" in capsys.readouterr().err
    assert main([*command, "-o", "other.yml"]) == 2
    assert "workflows/leakline.yml exists" in capsys.readouterr().err
    (project.folder / ".github/workflows/leakline.yml").unlink()
    (project.folder / ".github/workflows/leakline.yml").mkdir()
    assert main([*command, "--force"]) != 0
    assert "Is a directory" in capsys.readouterr().err
    assert (project.folder / "hw/leakline.yml").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "there is no Verilog, SystemVerilog or VHDL module in ."),
        ("a.sv --core x", "give either files or --core"),
        ("--target sim", "--target goes with --core"),
        ("--flag ip", "--flag goes with --core"),
        ("-p Width", '-p: expected NAME=VALUE, got "Width"'),
        ("--action leakline", "expected OWNER/REPO@REF"),
        ("--github", "--github needs a git repository"),
        ("-o no/leakline.yml", "there is no folder no"),
    ],
)
def test_bad_arguments_are_explained(arguments, message, cache, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["init", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
