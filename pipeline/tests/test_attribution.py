"""Reading a pc from a waveform, and writing its instruction."""

import pytest

from leakline.cause import instructions
from leakline.cause.disassembly import Mnemonic, locate, spell
from leakline.cause.instructions import Counter
from leakline.cause.timeline import Timeline, latest
from leakline.sim.elf import ELF
from leakline.tools import runner, toolchain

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
        ("gen[2].pipe[119:88]", Counter("gen[2].pipe", 119, 88, as_declared=True)),
        ("$past(u_cpu.pc)", Counter("u_cpu.pc", delay=1)),
        ("$past(pipe[39:8], 3)", Counter("pipe", 39, 8, delay=3, as_declared=True)),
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


@pytest.mark.parametrize(
    ("declared", "counter"),
    [
        ("[15:0]", Counter.parse("pipe[11:4]")),
        ("[19:4]", Counter.parse("pipe[15:8]")),
        ("[0:15]", Counter.parse("pipe[4:11]")),
        ("[19:4]", Counter("pipe", 11, 4)),
    ],
)
def test_a_pcs_bits_are_numbered_as_the_rtl_declares_them(tmp_path, declared, counter):
    header = f"$var wire 16 ! pipe {declared} $end\n$enddefinitions $end\n"
    (tmp_path / "a.vcd").write_text(f"{header}#0\nb{0xFA4F:b} !\n")
    trace = instructions._Trace(Timeline(tmp_path / "a.vcd", ["pipe"], 1, 0), [(0, 0x100)])
    assert trace.pc(counter, 0) == (-1, 0xA4)


def test_firmware_is_quoted_past_a_form_feed_and_from_a_linked_cache(tmp_path):
    (real := tmp_path / "real").mkdir()
    (real / "a.s").write_text("# One page.\f\n.globl _start\n_start:\n  xor a0, a1, a2\n")
    (tmp_path / "link").symlink_to(real)
    toolchain.ensure("clang")
    flags = ["--target=riscv32", "-march=rv32i", "-nostdlib", "-fuse-ld=lld", "-Wl,-Ttext=0x20000"]
    flags += ["-g", "-fdebug-compilation-dir=.", "a.s", "-o", ELF]
    runner.run([toolchain.program("clang"), *flags], cwd=real, env=toolchain.environment()).check()
    found = locate(real, 0x20000, tmp_path / "link", approximate=False)
    assert (found.line, found.text) == (4, "xor a0, a1, a2")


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
