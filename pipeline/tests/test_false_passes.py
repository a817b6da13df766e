"""Ways in which a stimulus could miss the design, or a signal go unobserved."""

import pytest
from pipeline_support import CLOCKED, SHARED, Project, verdicts

from leakline.comparison.definition import define
from leakline.comparison.weakening import between
from leakline.errors import InputError
from leakline.manifest.drive import Drive
from leakline.manifest.schema import VariantSpec
from leakline.sim.port_types import PortType
from leakline.sim.steps import compile_block
from leakline.sim.wiring import Port, Wiring

TYPES = {
    "pair": PortType("array", 16, 1, 0, element=PortType.vector(8)),
    "rising": PortType("vector", 8, 0, 7),
    "v": PortType.vector(1),
}
PORTS = [Port(name, "input", kind.width, 0) for name, kind in TYPES.items()]


def spec(*steps, **values):
    keys = {
        "sources": ["it.sv"],
        "top": "it",
        "values": {"x": {"bits": "8", "shares": "2"}, **values},
    }
    tests = {"t": {"fixed": {"x": "0"}}}
    return VariantSpec.model_validate(keys | {"drive": {"steps": steps}, "leakage": tests})


def compiled(*steps):
    return compile_block(spec(*steps), Wiring("it", PORTS, Drive(), lambda: TYPES))


@pytest.mark.parametrize(
    ("steps", "partial"),
    [
        ([{"pair": "x.shares", "pair[15:8]": "0"}], ("x",)),
        ([{"pair[7:0]": "x.0", "pair[0]": "x.1"}], ("x",)),
        ([{"pair[15:8]": "0", "pair": "x.shares"}], ()),
        ([{"pair": "x.shares"}, {"pair": "0"}], ()),
    ],
)
def test_a_share_that_its_own_step_overwrites_is_not_set(steps, partial):
    assert compiled(*({"set": each} for each in steps)).partial == partial


def test_a_share_is_not_sent_through_one_bit_of_an_array():
    with pytest.raises(InputError, match=r"Write pair\[0\]\[7:0\] for the element"):
        compiled({"send": {"pair[0]": "x.0", "pair[1]": "x.1", "valid": "v"}})
    for ports in ("pair[0:0]", "pair[9]"), ("pair[0][7:0]", "pair[1][7:0]"):
        shares = dict(zip(ports, ("x.0", "x.1"), strict=True))
        assert compiled({"send": shares | {"valid": "v"}}).partial == ()


@pytest.mark.parametrize(
    ("text", "offset", "width"),
    [("pair[1]", 8, 8), ("pair[1:0]", 0, 16), ("pair[15:8]", 8, 8), ("rising[0]", 7, 1)],
)
def test_an_index_of_vhdl_is_the_element(text, offset, width):
    wiring = Wiring("it", PORTS, Drive(), lambda: TYPES, is_vhdl=True)
    assert wiring.input(text, "ties", ())[1:] == (offset, width)


def losses(old, new):
    return [change.path for change in between(define(old), define(new)) if change.loss]


@pytest.mark.parametrize("ports", [("Req", "req.valid"), ("key", "key(0)"), ("k[0:1]", "k[1]")])
def test_the_gate_keeps_the_order_of_ports_that_overlap(ports):
    pairs = [*zip(ports, "01", strict=True)]
    assert losses(spec({"set": dict(pairs)}), spec({"set": dict(pairs[::-1])})) != []


@pytest.mark.parametrize("verb", ["set", "send"])
def test_the_gate_sees_a_value_that_hides_a_label(verb):
    step = {"repeat": "2", "steps": [{verb: {"op": "Forward"}}]}
    assert losses(spec(step), spec(step, Forward={"bits": "2"})) == [("values", "Forward")]
    assert losses(spec(step), spec(step, op={"bits": "2"})) == []


UNMASKS = "t := k(0) xor k(1); q({0}) <= t xor r;"
WAYS = {
    "plain": "if rising_edge(clk) then {} end if;",
    "async": "if rst_n = '0' then t := x\"00\"; elsif rising_edge(clk) then {} end if;",
    "sync": "if rising_edge(clk) then if rst_n = '0' then t := r; else {} end if; end if;",
    "chosen": "if rising_edge(clk) then case v is when '1' => {} when others => end case; end if;",
}
VARIABLES = """\
library ieee; use ieee.std_logic_1164.all;
package p is type bytes is array (natural range <>) of std_logic_vector(7 downto 0); end;
library ieee; use ieee.std_logic_1164.all; use work.p.all;
entity it is
  port (clk, rst_n, v: in std_logic; k: in bytes(0 to 1); r: in std_logic_vector(7 downto 0);
        q: out bytes(0 to 3));
end;
architecture rtl of it is begin
{}
end;
"""


@pytest.fixture(scope="module")
def variables(tmp_path_factory, cluster):
    project = Project(tmp_path_factory.mktemp("variables"), cluster)
    head = "process (clk, rst_n) variable t: std_logic_vector(7 downto 0); begin"
    processes = (
        f"{name}: {head} {way.format(UNMASKS.format(number))} end process;"
        for number, (name, way) in enumerate(WAYS.items())
    )
    project.write("it.vhd", VARIABLES.format("\n".join(processes)))
    return project


def test_a_variable_that_unmasks_is_observed_however_it_is_assigned(variables):
    drive = CLOCKED | {"random": ["r"]}
    drive["steps"] = [{"send": {"K(0)": "x.0", "K(1)": "x.1", "valid": "v"}}]
    test = {"fixed": {"x": 0}, "traces": 1000}
    tests = {name: test | {"scope": f"{name}.t*"} for name in WAYS}
    found = variables.block(
        "it", sources=["it.vhd"], values={"x": SHARED}, drive=drive, leakage=tests
    )
    assert verdicts(found) == dict.fromkeys(WAYS, "leak")
