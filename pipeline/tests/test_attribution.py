"""Reading a pc from a waveform, and writing its instruction."""

import pytest

from leakline.cause.disassembly import Mnemonic, spell
from leakline.cause.instructions import Counter
from leakline.cause.timeline import Timeline, latest

MNEMONICS = [
    Mnemonic("gfmul", 0x600000B, 0xFE00707F),
    Mnemonic("gfmuli", 0x700B, 0x707F),
    Mnemonic("draw", 0x2B, 0xFFFFF07F),
]
VCD = """\
$scope module top $end
$var wire 32 ! pc [31:0] $end
$var wire 1 !! valid $end
$var wire 8 + other [7:0] $end
$upscope $end
$enddefinitions $end
#0
b100 !
0!!
#2
b1000 !
b1 +
#5
1!!
#6
b1100 !
#8
b10000 !
"""


@pytest.mark.parametrize(
    ("word", "text"),
    [
        (0x06628E0B, "gfmul t3, t0, t1"),
        (0x0F92F30B, "gfmuli t1, t0, 0xf9"),
        (0xFFF2F30B, "gfmuli t1, t0, -0x1"),
        (0x0000052B, "draw a0"),
        (0x0462830B, ".insn 0x0462830b"),
    ],
)
def test_custom_instructions_are_spelled(word, text):
    assert spell(word, MNEMONICS) == text


@pytest.mark.parametrize(
    ("text", "counter"),
    [
        ("u_cpu.pc", Counter("u_cpu.pc")),
        ("gen[2].pipe[119:88]", Counter("gen[2].pipe", 119, 88)),
        ("$past(u_cpu.pc)", Counter("u_cpu.pc", delay=1)),
        ("$past(pipe[39:8], 3)", Counter("pipe", 39, 8, delay=3)),
    ],
)
def test_the_ways_to_name_a_pc(text, counter):
    assert Counter.parse(text) == counter


def test_a_timeline_has_the_changes_up_to_its_last_cycle(tmp_path):
    (tmp_path / "a.vcd").write_text(VCD)
    timeline = Timeline(tmp_path / "a.vcd", ["pc", "top.valid", "absent"], period=2, last_cycle=2)
    pcs = timeline.changes("top.pc")
    assert pcs == [(-1, 4), (0, 8), (2, 12)]
    assert [latest(pcs, cycle) for cycle in (-2, -1, 1, 2)] == [None, (-1, 4), (0, 8), (2, 12)]
    assert timeline.changes("valid") == [(-1, 0), (2, 1)]
    assert timeline.changes("absent") == timeline.changes("other") == []


def test_a_mnemonic_that_nothing_can_match_is_refused(load):
    text = """
        project: p
        variants:
          v:
            sources: [a.sv]
            top: a
            drive: {}
            firmware: {elf: a.elf, mnemonics: {gfmul: {match: 0x600000b, mask: 0x707f}}}
    """
    assert "match has the bits 0x6000000, which mask lacks" in str(load(text).variants["v"])
