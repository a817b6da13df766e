"""The masked ALU and its firmware, on the real CV32E40P. `make masked_alu` has the rest."""

import json
import re
import runpy
import shutil

import pytest
from pipeline_support import ROOT, problem, verdicts

from leakline import evaluate
from leakline.tools import runner, toolchain

DESIGN = "hw/masked_alu"
ZEROS = "00" * 16
SHORT = {"check_runs": 3, "baseline": None, "drive": {"retire": None}}

# Each line meets one hazard of the pipeline. At order 1, a word of 0s and 1s in base 4 is its own
# sharing, and `plain` gives a result that form.
HAZARDS = r"""
    #include "leakline.h"
    #include "masked_alu.h"
    LEAKLINE_VALUE uint32_t x[2], y[10];
    #define AND(z, a, b) ".insn r 0x0b, 7, 0, " #z ", " #a ", " #b "\n"
    #define OR(z, a, b) ".insn r 0x0b, 6, 0, " #z ", " #a ", " #b "\n"
    #define XOR(z, a, b) ".insn r 0x0b, 4, 0, " #z ", " #a ", " #b "\n"
    int main(void) {
      m_seed(leakline_random());
      leakline_start();
      __asm__ volatile(
          "lw a0, 0(%0)\n lw a1, 4(%0)\n" AND(t0, a1, a0) "sw t0, 0(%1)\n"
          "lw a2, 0(%0)\n" OR(t0, a1, a2) AND(t0, t0, a0) XOR(t0, a1, t0) "sw t0, 4(%1)\n"
          "li t0, 0\n beqz zero, 1f\n" OR(t0, a0, a1) "1: sw t0, 8(%1)\n"
          "j 1f\n" OR(t0, a0, a1) "1:" XOR(t0, t0, a0) "sw t0, 12(%1)\n"
          "li t1, 1\n divu t0, a0, t1\n" AND(t0, t0, a1) "sw t0, 16(%1)\n"
          AND(t0, a0, a1) "divu t0, t0, t1\n sw t0, 20(%1)\n"
          "mulhu t0, a0, a1\n" OR(t0, t0, a0) "sw t0, 24(%1)\n"
          "lw t0, 1(%0)\n" XOR(t0, t0, a0) "sw t0, 28(%1)\n"
          AND(zero, a0, a1) OR(t0, zero, a1) "sw t0, 32(%1)\n"
          "la t1, 1f\n" XOR(t0, t1, zero) "jr t0\n li a0, 0\n 1: sw a0, 36(%1)\n"
          : : "r"(x), "r"(y) : "a0", "a1", "a2", "t0", "t1", "memory");
      leakline_stop();
      for (int i = 0; i < 10; i++) y[i] = (y[i] ^ y[i] >> 1) & 0x55555555;
      return 0;
    }
"""
HAZARDS_MODEL = """
    def results(x):
        first, second, misaligned = (int.from_bytes(x[at : at + 4], "little") for at in (0, 4, 1))
        words = first, second, first * second >> 32, misaligned
        a, b, high, across = ((word ^ word >> 1) & 0x55555555 for word in words)
        y = a & b, a ^ b, 0, a, a & b, a & b, high | a, across ^ a, b, a
        return b"".join(word.to_bytes(4, "little") for word in y)
"""


# fence has no second operand, but its bits there name t6.
BYSTANDER = r"""
    #include "leakline.h"
    LEAKLINE_VALUE uint32_t x[2], y[10];
    int main(void) {
      y[0] = (x[0] & 0x55555555) ^ (leakline_random() & 0x55555555) * 3;
      __asm__ volatile(".irp r, t0, t1, t2, a0, a1, a2, a3, a4, a5, a6, a7\n li \\r, 0\n .endr\n"
                       "lw t6, y\n nop\n nop\n nop"
                       : : : "t0", "t1", "t2", "t6", "a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7",
                             "memory");
      leakline_start();
      __asm__ volatile("nop\n fence\n nop\n nop");
      leakline_stop();
      __asm__ volatile(".rept 8\n nop\n .endr");  // Or the fetches run ahead into x
      return 0;
    }
"""


def run(project, variants, **options):
    project.describe_import(DESIGN, json.dumps({n: SHORT | keys for n, keys in variants.items()}))
    return project.evaluate(**options).variants


def own_firmware(project, source, **keys):
    project.write("main.c", source)
    firmware = {"core": None, "target": None, "sources": "main.c", "include": "sw/sliced"}
    values = {"x": {"bytes": 8, "shares": None}, "y": {"bytes": 40}}
    changes = {"firmware": firmware, "values": values, "leakage": None, "check_runs": 50}
    return run(project, {"dh1-sbox": changes | keys})["dh1-sbox"]


def test_the_references_give_the_published_values():
    """Ascon-Hash256's initial state in SP 800-232, and Keccak-f's first lane on zeros."""
    ascon = runpy.run_path(ROOT / DESIGN / "reference.py")["ascon"]
    state = ascon(0x0000080100CC0002.to_bytes(40, "little"))
    assert (state[:8][::-1].hex(), state[32:][::-1].hex()) == (
        "9b1e5494e934d681",
        "1a5c464906c5976d",
    )
    keccak = runpy.run_path(ROOT / "hw/prim/reference.py")["keccak_1600"]
    assert keccak(0) % 2**64 == 0xF1258F7940E1DDE7


def touched_by_the_host(assembly):
    """The host's instructions that read or make a value of a masked one, in the text's order."""
    held, values = {}, []  # A value is the list of the instructions that compute with it
    for name, operands in re.findall(r"^\t([a-z]+|\.insn)\b([^#\n]*)", assembly, re.MULTILINE):
        registers = re.findall(r"\b(?:[ast]\d+|ra)\b", operands)
        written = [] if re.match("s[whb]$|b", name) else registers[:1]
        used = [held.setdefault(register, []) for register in registers[len(written) :]]
        held = {} if name in ("call", "ret", "j") else held | {register: [] for register in written}
        used += [held[register] for register in written if register in held]
        if name not in ("lw", "sw"):
            for value in used:
                value.append(" ".join([name, *registers]))
            values += used
    masked = (value for value in values if any(line.startswith(".insn") for line in value))
    return sorted({line for value in masked for line in value if not line.startswith(".insn")})


@pytest.mark.parametrize("parts", [1, 2, 3, 4])
def test_the_compiler_keeps_masked_words_from_the_host(parts, tmp_path):
    assert touched_by_the_host("\t.insn r 11, 4, 0, a0, a1, a2\n\tmv a3, a0\n") == ["mv a3 a0"]
    shutil.copytree(ROOT / "sw", tmp_path, dirs_exist_ok=True)
    toolchain.ensure("clang")
    flags = "--target=riscv32 -march=rv32imc -O2 -S --no-default-config -ffreestanding -Iruntime"
    command = [toolchain.program("clang"), *flags.split(), "-DORDER=1", f"-DPARTS={parts}"]
    for name in "aes_sbox", "aes", "ascon":
        runner.run(
            [*command, f"sliced/{name}.c"], cwd=tmp_path, env=toolchain.environment()
        ).check()
        assembly = (tmp_path / f"{name}.s").read_text()
        assert (".insn" in assembly, touched_by_the_host(assembly)) == (True, []), name


@pytest.mark.designs
def test_the_ciphers_are_right_and_take_constant_time(project):
    """The software runs on the core with the unit too, which saves building another."""
    software = {"parameters": {"Order": 1}, "firmware": {"defines": {"PARTS": 9}}, "leakage": None}
    software["values"] = {"x": {"shares": 9}}
    chosen = {"dh1": {}, "dh1-s2": {}, "ascon-dh1": {}, "sw1-sbox": software}
    for name, variant in run(project, chosen).items():
        assert (variant.problems, variant.outputs_checked) == ([], 3), name
        assert [note for note in variant.notes if re.search("range|differ", note)] == [], name


@pytest.mark.designs
def test_masked_instructions_survive_the_hazards_of_the_pipeline(project):
    project.write("model.py", HAZARDS_MODEL)
    variant = own_firmware(project, HAZARDS, reference="model.py:results")
    assert (variant.problems, variant.outputs_checked) == ([], 50)


@pytest.mark.designs
@pytest.mark.parametrize("fields", ["0, 0, a0, a0, a0", "7, 1, a0, a0, a0", "1, 0, a0, a0, a0"])
def test_other_encodings_of_custom_0_are_illegal(project, fields):
    source = HAZARDS.replace("m_seed(leakline_random())", f'__asm__(".insn r 0x0b, {fields}")')
    variant = own_firmware(project, source, reference=None)
    assert "trapped on an illegal instruction" in problem(variant)[1]


@pytest.mark.designs
def test_a_fence_shows_the_host_no_masked_word(project):
    test = {"first-order": {"fixed": {"x": "00" * 8}}, "no-randomness": None}
    variant = own_firmware(project, BYSTANDER, reference=None, leakage=test)
    assert verdicts(variant) == {"first-order": "no-leak"}


@pytest.mark.designs
def test_firmware_for_another_order_stops(project):
    changes = {"firmware": {"defines": {"ORDER": 3}}, "values": {"x": {"shares": 4}}}
    variant = run(project, {"dh1-sbox": changes | {"leakage": None}})["dh1-sbox"]
    assert "returned 1" in problem(variant)[1]


@pytest.mark.long
def test_the_sbox_layer_leaks_only_without_isolation_and_then_in_the_host(project):
    test = {"first-order": {"fixed": {"x": ZEROS}, "traces": 10_000}, "no-randomness": None}
    chosen = {name: {"leakage": test} for name in ("dh1-sbox", "dh1-sbox-unisolated")}
    isolated, unisolated = run(project, chosen).values()
    assert verdicts(isolated) == {"first-order": "no-leak"}
    assert verdicts(unisolated) == {"first-order": "leak"}
    sources = unisolated.leakage[0].sources
    assert all(".u_cpu." in source.signal for source in sources)
    in_alu = next(source for source in sources if ".alu_i.u_host." in source.signal)
    assert in_alu.instruction.startswith("m.")
    assert in_alu.firmware.file == "sw/sliced/aes_sbox.c"
    assert re.search("XOR|AND", in_alu.firmware.text)


@pytest.mark.designs
def test_the_unit_has_its_order_and_no_more(cluster):
    chosen = {"variants": ["unit-2", "slice-1"], "skip": ["ppa"]}
    tests = ["masked", "one-order-more", "unseeded", "probing", "no-fresh-bits"]
    unit, one_slice = evaluate(ROOT / DESIGN, cluster, tests=tests, **chosen).variants.values()
    found = [(test.verdict, test.order) for test in unit.leakage]
    assert found == [("no-leak", 2), ("leak", 3), ("leak", 1)]
    assert verdicts(one_slice) == {"probing": "no-leak", "no-fresh-bits": "leak"}
