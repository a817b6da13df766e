"""What `leakline init` makes of port lists and of source text. Nothing is built."""

import math
import re

import jsonschema
import pytest
import yaml

from leakline import manifest
from leakline.errors import InputError
from leakline.init import files, hdl, text
from leakline.init.rehearsal import Rehearsed
from leakline.init.search import search
from leakline.init.shares import Operand
from leakline.init.signals import Interface, Signal, parts
from leakline.manifest.editors import json_schema
from leakline.sim.port_types import Member, PortType

SUBJECT = text.Subject("it", "it", {"sources": ["a b.sv"], "top": "it"})


def interface(ports, top="it", shares=None, **constants):
    """`ports` is "inputs -> outputs", each as name, name:width or name:width:declaration."""
    signals = []
    for side, listed in enumerate(ports.split("->")):
        for name, width, declared, *_ in ([*port.split(":", 2), "", ""] for port in listed.split()):
            signals.append(Signal(name, side == 0, int(width or 1), 0, declared))
    return Interface(top, tuple(signals), constants, shares)


@pytest.fixture
def guess(tmp_path):
    """The variant as written, once it has loaded."""

    def guess(ports, try_=None, **options):
        written = text.manifest(SUBJECT, search(interface(ports, **options), "main.c", try_))
        (tmp_path / "leakline.yml").write_text(written)
        assert isinstance(manifest.load(tmp_path).variants["it"], manifest.Variant)
        return yaml.safe_load(written)["variants"]["it"]

    return guess


def shares(variant):
    return {name: value.get("shares", 1) for name, value in variant["values"].items()}


def holds(draft):
    interleaved = any(("layout", "interleaved") in value.keys for value in draft.inputs.values())
    return Rehearsed(3, (), "wrong" if interleaved else None)


@pytest.mark.parametrize(
    ("clock", "reset", "level"),
    [
        ("clk_i", "rst_ni", 0),
        ("clock", "reset", 1),
        ("ACLK", "ARESETN", 0),
        ("PCLK", "PRESETn", 0),
        ("ClkxCI", "RstxRBI", 0),
        ("Clk_CI", "Rst_RI", 1),
        ("i_clk", "i_nrst", 0),
        ("sys_clk", "rst_b", 0),
        ("wb_clk_i", "wb_rst_i", 1),
        ("io_clk", "sync_reset_n_i", 0),
        ("clk", "arst", 1),
    ],
)
def test_clocks_and_resets_are_found_in_many_styles(guess, clock, reset, level):
    drive = guess(f"{clock} {reset} first burst block:8 -> q:8")["drive"]
    assert (drive["clock"], drive["reset"]) == (clock, {reset: level})


def test_what_a_tester_drives_is_tied_off(guess):
    drive = guess("clk clk_en rst_n scan_rst_ni test_en_i scanmode_i:4 d:8 -> q:8")["drive"]
    assert drive["reset"] == {"rst_n": 0}
    assert drive["tie"] == {"scan_rst_ni": 1, "test_en_i": 0, "scanmode_i": 0, "clk_en": 1}


@pytest.mark.parametrize(
    ("ports", "first", "count"),
    [
        ("a0_i:4 a1_i:4 z_i:4 -> q0_o:4 q1_o:4", {"a0_i": "a.0", "a1_i": "a.1"}, 2),
        ("a_share0:4 a_share1:4 -> q:4", {"a_share0": "a.0", "a_share1": "a.1"}, 2),
        ("a_s1 a_s2 a_s3 Fresh:3 -> q", {"a_s1": "a.0", "a_s2": "a.1", "a_s3": "a.2"}, 3),
        ("a:8 a_mask:8 prd_i:8 -> q:8", {"a": "a.0", "a_mask": "a.1"}, 2),
        ("a:24:[8*d-1:0] rnd:3 -> q:24:[8*d-1:0]", {"a": "a.shares"}, 3),
        ("a:32:[d:0][7:0] rnd:3 -> q:8", {"a": "a.shares"}, 4),
        ("a:16:[NumShares-1:0][7:0] -> q:8", {"a": "a.shares"}, 2),
    ],
)
def test_shares_are_found_in_many_styles(guess, ports, first, count):
    variant = guess(f"clk {ports}", holds, d=3, numshares=2)
    assert variant["drive"]["steps"][0] == {"set": first}
    assert shares(variant)["a"] == count
    assert variant["leakage"]["no-randomness"]["expect"] == "leak"
    assert "vectors" not in variant


@pytest.mark.parametrize(
    ("ports", "count"),
    [
        ("key_share0:8 key_share1:8", 2),
        ("key0:8 key1:8", 2),
        ("key:8 key_mask:8", 2),
        ("key_s0:8 key_s1:8 key_s2:8", 3),
    ],
)
def test_one_design_may_spell_its_shares_in_several_ways(guess, ports, count):
    variant = guess(f"clk a:16:[NumShares-1:0][7:0] {ports} -> q:8", holds, numshares=2)
    assert shares(variant) == {"a": 2, "key": count, "q": 1}
    assert "constant" not in variant["leakage"]["first-order"]


@pytest.mark.parametrize(
    ("declared", "inner", "is_open"),
    [
        ("[1:0][7:0]", (8,), False),
        ("[Shares-1:0][1:0][7:0]", (2, 8), False),
        ("[1:0][1:0][7:0]", (2, 8), True),
        ("[2] logic [Shares-1:0][7:0]", (2, 8), True),
        ("[N-1:0][Shares-1:0][7:0]", (2, 8), True),
    ],
)
def test_only_one_dimension_may_look_like_the_shares(declared, inner, is_open):
    port = Signal("key", True, 2 * math.prod(inner), 0, declared, range(2), inner=inner)
    assert Operand(("key",), (port,), 2).layout_is_open == is_open


def test_lanes_beside_shares_stay_plain_if_the_trial_says_so(guess):
    def try_(draft):
        return Rehearsed(3, (), "wrong") if "d" in draft.inputs else holds(draft)

    variant = guess("clk a_s0:8 a_s1:8 d0:8 d1:8 -> q:8", try_)
    assert shares(variant) == {"a": 2, "d0": 1, "d1": 1, "q": 1}


def test_a_width_is_not_taken_for_a_count_of_shares(guess):
    variant = guess("clk a:8:[N-1:0] z:8:[N-1:0] -> q:8:[N-1:0]", holds, n=8)
    assert shares(variant) == {"a": 1, "z": 1, "q": 1}
    # Or a design whose shares were missed would pass for ever.
    assert [test.get("expect") for test in variant["leakage"].values()] == [None]


def test_ports_that_are_only_numbered_need_the_users_word(guess):
    lanes = "clk d0:8 d1:8 -> q0:8 q1:8"
    assert guess(lanes, holds)["vectors"] == [{"d": 0xFF, "q": "TODO"}]
    assert "vectors" not in guess(lanes, holds, shares=2)
    assert shares(guess(lanes, holds, shares=1)) == {"d0": 1, "d1": 1, "q0": 1, "q1": 1}


@pytest.mark.parametrize(
    "try_", [None, lambda draft: Rehearsed(0, (), "it hung")], ids=["untried", "failed"]
)
def test_a_masked_design_that_is_not_borne_out_cannot_pass(guess, try_):
    assert guess("clk a0:4 a1:4 rnd:4 -> q0:4 q1:4", try_)["vectors"] == [{"a": 0xF, "q": "TODO"}]


def test_a_design_with_no_data_cannot_pass(guess):
    assert guess("clk rst -> q:8")["vectors"] == [{"q": "TODO"}]


def test_an_input_without_shares_cannot_mask_a_secret(guess):
    test = guess("clk a_s0:8 a_s1:8 tweak:8 -> q_s0:8 q_s1:8", holds)["leakage"]["first-order"]
    assert [list(fixed) for fixed in test["fixed"]] == [["a"], ["a"]]
    assert list(test["constant"]) == ["tweak"]


@pytest.mark.parametrize(
    ("ports", "steps"),
    [
        ("start d:8 -> done q:8", "set d=d start=1, set start=0, wait done=1, read q=q"),
        ("go d:8 -> busy q:8", "set d=d go=1, set go=0, wait busy=1, wait busy=0, read q=q"),
        ("en d:8 -> valid q:8", "set d=d en=1, wait valid=1, read q=q"),
        (
            "in_valid out_ready d:8 -> in_ready out_valid q:8",
            "send d=d valid=in_valid ready=in_ready, wait out_valid=1, read q=q",
        ),
        (
            "next init d:8 -> ready q_valid q:8",
            "set d=d init=1, set init=0, wait ready=0, wait ready=1, set next=1, set next=0, "
            "wait q_valid=1, read q=q",
        ),
    ],
)
def test_handshakes(guess, ports, steps):
    *found, tail = guess(f"clk {ports}")["drive"]["steps"]
    shown = (re.sub(r"[{}':,]", "", str(step).replace("': ", "=")) for step in found)
    assert ", ".join(each.replace("=", " ", 1) for each in shown) == steps
    assert tail == {"cycles": 2}


def test_a_seed_is_sent_before_the_window(guess):
    variant = guess("clk seed:80 seed_valid rdi:8 rdi_valid a_s0 a_s1 -> seed_ready rdi_ready q")
    assert variant["values"]["seed"] == {"bytes": 10, "random": True}
    drive = variant["drive"]
    assert drive["setup"][0]["send"] == {
        "seed": "seed",
        "valid": "seed_valid",
        "ready": "seed_ready",
    }
    assert (drive["tie"], drive["random"]) == ({"rdi_valid": 1}, ["rdi"])


@pytest.mark.parametrize(
    ("top", "ports", "reference", "values"),
    [
        ("core", "key:128 pt:128 -> ct:128", "aes128", "key plaintext ciphertext"),
        ("aes_inv", "key:256 din:128 -> dout:128", "aes256", "key ciphertext plaintext"),
        ("sm4_top", "key:128 din:128 -> dout:128", "sm4", "key plaintext ciphertext"),
        ("aes", "key:8 din:8 -> dout:8", "aes128", "key plaintext ciphertext"),
        ("sha_256", "block:512 -> digest:256", "sha256", "message digest"),
        ("present", "key:80 din:64 -> dout:64", None, "key din dout"),
    ],
)
def test_names_and_widths_suggest_a_reference(guess, top, ports, reference, values):
    variant = guess(f"clk start {ports} done", top=top)
    assert (variant.get("reference"), list(variant["values"])) == (reference, values.split())


def test_settings_are_tried_until_the_reference_agrees(guess):
    def try_(draft):
        right = draft.drive["tie"] == {"keylen": "1", "encdec": "0"} and draft.reference
        return Rehearsed(9, (), None if right else "wrong")

    variant = guess("clk start keylen encdec key:256 din:128 -> done dout:128", try_)
    assert variant["drive"]["tie"] == {"keylen": 1, "encdec": 0}


def test_the_window_lasts_until_the_result_has_settled(guess):
    def try_(draft):
        """The port called done rises early, and the result is there after 37 cycles."""
        waited = sum(step.get("cycles", 0) for step in draft.drive["steps"][:-1])
        return Rehearsed(waited + 1, ((str(min(waited, 37)),),), None)

    steps = guess("clk a_s0:8 a_s1:8 -> done q_s0:8 q_s1:8", try_)["drive"]["steps"]
    assert steps[1] == {"cycles": 37}


@pytest.mark.parametrize(
    ("ports", "buses"),
    [
        ("mem_ready -> mem_valid mem_addr:32 mem_wstrb:4", [("valid-ready", "mem_")]),
        (
            "data_gnt_i instr_gnt_i -> data_req_o data_addr_o:32 instr_req_o instr_addr_o:32",
            [("obi", "instr_"), ("obi", "data_")],
        ),
        (
            "dBus_ACK iBus_ACK -> dBus_CYC dBus_STB iBus_CYC iBus_STB",
            [("wishbone", "iBus_"), ("wishbone", "dBus_")],
        ),
        ("m_axi_rdata:32 -> m_axi_arvalid m_axi_araddr:32", [("axi4", "m_axi_")]),
    ],
)
def test_a_processor_gets_its_buses_and_firmware(guess, ports, buses):
    variant = guess(f"clk fetch_enable_i irq_i:32 {ports}")
    assert [tuple(bus.values()) for bus in variant["drive"]["buses"]] == buses
    assert variant["drive"]["tie"] == {"fetch_enable_i": 1}
    assert variant["firmware"]["sources"] == ["main.c"]


def test_editors_accept_what_is_written():
    ports = "clk rst start key0:8 key1:8 pt0:8 pt1:8 rnd:18 -> done ct0:8 ct1:8"
    written = text.manifest(SUBJECT, search(interface(ports, "aes"), "main.c", None))
    # As YAML 1.2 reads it, in which off is a word.
    jsonschema.validate(yaml.safe_load(written.replace(": off", ': "off"')), json_schema())
    assert "repeat" in written
    assert len(written.splitlines()) < 50


@pytest.fixture
def choose(tmp_path):
    def choose(contents, *named, top=None):
        for name, content in contents.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content)
        chosen = files.choose([tmp_path / name for name in named or ["."]], top)
        paths = chosen.sources, chosen.include
        return chosen.top, *([str(p.relative_to(tmp_path)) for p in each] for each in paths)

    return choose


VERILOG = {
    "rtl/a_top.sv": '`include "defs/sizes.svh"\nmodule top import z_pkg::*; (input `WORD a);\n'
    "  leaf #(1) u (a); // spare u (a);\nendmodule : top",
    "rtl/leaf.v": "module leaf #(parameter P = 0) (input a); endmodule",
    "rtl/macros.v": "`define WORD [7:0]",
    "rtl/spare.v": "module spare (input a); endmodule",
    "rtl/z_pkg.sv": "package z_pkg; localparam W = zz_pkg::W; endpackage",
    "rtl/zz_pkg.sv": "package zz_pkg; localparam W = 8; endpackage",
    "inc/defs/sizes.svh": "",
    "tb/leaf.v": "module leaf (input a); endmodule",
    "run.sv": "module run; top u (1); endmodule",
}
NEEDED = ["rtl/macros.v", "rtl/zz_pkg.sv", "rtl/z_pkg.sv", "rtl/leaf.v", "rtl/a_top.sv"]


def test_the_top_gets_the_files_that_it_needs_and_no_others(choose):
    assert choose(VERILOG) == ("top", NEEDED, ["inc"])


def test_what_a_named_file_needs_is_found_beside_it(choose):
    assert choose(VERILOG, "rtl/a_top.sv") == ("top", NEEDED, [])


def test_vhdl_is_ordered_whatever_its_case(choose):
    contents = {
        "a.vhd": "use work.Types.all; ENTITY Top IS port (a : in bit); end;\n"
        "architecture r of top is begin u : Leaf port map (a); -- v : entity work.spare\nend;",
        "b.vhdl": "entity leaf is port (a : in bit); end;",
        "b_rtl.vhd": "architecture r of LEAF is begin end;",
        "c.vhd": "package types is end;",
        "d.vhd": "entity spare is port (a : in bit); end;",
    }
    assert choose(contents) == ("top", ["b.vhdl", "b_rtl.vhd", "c.vhd", "a.vhd"], [])


def test_copies_that_differ_get_one_note_for_their_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "top.v").write_text("module top (input x); a u (x); b v (x); c w (x); endmodule")
    for folder in "v1", "v2", "v3":
        (tmp_path / folder).mkdir()
        for name, remark in ("a", folder), ("b", folder), ("c", "alike"):
            content = f"module {name} (input x); endmodule // {remark}"
            (tmp_path / folder / f"{name}.v").write_text(content)
    [note] = files.choose([tmp_path], None).notes
    assert note.startswith("a, b are taken from v1, and differ in v2, v3. To choose")
    assert files.choose([tmp_path / "top.v", tmp_path / "v2"], None).notes == ()


def test_vhdl_constants_follow_each_other():
    handed_on = b"constant SDI_SHARES : positive := Config.SDI_SHARES;"
    config = b"""constant PDI_SHARES : positive := 2; constant SDI_SHARES : positive := PDI_SHARES;
        constant D : integer := work.config.PDI_SHARES - 1;
        constant A : integer := B; constant B : integer := A; constant P : integer := 2 ** 3;
        constant F : integer := log2(8); constant N : integer := 3 * SDI_SHARES + D;"""
    known = {"pdi_shares": 2, "sdi_shares": 2, "d": 1, "n": 7}
    assert hdl.vhdl_constants(handed_on, config) == known
    assert hdl.vhdl_constants(handed_on, config, given={"pdi_shares": 3})["sdi_shares"] == 3


def test_what_only_a_trial_would_tell_is_left_to_confirm():
    def confirmations(ports, top, try_=None):
        return " ".join(text.confirmations(search(interface(ports, top), "main.c", try_)))

    aes = "clk start key:128 pt:128 -> done ct:128"
    assert "endian: little" in confirmations(aes, "aes")
    assert "endian: little" not in confirmations(aes, "aes", holds)
    assert "give init --shares" in confirmations("clk psel penable paddr:8 -> prdata:32", "it")
    core = "clk fetch_enable_i:4 instr_gnt_i -> instr_req_o instr_addr_o:32"
    assert "starts at address 0" in confirmations(core, "cpu")
    assert "starts at address 0" not in confirmations(core, "cpu", holds)
    assert "all ones enable fetch_enable_i" in confirmations(core, "cpu", holds)


def test_an_unclear_top_is_asked_for(choose):
    with pytest.raises(InputError, match=r"with --top. It may be:\n  one\n  two$"):
        choose({"a.v": "module one (input a); endmodule module two (input a); endmodule"})
    with pytest.raises(InputError, match=r'no module "twoo"\.\nDid you mean "two"'):
        choose({}, top="twoo")
    with pytest.raises(InputError, match=r'does not exist\.\nDid you mean "a\.v"'):
        choose({}, "a.sv")


def test_declarations_are_read_in_each_style():
    ansi = b"module m #(d = 2) (input logic [8*d-1:0] a, b, output word_t q [Shares]); endmodule"
    assert hdl.declarations(ansi, False, "m") == {
        "a": "logic [8*d-1:0]",
        "b": "logic [8*d-1:0]",
        "q": "[Shares] word_t",
    }
    assert hdl.declarations(b"module m (a); input [d:0] a; endmodule", False, "m") == {"a": "[d:0]"}
    entity = b"entity M is generic (N : integer := 2); port (A, B : in t(N downto 0); c : out bit);"
    assert hdl.declarations(entity, True, "m")["B"] == "t(N downto 0)"
    assert hdl.vhdl_constants(entity) == {"n": 2}


@pytest.mark.parametrize(
    ("ports", "protocol", "prefix"),
    [
        ("PSEL PENABLE PADDR:8 -> PRDATA:32", "apb", None),
        ("s_awvalid s_awaddr:8 s_arvalid -> s_awready", "axi4-lite", "s_"),
        ("wb_cyc_i wb_stb_i -> wb_ack_o", "wishbone", "wb_"),
        ("tl_i.a_valid tl_i.a_address:32 -> tl_o.a_ready tl_o.d_valid", "tl-ul", "tl_"),
    ],
)
def test_a_peripheral_gets_its_bus_and_cannot_pass_as_it_is(guess, ports, protocol, prefix):
    variant = guess(f"clk alert_i.ack_n {ports}", holds)
    registers = variant["drive"]["registers"]
    assert (registers["protocol"], registers.get("prefix")) == (protocol, prefix)
    assert variant["drive"]["tie"] == {"alert_i.ack_n": 1}
    assert variant["vectors"][0]["result"] == "TODO"


def test_structs_enums_and_arrays_are_taken_apart():
    bit, byte = PortType.vector(1), PortType.vector(8)
    shared = PortType("array", 16, 0, 1, packed=False, element=byte)
    flag = PortType("enum", 4, 3, 0, labels=(("On", 5), ("Off", 10)))
    members = {"valid": bit, "escalate": flag, "data": shared}
    request = PortType(
        "struct", 21, 20, 0, members=tuple(Member(n, 0, t) for n, t in members.items())
    )
    signals = (
        *interface("clk rnd:8 -> done").signals,
        *parts("req_i", True, request),
        *parts("q_o", False, shared),
    )
    drive = search(Interface("it", signals), "", holds).draft.drive
    assert drive["tie"] == {"req_i.escalate": "Off"}
    assert drive["steps"][0] == {"send": {"req_i.data": "req_data.shares", "valid": "req_i.valid"}}
    assert drive["steps"][2] == {"read": {"q_o": "q.shares"}}
