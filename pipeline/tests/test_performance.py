"""Regions and instructions on PicoRV32, and the classes of instructions."""

import io
import re
import struct

import pytest
import yaml
from elftools.elf.elffile import ELFFile
from peer_simulators import build_of
from pipeline_support import DESIGNS, problem, verdicts

from leakline.errors import CheckError, InputError
from leakline.manifest.drive import Retire
from leakline.performance.classes import CLASSES, Flow, classify, flow
from leakline.performance.code import Code
from leakline.performance.markers import read_markers
from leakline.performance.signals import Retirement
from leakline.performance.tally import Tally
from leakline.sim.elf import Image
from leakline.sim.stimulus import Stimulus
from leakline.tools import runner, toolchain

# PicoRV32 is done with one instruction when it launches the next.
RETIRE = {"valid": {"launch_next_insn": 1, "dbg_valid_insn": 1}, "pc": "dbg_insn_addr"}
WORD = {"bits": 32}
VALUES = {"data": {**WORD, "output": False}, "result": {**WORD, "output": True}}

ASSEMBLY = """
    #include "leakline.h"
    .globl count
    count:
      li a1, 5
      leakline_begin("loop")
    1:
      leakline_begin("body")
      xor a0, a0, a1
      slli a0, a0, 1
      leakline_end("body")
      addi a1, a1, -1
      bnez a1, 1b
      leakline_end("loop")
      beqz a1, 2f
      leakline_begin("skipped")
      nop
      leakline_end("skipped")
    2:
      ret
"""
MAIN = """
    LEAKLINE_VALUE uint32_t data, result;
    static const uint8_t table[100] __attribute__((used, retain)) = {1};
    uint32_t count(uint32_t);
    void unused(void) { leakline_begin("dropped"); result = 1; }
    int main(void) {
      leakline_begin("all");
      leakline_begin("before");
      __asm__ volatile("lui t1, 1; sw t1, -4(sp); lw t1, -4(sp)" : : : "t1");
      leakline_end("before");
      leakline_start();
      leakline_begin("inside");
      result = count(data);
      leakline_end("inside");
      leakline_stop();
      leakline_end("all");
      leakline_begin("empty");
      leakline_end("empty");
      return 0;
    }
"""


def run(project, source=MAIN, assembly=ASSEMBLY, retire=RETIRE, **keys):
    project.write("count.S", assembly)
    firmware = {"sources": ["main.c", "count.S"], "march": "rv32i"}
    drive = {"retire": retire} if retire else {}
    return project.firmware(source, firmware=firmware, values=VALUES, drive=drive, **keys)


def regions(variant):
    assert variant.problems == []
    return {region.name: region for region in variant.performance.regions}


def test_regions_nest_repeat_and_lie_outside_the_window(project):
    variant = run(project)
    found, window = regions(variant), variant.performance.window
    assert [(name, region.calls) for name, region in found.items()] == [
        *(("all", 1), ("before", 1), ("inside", 1), ("loop", 1), ("body", 5), ("empty", 1))
    ]
    assert found["before"].classes == {"load": 1, "store": 1, "lui_slt": 1}
    assert found["body"].classes == {"logic": 5, "shift": 5}
    assert found["loop"].classes == {"branch": 5, "add_sub": 5, "logic": 5, "shift": 5}
    # The store and the two nops of leakline_start and leakline_stop are in no count.
    assert window.classes == found["inside"].classes
    assert found["all"].instructions == 3 + window.instructions
    assert found["all"].cycles == found["before"].cycles + found["inside"].cycles
    assert found["inside"].cycles < window.cycles == variant.metrics["cycles"]
    assert variant.metrics["cycles@body"] == found["body"].cycles
    assert variant.metrics["data_bytes"] == 100 + 4 + 4
    never, empty = variant.performance.notes
    assert never == 'Never entered in 4 runs, and so without figures: "skipped".'
    assert empty.startswith('No instruction retires in "empty".')


def test_the_counts_are_those_of_the_processors_own_counters(project):
    source = """
        LEAKLINE_VALUE uint32_t data, result;
        uint32_t count(uint32_t);
        int main(void) {
          uint32_t cycles, instructions, now;
          leakline_start();
          __asm__ volatile("rdinstret %0; rdcycle %1" : "=r"(instructions), "=r"(cycles));
          leakline_begin("it");
          count(0);
          __asm__ volatile("rdcycle %0" : "=r"(now));
          leakline_end("it");
          __asm__ volatile("rdinstret t1; sub %0, t1, %0" : "+r"(instructions) : : "t1");
          leakline_stop();
          result = (now - cycles) << 16 | (instructions - 2);
          return 0;
        }
    """
    it = regions(run(project, source))["it"]
    [counted], _ = project.traces(1)
    assert divmod(counted.outputs["result"], 1 << 16) == (it.cycles, it.instructions)


def test_markers_change_no_trace_and_both_engines_run_them(project):
    test = {"fixed": {"data": 0}, "traces": 1000}
    marked = run(project, leakage={"vcd": test, "netlist": {**test, "engine": "netlist"}})
    assert verdicts(marked) == {"vcd": "leak", "netlist": "leak"}
    traces = project.traces(4, Stimulus(1))

    def unmarked(text):
        return re.sub(r'leakline_(begin|end)\("\w+"\)', "", text)

    plain = run(project, unmarked(MAIN), unmarked(ASSEMBLY), retire=None)
    assert plain.performance is None
    assert plain.metrics["code_bytes"] == marked.metrics["code_bytes"]
    assert project.traces(4, Stimulus(1)) == traces


def test_counts_that_depend_on_the_data_are_means_of_the_checked_runs(project):
    source = """
        LEAKLINE_VALUE uint32_t data, result;
        int main(void) {
          leakline_start();
          if (data & 1) {
            leakline_begin("odd");
            __asm__ volatile("xor t1, t1, t1" : : : "t1");
            leakline_end("odd");
          }
          leakline_stop();
          return 0;
        }
    """
    variant = run(project, source)
    with project.simulator().start(project.cluster.store) as session:
        odd = sum(each.inputs["data"] & 1 for each in session.run(Stimulus(1), range(200)))
    assert regions(variant)["odd"].calls == regions(variant)["odd"].instructions == odd / 200
    assert variant.performance.window.cycles == variant.metrics["cycles"]
    assert 'the window, "odd" differ from run to run' in variant.performance.notes[0]


def test_regions_without_the_retire_signals_get_a_note_and_no_number(project):
    variant = run(project, retire=None)
    assert (regions(variant), variant.performance.window.instructions) == ({}, None)
    assert "no drive.retire" in variant.performance.notes[0]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"pc": "dbg_insn_adr"}, ['"dbg_insn_adr" in retire', 'Did you mean "dbg_insn_addr"?']),
        ({"pc": "dbg_insn_opcode"}, ["where its firmware has no instruction", "is at 0x0 to"]),
        ({"valid": "dbg_valid_insn"}, ["in _start", "twice in a row"]),
        ({"valid": "trap"}, ["retires no instruction"]),
    ],
)
def test_the_wrong_retire_signals(project, changes, words):
    kind, message = problem(run(project, retire=RETIRE | changes))
    assert kind == "input"
    assert [word for word in ["leakline.yml:", *words] if word not in message] == [], message


def test_a_region_that_is_left_open(project):
    source = MAIN.replace(
        'leakline_end("empty");', 'if (!data) { leakline_end("empty"); count(0); }'
    )
    kind, message = problem(run(project, source))
    assert kind == "check"
    assert re.search(
        r'begins "empty" before 0x\w+ in main, main.c:\d+, and leaves it open', message
    )


def test_the_markers_of_compressed_rv64_at_a_high_address(project):
    project.write("count.S", ASSEMBLY)
    project.write("main.c", f'#include "leakline.h"\n{MAIN}')
    described = yaml.safe_load((DESIGNS / "picorv32.yml").read_text())
    firmware = {"sources": ["main.c", "count.S"], "march": "rv64imc", "memory": {"base": 1 << 31}}
    described["variants"]["cpu"]["firmware"] = firmware
    project.write("leakline.yml", yaml.safe_dump(described))
    image = build_of(project).image()
    code = Code(image)
    after = {(m.region, m.begins): code.at(m.address) for m in read_markers(image.markers)}
    assert CLASSES[after["body", True].kind] == "logic"
    assert CLASSES[after["loop", False].kind] == "branch"
    assert [marker.region for marker in after["body", True].markers] == ["loop", "body"]
    assert (image.xlen, "dropped" in code.regions) == (64, False)


def test_a_block_has_no_retire(project):
    drive = {"steps": [{"cycles": 1}], "retire": RETIRE}
    assert "retire" in problem(project.block("adder", drive=drive))[1]


def section(*markers):
    return b"".join(
        struct.pack("<I?", address, name[0] == "+") + name[1:].encode() + b"\0"
        for address, name in markers
    )


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (section((0, "+round"), (4, "-ronud")), 'Did you mean "round"?'),
        (section((0, "+round")), 'leakline_begin("round") and no leakline_end'),
        (section((0, "+a b")), "the region 'a b'"),
        (section((0, "+a"))[:-1], "damaged"),
        (section(*((0, f"+r{n}") for n in range(257))), "257 regions"),
    ],
    ids=["misspelt", "no end", "name", "cut", "many"],
)
def test_markers_that_cannot_be_right(content, words):
    with pytest.raises(InputError) as raised:
        read_markers(content)
    assert words in str(raised.value)


XOR, BRANCH, CALL, RETURN, MRET = 0x00B54533, 0x00051063, 0x000000EF, 0x00008067, 0x30200073


def code_of(words, *markers):
    content = struct.pack(f"<{len(words)}I", *words)
    return Code(Image(None, (), {}, ((0, len(content)),), (content,), markers=section(*markers)))


def tally_of(words, path, *markers):
    """``path`` and the markers count in instructions, which each take two cycles."""
    tally = Tally(code_of(words, *((4 * index, name) for index, name in markers)), hex)
    for count, index in enumerate(path):
        tally.retire(2 * count, 4 * index)
    tally.end(2 * len(path))
    return tally


@pytest.mark.parametrize(
    ("words", "path", "markers", "message"),
    [
        ([XOR] * 3, [0, 1, 2], [(1, "-a"), (2, "+a")], 'ends "a" before 0x4, while it is not open'),
        ([XOR] * 4, [0, 1, 2], [(1, "+a"), (2, "+a"), (3, "-a")], "0x8, while it is open"),
        ([XOR] * 3, [0, 1], [(1, "+a"), (2, "-a")], 'begins "a" before 0x4, and leaves it open'),
        # Recursion, with the beginning where a branch lands.
        ([BRANCH, XOR, CALL, XOR], [0, 2, 0, 2], [(2, "+a"), (3, "-a")], "while it is open"),
    ],
)
def test_unbalanced_regions(words, path, markers, message):
    with pytest.raises(CheckError, match=message):
        tally_of(words, path, *markers)


def test_a_callee_that_skips_its_own_region_does_not_end_the_callers():
    words = [XOR, CALL, XOR, XOR, BRANCH, XOR, RETURN]
    markers = (1, "+a"), (3, "-a"), (5, "+a"), (6, "-a")
    total = tally_of(words, [0, 1, 4, 6, 2, 3], *markers).regions["a"]
    assert (total.calls, total.cycles, sum(total.classes)) == (1, 8, 4)


def test_a_jump_to_where_a_region_ends_and_begins_leaves_only_its_calls_in_doubt():
    markers = (1, "+a"), (2, "-a"), (2, "+a"), (4, "-a")
    tally = tally_of([XOR, XOR, XOR, BRANCH, XOR], [0, 1, 2, 3, 2, 3, 4], *markers)
    assert (tally.unsure, tally.regions["a"].cycles) == ({"a"}, 10)


def test_a_missed_instruction_is_an_error_and_an_interrupt_is_not():
    words = [XOR, XOR, XOR, XOR, MRET]
    assert tally_of(words, [0, 3, 4, 1, 2]).cycles == 10
    with pytest.raises(InputError, match="retires 0x0, and then 0x8, which cannot follow it"):
        tally_of(words, [0, 2, 3])


HEADER = b"""$scope module top $end
$var wire 2 a ack [1:0] $end
$var wire 16 b pcs [19:4] $end
$upscope $end
$enddefinitions $end
"""


def test_two_commit_ports_in_packed_signals():
    ports = [Retire(valid="ack[0]", pc="pcs[11:4]"), Retire(valid="top.ack[1]", pc="pcs[19:12]")]
    cycles = [(0b01, 0, 0), (0b11, 4, 8), (0b00, 4, 8), (0b11, 12, 16), (0b01, 20, 16)]
    body = "".join(
        f"#{7 + n}\nb{ack:b} a\nb{second << 8 | first:b} b\n"
        for n, (ack, first, second) in enumerate(cycles)
    )
    vcd = HEADER + f"$comment main 7 $end\n{body}$comment exit 12 $end\n".encode()
    code = code_of([XOR] * 6, (4, "+a"), (20, "-a"))

    def follow(ports):
        retirement = Retirement(ports, io.BytesIO(HEADER))
        return next(retirement.follow(io.BytesIO(vcd), 100, lambda: Tally(code, hex)))

    total = follow(ports).regions["a"]
    assert (total.cycles, sum(total.classes)) == (3, 4)
    with pytest.raises(InputError, match="every commit port"):
        follow(ports[:1])


@pytest.mark.parametrize(
    ("valid", "pc", "words"),
    [
        ("ack", "pcs", "which has 2 bits"),
        ({"ack": "4"}, "pcs", "Expected a number of 2 bits"),
        ("ack[0]", "pcs[7:0]", r'"pcs" has the bits \[19:4\]'),
    ],
)
def test_the_wrong_bits_of_a_retire_signal(valid, pc, words):
    with pytest.raises(InputError, match=words):
        Retirement([Retire(valid=valid, pc=pc)], io.BytesIO(HEADER))


R, I = " a0, a1, a2", " a0, a1, 3"  # noqa: E741


def each(mnemonics, operands):
    return [mnemonic + operands for mnemonic in mnemonics.split()]


BOTH = {
    "load": [*each("lb lbu lh lhu lw", " a0, 0(a1)"), "lw a0, 4(sp)", "flw fa0, 0(a1)"],
    "store": [*each("sb sh sw", " a0, 0(a1)"), "sw a0, 4(sp)", "fsw fa0, 0(a1)"],
    "branch": [*each("beq bne blt bge bltu bgeu", " a0, a1, ."), "beqz a0, .", "bnez a0, ."],
    "jump": ["j .", "jal .", "ret", "jalr a0", "jr a0"],
    "add_sub": [
        *each("add sub sh1add sh3add", R),
        *each("add sub", " a0, a0, a1"),
        *("li a0, 1", "mv a0, a1", "addi a0, a0, 1", "addi sp, sp, 64", "addi a0, sp, 64"),
    ],
    "logic": [
        *each("and or xor andn orn xnor", R),
        *each("and or xor", " a0, a0, a1"),
        *each("andi ori xori", I),
        *("andi a0, a0, 1", "not a0, a0", "zext.b a0, a0"),
    ],
    "shift": [
        *each("sll srl sra rol ror", R),
        *each("slli srli srai rori", I),
        *each("slli srli srai", " a0, a0, 1"),
    ],
    "mul_div": [*each("mul mulh mulhsu mulhu div divu rem remu", R), "mul a0, a0, a1"],
    "lui_slt": [*each("slt sltu", R), *each("slti sltiu", I), "lui a0, 1", "auipc a0, 1"],
    "nop": ["nop"],
    "bitmanip": [
        *each("min maxu clmul clmulh pack packh xperm4 xperm8 bset bclr binv bext czero.eqz", R),
        *each("bseti bclri binvi bexti", I),
        *each("clz ctz cpop sext.b sext.h zext.h rev8 brev8 orc.b", " a0, a0"),
    ],
    "crypto": [
        *each("sha256sig0 sha256sig1 sha256sum0 sha256sum1 sm3p0 sm3p1", " a0, a1"),
        *(f"{name}{R}, {bs}" for name in ("sm4ed", "sm4ks") for bs in range(4)),
    ],
    "system": ["csrr a0, mcycle", "ecall", "ebreak", "fence", "wfi", "mret"],
    "atomic": ["lr.w a0, (a1)", "amoadd.w a0, a1, (a2)"],
    "float": ["fadd.s fa0, fa1, fa2", "fmadd.s fa0, fa1, fa2, fa3"],
    "vector": ["vadd.vv v1, v2, v3", "vle32.v v1, (a0)", "vse8.v v1, (a0)"],
    "custom": [f".insn r CUSTOM_{n}, 0, 0,{R}" for n in range(4)],
    "other": [f".insn r OP, 0, 2,{R}"],
}
AES32 = ("aes32esi", "aes32esmi", "aes32dsi", "aes32dsmi")
ONLY = {
    32: {
        "crypto": [
            *(f"{name}{R}, {bs}" for name in AES32 for bs in range(4)),
            *each("sha512sig0h sha512sig0l sha512sig1h sha512sig1l sha512sum0r sha512sum1r", R),
        ],
        "bitmanip": each("zip unzip", " a0, a1"),
    },
    64: {
        "load": [*each("ld lwu", " a0, 0(a1)"), "ld a0, 8(sp)"],
        "store": ["sd a0, 0(a1)", "sd a0, 8(sp)"],
        "add_sub": [
            *each("addw subw add.uw sh2add.uw", " a0, a0, a1"),
            *("addiw a0, a0, 1", "zext.w a0, a0"),
        ],
        "shift": [
            *each("sllw srlw sraw rolw rorw", R),
            *each("slliw srliw sraiw roriw slli.uw", I),
            *each("slli srli srai rori", " a0, a0, 40"),
        ],
        "mul_div": each("mulw divw remuw", R),
        "bitmanip": ["packw" + R, "clzw a0, a1", "bseti a0, a1, 40"],
        "crypto": [
            *each("aes64es aes64esm aes64ds aes64dsm aes64ks2", R),
            *each("aes64im sha512sig0 sha512sig1 sha512sum0 sha512sum1", " a0, a1"),
            "aes64ks1i a0, a1, 10",
        ],
    },
}
ZCMP = {
    "store": ["cm.push {ra}, -16"],
    "load": ["cm.pop {ra}, 16"],
    "jump": ["cm.popret {ra}, 16", "cm.popretz {ra}, 16", "cm.jt 1", "cm.jalt 32"],
    "add_sub": ["cm.mvsa01 s0, s1", "cm.mva01s s0, s1"],
}
FLOWS = {
    **dict.fromkeys(("jal .", "jalr a0", "cm.jalt 32"), Flow.CALL),
    **dict.fromkeys(("ret", "jr a0", *ZCMP["jump"][:3]), Flow.INDIRECT),
    **dict.fromkeys(BOTH["branch"], Flow.BRANCH),
    "j .": Flow.JUMP,
    "mret": Flow.TRAP_RETURN,
}


@pytest.mark.parametrize("xlen", [32, 64])
@pytest.mark.parametrize("compressed", [False, True])
def test_the_class_of_each_instruction_that_clang_assembles(tmp_path, xlen, compressed):
    tables = [BOTH, ONLY[xlen], *[ZCMP] * compressed]
    cases = [(line, kind) for table in tables for kind, lines in table.items() for line in lines]
    assert {kind for _, kind in cases} == set(CLASSES)
    (tmp_path / "all.s").write_text("".join(f"{line}\n" for line, _ in cases))
    march = f"rv{xlen}imaf_zba_zbb_zbc_zbs_zkn_zks_zicond_zve32x"
    march += "_zca_zcb_zcmp_zcmt" * compressed
    toolchain.ensure("clang")
    command = [toolchain.program("clang"), f"--target=riscv{xlen}", f"-march={march}", "-mno-relax"]
    runner.run([*command, "-c", "all.s"], cwd=tmp_path, env=toolchain.environment()).check()
    with (tmp_path / "all.o").open("rb") as file:
        text = ELFFile(file).get_section_by_name(".text").data()
    found, short = [], 0
    for line, _ in cases:
        size = 4 if text[0] & 3 == 3 else 2
        word, text, short = int.from_bytes(text[:size], "little"), text[size:], short + (size == 2)
        found.append((line, classify(word, xlen, compressed)))
        assert flow(word, xlen, compressed) == FLOWS.get(line, Flow.NEXT), line
    assert (found, text, short > 40) == (cases, b"", compressed)
