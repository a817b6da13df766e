"""Ports that are structs, enums and arrays."""

import shutil

import pytest
from pipeline_support import BYTE, DESIGNS, SHARED, Project, problem, verdicts

from leakline.comparison.definition import define
from leakline.errors import InputError
from leakline.manifest.drive import Drive
from leakline.sim.port_types import PortType
from leakline.sim.steps import compile_block
from leakline.sim.wiring import Pin, Wiring

INPUTS = {
    "op_i": "Inverse",
    "key_i": "key.shares",
    "req_i[0].op": "typed_pkg::Inverse",
    "req_i[0].data": "a",
    "req_i[1].high[7:6]": 2,
    "box_i.tag": 6,
    "box_i.row[1]": 5,
    "box_i.req.rising[0]": 1,
    "box_i.req.high[5]": 1,
    "box_i.wide": "wide",
    "grid_i": "grid",
    "pair_i[1]": "a",
    "both_i.halves.x": 3,
}
OUTPUTS = {
    "key_o[0]": "kept.1",
    "key_o[1]": "kept.0",
    "box_o.tag": "tag",
    "box_o.row": "row",
    "box_o.req.high": "high",
    "box_o.wide": "flipped",
    "picked_o[0:2]": "picked",
}
TYPED = {
    "sources": ["typed.sv"],
    "values": {
        **{"key": SHARED, "kept": SHARED, "a": BYTE, "grid": {"bytes": 3}, "picked": {"bytes": 3}},
        **{"wide": {"bits": 70}, "flipped": {"bits": 70}},
        **{"tag": {"bits": 5}, "row": {"bits": 6}, "high": {"bits": 4}},
    },
    "drive": {
        "clock": "control_i.clk",
        "reset": {"control_i.rst_n": 0},
        "tie": {"req_i[1].valid": 1},
        "random": ["noise_i[2]"],
        "steps": [
            {"set": INPUTS},
            {"wait": {"op_o": "Inverse"}},
            {"cycles": 1},
            {"read": OUTPUTS},
        ],
    },
    "vectors": [
        {"key": 0x5A, "a": 0x1E, "grid": "123456", "wide": 1 << 69 | 5}
        | {"kept": 0x5A, "picked": "16e11d", "flipped": (1 << 69) - 6, "tag": 7}
        | {"row": 0b101_110, "high": 8}
    ],
}


@pytest.fixture(scope="module")
def typed(tmp_path_factory, cluster):
    project = Project(tmp_path_factory.mktemp("typed") / "my projéct", cluster)
    shutil.copy(DESIGNS / "typed.sv", project.folder)
    return project


@pytest.fixture(scope="module")
def build(typed):
    typed.describe("typed", **TYPED)
    return typed.build()


def test_every_engine_drives_every_type(typed):
    test = {"fixed": {"key": 0}, "traces": 1000, "scope": ["joined_q", "picked_o"]}
    engines = {
        "vcd": {"power": "hamming-weight"},
        "rtl": {"engine": "netlist", "power": "hamming-weight"},
        "mapped": {"netlist": "mapped"},
        "probing": {"model": "probing"},
    }
    tests = {name: test | keys for name, keys in engines.items()}
    tests |= {f"{name}-held": tests[name] | {"hold": {"noise_i[2]": 0}} for name in engines}
    typed.describe("typed", **TYPED, leakage=tests, ppa={"skip_fpga": True})
    variant = typed.evaluate(skip=[]).variants["it"]
    assert verdicts(variant) == {name: "leak" if "held" in name else "no-leak" for name in tests}
    assert variant.outputs_checked == 4
    assert variant.metrics["power_mw"] > 0
    assert variant.metrics["max_mhz"] > 0


def test_a_netlist_may_split_unpacked_ports(project):
    rtl = "module it (input [3:0] k[2], output [3:0] q); assign q = k[0] & ~k[1]; endmodule"
    gates = r"module it (input [3:0] \k[0] , \k[1] , output [3:0] q); assign q = \k[0] & ~\k[1] ;"
    project.write("it.sv", rtl)
    project.write("gates.v", f"{gates} endmodule")
    variant = project.block(
        "it",
        sources=["it.sv"],
        values={"k": BYTE, "q": {"bits": 4}},
        drive={"steps": [{"set": {"k": "k"}}, {"read": {"q": "q"}}]},
        vectors=[{"k": 0xE3, "q": 0xC}],
        leakage={"t": {"fixed": {"k": 0}, "traces": 1000, "netlist": "gates.v"}},
    )
    assert verdicts(variant) == {"t": "leak"}


def test_other_code_gets_the_types(build):
    types = build.port_types()
    assert types["op_i"].labels == (("Forward", 1), ("Inverse", 2))
    assert [(m.name, m.type.width) for m in types["box_i"].members] == [
        *(("tag", 5), ("req", 18), ("row", 6), ("wide", 70))
    ]
    assert types["box_i"].holder(70 + 1) == (".row[1]", 1)
    assert types["grid_i"].holder(23) == ("[3][0]", 3)


@pytest.mark.parametrize(
    ("text", "offset", "width"),
    [
        ("pair_i[1]", 1, 1),
        ("pair_i[15:8]", 8, 8),
        ("pair_i[1][7:0]", 8, 8),
        ("key_i[0][3:0]", 8, 4),
        ("grid_i[2 * i]", 8, 8),
        ("req_i[0].data[1]", 29, 4),
        ("req_i[1].rising[0:1]", 5, 2),
        ("req_i[1][17]", 17, 1),
    ],
)
def test_parts_are_where_systemverilog_has_them(build, text, offset, width):
    assert build.wiring().pin(text, "reads", (), 1)[1:] == (offset, width)


@pytest.mark.parametrize(
    ("port", "operand", "words"),
    [
        ("box_i.tga", "1", 'has no member "tga".\nDid you mean "tag"?'),
        ("req_i.op", "1", "Pick an element, as in req_i[0].op."),
        ("key_i[2]", "1", '"key_i" has the elements [0:1].'),
        ("key_i[1][8]", "1", '"key_i[1]" has the bits [7:0].'),
        ("req_i[0].rising[2:0]", "1", "has the bits [0:2]."),
        ("box_i[3]", "1", "is an unpacked struct"),
        ("op_i.x", "1", '"op_i" is not a struct.'),
        ("op_i", "Invers", 'nor a label of "op_i".\nDid you mean "Inverse"?'),
        ("op_i", "4", "Expected an integer of 2 bits, or a label."),
        ("box_i.tag", "a", 'of 8 bits to 5 bits of port "box_i.tag"'),
        ("req_i[1]", "0", "which is already tied"),
        ("box_i.", "0", "Expected something like"),
    ],
)
def test_a_mistake_is_named(build, port, operand, words):
    drive = Drive.model_validate({"steps": [{"set": {port: operand}}]})
    with pytest.raises(InputError) as raised:
        compile_block(build.spec.model_copy(update={"drive": drive}), build.wiring())
    assert words in str(raised.value)


def test_an_element_has_the_share_of_its_index(typed):
    steps = [{"set": {"key_i": "key.shares"}}, {"cycles": 1}, {"read": {"key_o[0]": "a"}}]
    steps += [{"set": {"key_i[0]": "key.0"}}, {"cycles": 1}, {"read": {"key_o[0]": "b"}}]
    values = {"key": SHARED, "a": BYTE, "b": BYTE}
    drive = TYPED["drive"] | {"steps": steps}
    typed.describe("typed", sources=["typed.sv"], values=values, drive=drive)
    outputs = [run.outputs for run in typed.traces(8)[0]]
    assert all(each["a"] == each["b"] for each in outputs)
    assert any(each["a"] for each in outputs)


def test_an_inner_dimension_may_have_the_shares():
    pair = PortType("array", 4, 0, 1, packed=False, element=PortType.vector(2))
    rows = PortType("array", 12, 2, 0, packed=False, element=pair)
    assert rows.share_offsets(2) == [2, 3, 6, 7, 10, 11, 0, 1, 4, 5, 8, 9]
    assert rows.share_offsets(4) is None


def test_plain_ports_need_no_types(build):
    wiring = Wiring("typed", build.verilated.ports, Drive(), lambda: pytest.fail("asked"))
    assert wiring.constant("3", pin := wiring.input("pair_i[3:0]", "sets", ()), ()) == 0
    assert pin == Pin(pin.port, 0, 4)


def test_the_gate_keeps_the_order_of_a_port_and_its_member(build):
    def defined(*ports):
        drive = Drive.model_validate({"steps": [{"set": dict.fromkeys(ports, "a")}]})
        return define(build.spec.model_copy(update={"drive": drive}))

    assert defined("box_i", "box_i.tag") != defined("box_i.tag", "box_i")


def test_an_interface_is_refused_with_the_way_round(project):
    project.write("it.sv", "interface bus; logic a; endinterface module it (bus b); endmodule")
    variant = project.block("it", sources=["it.sv"], drive={"steps": [{"cycles": 1}]})
    assert "has an interface as a port.\nWrap it" in problem(variant)[1]
