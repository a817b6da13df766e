"""The AES engine with handles, alone and on PicoRV32. `make sim` and `make hac` have the rest."""

import json

import pytest
from pipeline_support import problem, verdicts

pytestmark = pytest.mark.designs

# After each command, the register for share 1 and the block must have nothing of the key.
PRYING = """
    #include "hac.h"
    #include "leakline.h"
    LEAKLINE_VALUE uint32_t key[2][4], plaintext[2][4], ciphertext[2][4];
    static uint32_t pry(void) {
      uint32_t seen, share0, share1;
      __asm__ volatile(HAC_INSN(7, "%0, x0, x0") : "=r"(seen));
      for (int i = 0; i < 4; i++) hac_read(i, &share0, &share1), seen |= share0 | share1;
      return seen;
    }
    int main(void) {
      hac_seed();
      leakline_start();
      int32_t handle = hac_create(128);
      for (int i = 0; i < 5; i++) {
        int32_t answer = hac_load(handle, &key[0][i % 4], &key[1][i % 4]);
        if (pry() || answer != (i < 4 ? HAC_OK : HAC_SEALED)) return 1 + i;
      }
      leakline_stop();
      return 0;
    }
"""


def run(project, variants):
    project.describe_import("hw/hac", json.dumps(variants))
    return project.evaluate().variants


def own_firmware(project, source):
    project.write("main.c", source)
    firmware = {"core": None, "sources": "main.c", "include": "sw/hac"}
    changes = {"firmware": firmware, "baseline": None, "vectors": None, "reference": None}
    return run(project, {"firmware": changes | {"check_runs": 5}})["firmware"]


def test_the_plain_engine_gives_up_its_key(project):
    """The block's register alone needs far fewer traces than the study's whole design."""
    cpa = {"scope": "*.block_q", "engine": "vcd", "traces": 2_000}
    chosen = {"plain": {"leakage": None, "attacks": {"cpa": cpa}}, "plain-256": {"leakage": None}}
    plain, wide = run(project, chosen).values()
    assert (plain.problems, wide.problems) == ([], [])
    assert plain.attacks[0].key == "0123456789abcdef123456789abcdef0"


def test_the_masked_engine_leaks_only_without_entropy(project):
    short = {"plaintext-glitches": {"traces": 2_000}, "key-toggles": {"traces": 10_000}}
    others = "plaintext-toggles", "key-glitches", "more-plaintexts", "no-randomness"
    chosen = {
        "masked": {"baseline": None, "leakage": short | dict.fromkeys(others)},
        "masked-256": {"baseline": None, "leakage": None},
    }
    masked, wide = run(project, chosen).values()
    assert verdicts(masked) == dict.fromkeys(short, "no-leak") | {"no-entropy": "leak"}
    assert ".u_sbox." in masked.leakage[-1].sources[0].signal
    assert (wide.problems, wide.outputs_checked) == ([], 204)


def test_the_sbox_passes_probing_only_with_fresh_bits(project):
    tests = {"probing": {"fixed": {"x": "00ff"}, "traces": 20_000}}
    variant = run(project, {"sbox": {"leakage": tests, "check_runs": 200}})["sbox"]
    assert verdicts(variant) == {"probing": "no-leak", "no-fresh-bits": "leak"}


def test_firmware_encrypts_meets_each_error_and_beats_tables(project):
    """The tables run on the core with the engine too, which saves building another."""
    short = {"check_runs": 5}
    software = short | {"parameters": {"Engine": 1}}
    variants = run(project, {"firmware": short, "firmware-256": short, "ttable": software})
    assert [variant.problems for variant in variants.values()] == [[], [], []]
    assert variants["firmware"].metrics["speedup"] > 10


def test_firmware_finds_nothing_of_a_key_that_it_loaded(project):
    assert own_firmware(project, PRYING).problems == []


def test_other_encodings_of_custom_0_are_illegal(project):
    source = PRYING.replace("hac_seed()", '__asm__(".insn r 0x0b, 0, 1, x0, x0, x0")')
    assert "trap" in problem(own_firmware(project, source))[1]
