"""VHDL designs, through the real GHDL."""

import re
import shutil
import subprocess

import pytest
from pipeline_support import CLOCKED, DESIGNS, Project, verdicts

from leakline import DEFAULT_SEED
from leakline.errors import InputError
from leakline.evaluation.engine import Engine
from leakline.manifest.simulated import Simulated
from leakline.sim.stimulus import Stimulus
from leakline.tools import toolchain
from leakline.vhdl import text
from leakline.vhdl.generics import as_generics

VHDL = DESIGNS / "vhdl"
CYCLES, OUTPUTS = 600, 72
HEAD = "library ieee; use ieee.std_logic_1164.all;\n"


@pytest.fixture(scope="module")
def constructs(tmp_path_factory, cluster):
    project = Project(tmp_path_factory.mktemp("vhdl") / "my projéct", cluster)
    shutil.copytree(VHDL, project.folder, dirs_exist_ok=True)
    row = f"[{8 * OUTPUTS}*i+{8 * OUTPUTS - 1}:{8 * OUTPUTS}*i]"
    steps = [{"set": {"A": "a[i]", "B": "b[i]"}}, {"read": {"Q": f"q{row}"}}]
    project.describe(
        "CONSTRUCTS",
        sources=["constructs.vhd", "s*.vhd", "operators.vhd", "types.vhd"],
        vhdl={"libraries": {"Old": "synopsys.vhd"}},
        parameters={"Offset": -3, "INVERT": True, "name": "masked", "Hue": "Black", "Level": 1}
        | {"Width": 6, "Seed": 0x25},
        values={"a": {"bytes": CYCLES}, "b": {"bytes": CYCLES}, "q": {"bytes": CYCLES * OUTPUTS}},
        drive=CLOCKED | {"steps": [{"repeat": CYCLES, "steps": steps}]},
    )
    return project


@pytest.mark.parametrize("engine", ["vcd", "netlist"])
def test_every_construct_does_what_ghdl_simulates(constructs, engine):
    build, folder = constructs.build(), constructs.folder
    simulator = Engine.of(build, Simulated(engine=engine), (), build.program()).simulator
    with simulator.start(build.store) as session:
        [run] = session.run(Stimulus(DEFAULT_SEED), range(1))

    pairs = zip(run.inputs["a"], run.inputs["b"], strict=True)
    (folder / "stimulus").write_text("".join(f"{a:02x} {b:02x}\n" for a, b in pairs))
    ghdl, options = toolchain.program("ghdl"), ["--std=08", "-fsynopsys", "-frelaxed"]
    subprocess.run([ghdl, "-i", *options, "--work=old", "synopsys.vhd"], cwd=folder, check=True)
    files = [f"{name}.vhd" for name in ("types", "operators", "storage", "constructs", "bench")]
    command = [ghdl, "-c", *options, *files, "-r", "bench", "--ieee-asserts=disable"]
    printed = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)
    expected = [bytes.fromhex(line) for line in printed.stdout.split()]
    rows = [run.outputs["q"][n * OUTPUTS :][:OUTPUTS] for n in reversed(range(CYCLES))]

    wrong = {}
    for cycle, (ours, theirs) in enumerate(zip(rows, expected, strict=True)):
        for n in (n for n in range(OUTPUTS) if ours[n] != theirs[n]):
            wrong.setdefault(n, f"cycle {cycle}: {ours[n]:02x} for {theirs[n]:02x}")
    assert wrong == {}
    assert sum(len({row[n] for row in expected}) > 1 for n in range(OUTPUTS)) > 60


GADGET = """\
project: tests
variants:
  it:
    sources: [gadget.vhd, flip.sv]
    top: Gadget
    values: {x: {bits: 4, shares: 2}, q: {bits: 4, shares: 2}}
    drive:
      clock: CLK
      steps:
        - set: {Req.Valid: 1, Req.Data(0): x.0, "req.data[1]": x.1}
        - cycles: 1
        - read: {Q(0): q.0, Q(1): q.1}
    vectors: [{x: 0b0110, q: 0b1011}]
    leakage:
      vcd: &test {fixed: {x: 0}, traces: 2000, granularity: signal}
      gates: {<<: *test, engine: netlist}
      careful: {<<: *test, scope: [LANES(5), U_Flip.u_Xor]}
      careless: {<<: *test, scope: Gadget.Lanes(4).U_Stage.R}
"""


def test_a_leak_is_named_in_vhdl_in_a_design_of_both_languages(project):
    shutil.copytree(VHDL, project.folder, dirs_exist_ok=True)
    variant = project.evaluate(GADGET, skip=[]).variants["it"]
    assert [problem.message for problem in variant.problems] == []
    assert verdicts(variant) == {
        "vcd": "leak",
        "gates": "leak",
        "careful": "no-leak",
        "careless": "leak",
    }
    for test in variant.leakage[:2]:
        [finding] = test.sources
        assert finding.signal == "gadget.lanes[4].u_stage.r.debug"
        assert (finding.file, finding.line) == ("gadget.vhd", 34)
    assert variant.metrics["area_um2"] > 0

    waiver = "    waivers: [{signal: Lanes(4).U_Stage.R.Debug, reason: It is swept away.}]\n"
    assert variant.status == "fail"
    assert project.evaluate(GADGET + waiver).variants["it"].status == "pass"


def entity(body, declarations="", ports=""):
    """Its statements are on line 5."""
    return (
        f"{HEAD}entity it is port (clk, r, s: in std_logic; q: out std_logic{ports}); end;\n"
        f"architecture rtl of it is {declarations}\nbegin\n{body}\nend;\n"
    )


def built(project, source, **keys):
    project.write("it.vhd", source)
    project.describe("it", **{"sources": ["it.vhd"], "drive": {"clock": "clk"}, **keys})
    return project.build()


def process(statements):
    return entity(f"process (clk, r, s) begin if {statements} end if; end process;")


MISSING = "component ghost is port (q: out std_logic); end component;"
REFUSED = {
    'it.vhd:5: no declaration for "z"': entity("q <= z;"),
    "it.vhd:5: a signal has several drivers": entity(
        "q <= r when s = '1' else 'Z'; q <= s when r = '1' else 'Z';"
    ),
    'it.vhd:2: the inout port "z"': entity("z <= r when s else 'Z';", ports="; z: inout std_logic"),
    "it.vhd:5: a register has two clocks": process(
        "rising_edge(clk) then q <= r; elsif falling_edge(clk) then q <= s;"
    ),
    "it.vhd:5: a register has two asynchronous": process(
        "r then q <= '0'; elsif s then q <= '1'; elsif rising_edge(clk) then q <= not q;"
    ),
    "it.vhd:5: GHDL's synthesis gets case? and select? wrong": entity(
        "with r select? q <= s when '-', '0' when others;"
    ),
    "it.vhd:1: GHDL's synthesis gets numeric_bit wrong": entity("q <= r;").replace(
        ".all;", ".all; use IEEE.Numeric_Bit.all;"
    ),
    'component "ghost" at it.vhd:5': entity("u: ghost port map (q);", MISSING),
    'Did you mean "its"': entity("q <= r;").replace(" it ", " its "),
}


@pytest.mark.parametrize("words", REFUSED)
def test_what_would_be_a_wrong_circuit_is_refused_with_its_line(project, words):
    with pytest.raises(InputError) as raised:
        built(project, REFUSED[words])
    assert words in str(raised.value)


def test_the_branch_that_is_generated_keeps_its_unread_signals(project):
    body = """
    G : if n = 0 generate q <= '0';
    elsif a : n > 0  -- else
      generate signal taken : pair; begin taken <= (r, s); q <= r; end a;
    else generate signal other : std_logic; begin other <= s; q <= s;
    end generate G;
    C : case n generate
      when 1 => signal unread : std_logic; begin unread <= r xor s;
      when others =>
    end generate;"""
    declared = "constant n : integer := 1; type pair is record a, b : std_logic; end record;"
    build = built(project, entity(body, declared))
    [made] = build.design.sources.hdl
    written = (build.store.path(build.design.sources.tree) / made).read_text()
    assert re.findall(r"^logic \S+ \\(\S+)", written, re.M) == [
        "g.taken.a",
        "g.taken.b",
        "c.unread",
    ]
    assert '`line 12 "repo/it.vhd" 0\nassign \\c.unread' in written


def test_a_line_is_never_in_a_branch_that_is_not_generated(project):
    body = """
    unused : if n = 0 generate q <= r; u <= r; w <= s; end generate;
    G : if n = 2 generate q <= s; else generate
      process (r, s) variable t : std_logic; begin
        t := r xor s;
        q <= t;
      end process;
      lanes : for i in 1 to 0 generate u <= s; end generate;
      u <= r;
    end generate;
    C : case n generate when 1 => inner : if true generate w <= r; end generate;
      when others => end generate;"""
    build = built(project, entity(body, "constant n : integer := 1; signal u, w : std_logic;"))
    [made] = build.design.sources.hdl
    written = (build.store.path(build.design.sources.tree) / made).read_text()
    lines = {name: line for line, name in re.findall(r"`line (\d+) .*\nassign \\(\S+)", written)}
    assert (lines["q"], lines["u"], lines["w"]) == ("10", "13", "15")


@pytest.mark.parametrize("package", ["numeric_std", "std_logic_arith", "std_logic_signed"])
def test_what_is_mended_leaves_a_design_its_own_names(project, package):
    declared = "signal shl, sxt, minimum, maximum : std_logic_vector(4 / 2 mod 3 rem 5 downto 0);"
    body = "q <= shl(0) xor sxt(0) xor minimum(0) xor maximum(0);"
    source = entity(body, f"{declared} signal force : bit;")  # So it is read as VHDL-93.
    assert (
        built(project, source.replace(".all;", f".all; use ieee.{package}.all;")).design.top == "it"
    )


def test_the_older_standard_is_tried_unless_one_is_named(project):
    source = entity("force <= r; q <= force;", "signal force: std_logic;")
    assert built(project, source).design.top == "it"
    with pytest.raises(InputError, match=r"it\.vhd:3: "):
        built(project, source, vhdl={"standard": 2008})


def test_a_core_gives_libraries_and_generics_and_the_last_architecture_is_used(project):
    head = "entity cell is generic (n: integer); port (q: out bit_vector(1 to n)); end;"
    project.write("cell.vhd", f"{head}\narchitecture z of cell is begin q <= (others => '0'); end;")
    project.write("a.vhd", "architecture ones of cell is begin q <= (others => '1'); end;")
    project.write(
        "it.vhd",
        """\
        library parts;
        entity it is generic (n: integer := 1); port (q: out bit_vector(1 to n)); end;
        architecture rtl of it is begin u: entity parts.cell generic map (n) port map (q); end;
        """,
    )
    project.write(
        "it.core",
        """\
        CAPI=2:
        name: ::it
        filesets:
          parts: {files: [cell.vhd, a.vhd], file_type: vhdlSource-93, logical_name: parts}
          rtl: {files: [it.vhd], file_type: vhdlSource-2008, logical_name: mine}
        parameters:
          N: {datatype: int, paramtype: generic, default: 5}
        targets:
          synth: {filesets: [parts, rtl], toplevel: mine.IT, parameters: [N], default_tool: ghdl}
        """,
    )
    project.write(
        "leakline.yml", "project: p\nvariants: {it: {core: '::it', target: synth, drive: {}}}"
    )
    build = project.build()
    assert [(port.name, port.width) for port in build.verilated.ports] == [("q", 5)]
    [made] = build.design.sources.hdl
    assert "= 5'h1f;" in (build.store.path(build.design.sources.tree) / made).read_text()
    assert "the last one listed is used: ones." in build.notes[-1]


GENERICS = """
entity It is  -- generic (Wrong : real);
  generic (N : natural := 8; constant Key, Iv : in std_logic_vector(N - 1 downto 0) := x"00";
           Wide : unsigned(2 * (N + 1) - 1 downto 0);
           Tag : unsigned(log2(N) downto 0); Fast : boolean; Ratio : real := 1.0);
end;
"""


@pytest.mark.parametrize(
    ("name", "literal", "expected"),
    [
        ("KEY", "5", "0101"),
        ("iv", '"0011"', "0011"),
        ("tag", "9'h1", "000000001"),
        ("wide", "5", "0000000101"),
        ("fast", "0", "false"),
        ("key", "1010", "does not fit 4 bits"),
        ("key", '"01"', "4 bits in quotes"),
        ("tag", "1", "Give its width too"),
        ("fast", "2", "Expected true, false"),
        ("ratio", "0.5", "GHDL cannot set those"),
        ("fats", "1", 'Did you mean "fast"'),
    ],
)
def test_a_parameter_is_given_as_its_generic_s_type(name, literal, expected):
    [declared] = text.entities(text.code(GENERICS))
    if " " in expected:
        with pytest.raises(InputError, match=expected):
            as_generics(declared, {"N": "4", name: literal})
    else:
        assert as_generics(declared, {"N": "4", name: literal})[1] == (name.lower(), expected)
