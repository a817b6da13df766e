"""The functions of IEEE's and Synopsys's packages, in leakline and in GHDL's simulator.

GHDL's synthesis has its own version of each, and another for constants. One that differs makes
another circuit, which may not leak where the real one does.
"""

import itertools
import random
import re
import subprocess

import pytest

from leakline.sim.stimulus import Stimulus
from leakline.tools import toolchain
from leakline.vhdl import mends, text

FOLDERS = {
    **dict.fromkeys(("std_logic_1164", "numeric_std", "numeric_std_unsigned"), "ieee2008"),
    **dict.fromkeys(("std_logic_arith", "std_logic_unsigned", "std_logic_signed"), "synopsys"),
    "std_logic_misc": "synopsys/v08",
}
OPTIONS = ["--std=08", "-fsynopsys", "-fexplicit", "-frelaxed"]
HEAD = "library ieee; use ieee.std_logic_1164.all;"
DIGITS = 5
"""Of each result in hex. A vector has a 1 above its bits, so that its length is compared too."""

NUMBERS = f"""{HEAD} use ieee.numeric_std.all;
package numbers is
  function bits(n : integer) return std_ulogic_vector;
  function whole(v : std_ulogic_vector) return natural;
  function signed_whole(v : std_ulogic_vector) return integer;
end;
package body numbers is
  function bits(n : integer) return std_ulogic_vector is
  begin return std_ulogic_vector(to_signed(n, 20)); end;
  function whole(v : std_ulogic_vector) return natural is
  begin return to_integer(unsigned(v)); end;
  function signed_whole(v : std_ulogic_vector) return integer is
  begin return to_integer(signed(v)); end;
end;
"""
SHOW = """
  function show(u : {kind}) return word is
    constant v : {kind}(u'length - 1 downto 0) := u;
    variable r : word := (others => '0');
  begin
    r(v'length) := '1';
    for i in v'range loop r(i) := show(v(i))(0); end loop;
    return r;
  end;"""
# It has the operands a and b, and d, a divisor that is neither 0 nor -1, in each type.
ENTITY = """{head} use ieee.{package}.all; use work.numbers.all;
entity of_{package} is
  port (x : in std_ulogic_vector(11 downto 0); q : out std_ulogic_vector({top} downto 0));
end;
architecture rtl of of_{package} is
  subtype word is std_ulogic_vector(19 downto 0);
  function show(b : std_ulogic) return word is begin return (0 => b, others => '0'); end;
  function show(b : boolean) return word is
  begin if b then return x"00001"; end if; return x"00000"; end;
  function show(b : bit) return word is begin return show(b = '1'); end;
  function show(n : integer) return word is begin return bits(n); end;{shows}
  signal a, b, d : std_ulogic_vector(5 downto 0) := "000001";
  signal an, bn, dn : natural range 0 to 63 := 1;
  signal ai, bi, di : integer range -32 to 31 := 1;
begin
  a <= x(5 downto 0); b <= x(11 downto 6); d <= x(11 downto 8) & "01";
  an <= whole(a); bn <= whole(b); dn <= whole(d);
  ai <= signed_whole(a); bi <= signed_whole(b); di <= signed_whole(d);
"""
BENCH = f"""{HEAD} use std.textio.all;
entity bench is end;
architecture run of bench is
  signal x : std_ulogic_vector(11 downto 0) := x"041";
  signal q : std_ulogic_vector({{top}} downto 0);
begin
  measured : entity work.top port map (x, q);
  process
    variable given, shown : line;
    variable value : std_ulogic_vector(11 downto 0);
  begin
    while not endfile(input) loop
      readline(input, given); hread(given, value); x <= value; wait for 1 ns;
      hwrite(shown, q); writeline(output, shown);
    end loop;
    wait;
  end process;
end;
"""
DRAWN = random.Random(1).sample(range(4096), 100)
# With those in which the operands are equal, or equal in their low four bits.
INPUTS = [*DRAWN, *range(0, 4096, 0x41 * 7), *(k << 6 | k % 16 for k in range(16, 64, 9))]
INPUTS += [0x208, 0x820, *(k % 16 << 6 | k for k in range(16, 64, 9))]


def design(expressions):
    """The files of one design that computes each package's expressions."""
    files, instances, low = {"numbers.vhd": NUMBERS}, [], 0
    for package, own in expressions.items():
        kinds = ["std_ulogic_vector", "bit_vector"]
        kinds += ["unsigned", "signed"] * (package in ("numeric_std", "std_logic_arith"))
        shows = "".join(SHOW.format(kind=kind) for kind in kinds)
        head = ENTITY.format(head=HEAD, package=package, top=20 * len(own) - 1, shows=shows)
        lines = (f"q({20 * n + 19} downto {20 * n}) <= show({it});\n" for n, it in enumerate(own))
        files[f"{package}.vhd"] = f"{head}{''.join(lines)}end;\n"
        bits = f"{low + 20 * len(own) - 1} downto {low}"
        instances.append(f"u_{package} : entity work.of_{package} port map (x, q({bits}));\n")
        low += 20 * len(own)
    ports = f"x : in std_ulogic_vector(11 downto 0); q : out std_ulogic_vector({low - 1} downto 0)"
    top = f"{HEAD}\nentity top is port ({ports}); end;\narchitecture rtl of top is begin\n"
    return files | {"top.vhd": f"{top}{''.join(instances)}end;\n"}, low


def ghdl(folder, files, verb, *arguments, **options):
    for name, content in files.items():
        (folder / name).write_text(content)
    command = [toolchain.program("ghdl"), verb, *OPTIONS, *files, *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)


def simulated(folder, expressions):
    files, width = design(expressions)
    files["bench.vhd"] = BENCH.format(top=width - 1)
    given = "".join(f"{x:03x}\n" for x in INPUTS)
    return ghdl(folder, files, "-c", "-r", "bench", "--ieee-asserts=disable", input=given)


def differences(project, expressions):
    toolchain.ensure("ghdl")
    expected = simulated(project.folder, expressions)
    assert expected.returncode == 0, expected.stderr
    files, width = design(expressions)
    values = {"x": {"bits": 12}, "q": {"bits": width}}
    drive = {"steps": [{"set": {"x": "x"}}, {"read": {"q": "q"}}]}
    project.describe("top", sources=list(files), values=values, drive=drive)
    names = [f"{package}: {each}" for package, own in expressions.items() for each in own][::-1]
    wrong = {}
    with project.simulator().start(project.cluster.store) as session:
        for x, theirs in zip(INPUTS, expected.stdout.split(), strict=True):
            [run] = session.run(Stimulus(0, constant=(("x", x.to_bytes(2, "little")),)), range(1))
            ours = f"{run.outputs['q']:0{width // 4}X}"
            words = (re.findall(f".{{{DIGITS}}}", each) for each in (ours, theirs))
            for name, our, their in zip(names, *words, strict=True):
                if our != their and "X" not in their:
                    wrong.setdefault(name, f"{our} for {their} at {x:03x}")
    return wrong


A, B, D = "a(3 downto 0)", "b(3 downto 0)", "d(3 downto 0)"
MISREAD = {
    "numeric_std": [
        *(f'16 {sign} unsigned\'("1101")' for sign in ("/", "mod")),
        *(f'signed\'("1010") {sign} 19' for sign in ("/", "rem")),
        *(f"ai / signed({D})", f"signed({A}) mod di", '(-9) rem signed\'("1101")'),
        *('maximum(signed\'("1010"), signed\'("110011"))', 'unsigned\'("1010") ?>= 16'),
    ],
    "numeric_std_unsigned": [
        *(f"{A} < 16", f"{A} = bn", f"an >= {B}", f"{A} * bn", f"{A} sra bi"),
        '16 mod std_ulogic_vector\'("1101")',
    ],
    "std_logic_arith": [
        *(f"signed'(unsigned({A}) * signed'(\"1101\"))", 'signed\'("1010") < -9'),
        *('shl(signed\'("100101"), unsigned\'("1101"))', "conv_integer(-9)", 'sxt("100101", 2)'),
    ],
    "std_logic_signed": ['std_logic_vector\'("1010") >= -9', 'shl("100101", "1101")'],
}


def test_what_ghdl_alone_gets_wrong_is_right(project):
    assert differences(project, MISREAD) == {}


def signatures(package):
    """The name, the parameters with their types, and the result of each function."""
    file = toolchain.folder("ghdl") / "usr/lib/ghdl/src" / FOLDERS[package] / f"{package}.vhdl"
    if not file.exists():
        pytest.skip("the GHDL on PATH is in use, whose packages' sources are elsewhere")
    source = text.without_comments(file.read_text("latin-1")).lower().replace("unresolved_", "")
    pattern = r'function\s+("[^"]+"|\w+)\s*\(([^)]*)\)\s*return\s+(\w+)'
    for name, listed, result in re.findall(pattern, source.partition("package body")[0]):
        parts = [part.split(":") for part in listed.split(";") if ":=" not in part]
        parameters = [
            (each, kind.split()[-1]) for names, kind in parts for each in names.split(",")
        ]
        if not re.search("string|edge|resolved|strength|drive|sense|fun_", name + result):
            yield name, parameters, result


def operands(signal, parameter, kind, width):
    """A signal of that type, and constants."""
    bits = {("a", 4): "1010", ("a", 6): "100101", 4: "1101", 6: "110011"}
    constant = bits.get((signal, width)) or bits[width]
    vector = f"{signal}({width - 1} downto 0)"
    if "size" in parameter and kind in ("natural", "integer"):
        return ["2", "7"]
    if kind in ("unsigned", "signed", "std_ulogic_vector", "std_logic_vector"):
        return [f"{kind}({vector})", f'{kind}\'("{constant}")']
    return {
        "bit_vector": [f"to_bitvector({vector})", f'bit_vector\'("{constant}")'],
        "natural": [f"{signal}n", "natural'(16)", "natural'(3)"],
        "integer": [f"{signal}i", "integer'(-9)", "integer'(19)", "integer'(3)"],
        "std_ulogic": [f"{signal}(0)", "std_ulogic'('1')"],
        "bit": [f"to_bit({signal}(0))", "bit'('1')"],
    }.get(kind, [])


def calls(name, parameters, result):
    signals = "a", "d" if name in ('"/"', '"mod"', '"rem"') else "b"
    alike = re.fullmatch(r'"(n?and|x?n?or)"|std_match', name)
    for widths in [(4, 4)] if alike else [(4, 4), (4, 6), (6, 4)]:
        choices = [
            operands(signals[n > 0], parameter, kind, widths[n > 0])
            for n, (parameter, kind) in enumerate(parameters)
        ]
        for *others, last in itertools.product(*choices):
            if name.startswith('"'):
                yield f"{result}'({' '.join([*others, name[1:-1], last])})"
            else:
                yield f"{result}'({name}({', '.join([*others, last])}))"


def accepted(tool, expressions):
    """Those on which ``tool`` does not fail. An error that names its line spares the search."""
    if not expressions or (finished := tool(expressions)).returncode == 0:
        return expressions
    if len(expressions) == 1:
        return []
    half = len(expressions) // 2
    if quoted := [it for it in expressions if f"show({it});" in finished.stderr]:
        return accepted(tool, [it for it in expressions if it not in quoted])
    return accepted(tool, expressions[:half]) + accepted(tool, expressions[half:])


@pytest.mark.long
@pytest.mark.parametrize("package", FOLDERS)
def test_every_function_is_right_or_refused(project, package):
    def synthesised(expressions):
        files, added = mends.mended(design({package: expressions})[0])
        return ghdl(project.folder, {"mends.vhd": added} | files, "synth", "-e", "top")

    toolchain.ensure("ghdl")
    by_name = {}
    for name, parameters, result in signatures(package):
        by_name.setdefault(name, {}).update(dict.fromkeys(calls(name, parameters, result)))
    built = [each for own in by_name.values() for each in accepted(synthesised, list(own))]
    compared = accepted(lambda some: simulated(project.folder, {package: some}), built)
    total = sum(map(len, by_name.values()))
    print(f"{package}: {len(compared)} of {total} expressions compared")
    assert len(compared) > total / 2
    assert differences(project, {package: compared}) == {}
