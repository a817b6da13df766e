"""The GF(2⁸) instructions and masked AES, on the real VexRiscv."""

import json
import re

import pytest
from pipeline_support import problem, verdicts

pytestmark = pytest.mark.designs

DESIGN = "hw/gf256"
SHORT = "leakage: {first-order: {traces: 20000, fixed: {x: '00'}}, no-randomness: null}"
INTRINSICS = """
    #include "gf256.h"
    #include "leakline.h"
    LEAKLINE_VALUE uint8_t x[2], y[2];
    void warm_up(void) { gf256_enable(); }
    int main(void) {
      leakline_start();
      y[0] = gfmul(x[0], x[1]);
      y[1] = gfmuli(x[0], 0x13);
      leakline_stop();
      return 0;
    }
"""


def run(project, variant, changes="", **options):
    project.describe_import(DESIGN, f"{{{variant}: {{{changes}}}}}")
    return project.evaluate(**options).variants[variant]


def meetings(variant):
    """Each finding's signal, its instruction, and the one whose value that replaces."""
    return {
        (source.signal.split(".")[-1], source.instruction, source.earlier.instruction)
        for source in variant.leakage[0].sources
    }


def test_the_findings_name_the_register_and_both_instructions(project):
    variant = run(project, "bm-byte-sbox")
    assert verdicts(variant) == {"first-order": "leak", "no-randomness": "leak"}
    assert variant.outputs_checked == 200
    # The other share of b is loaded over this one, and the waiting gfmul reads both in turn.
    assert {
        ("RegFilePlugin_regFile[6]", "lbu t1, 0x1(a2)", "lbu t1, 0x0(a2)"),
        ("decode_to_execute_RS2", "gfmul t1, t0, t1", "gfmul t1, t0, t1"),
    } <= meetings(variant)
    places = {(s.firmware.function, s.firmware.file) for s in variant.leakage[0].sources}
    assert places == {(f, "sw/masked_aes/gadgets.S") for f in ("masked_sbox", "masked_multiply")}
    assert all(source.earlier is None for source in variant.leakage[1].sources)


def test_the_hardened_sbox_passes(project):
    assert verdicts(run(project, "bm-hardened-sbox", SHORT)) == {"first-order": "no-leak"}


@pytest.mark.parametrize(("shares", "inner"), [(1, 0), (5, 0), (4, 1), (9, 1)])
@pytest.mark.long
def test_the_sbox_is_right_for_any_number_of_shares(project, shares, inner):
    changes = (
        f"firmware: {{defines: {{SHARES: {shares}, INNER_PRODUCT: {inner}}}}}, leakage: null, "
    )
    changes += f"values: {{x: {{shares: {shares}}}, y: {{shares: {shares}}}}}"
    variant = run(project, "bm-byte-sbox", changes)
    assert (variant.problems, variant.outputs_checked) == ([], 200)


def test_the_intrinsics_multiply(project):
    project.write("main.c", INTRINSICS)
    changes = """
        firmware: {core: null, target: null, sources: main.c, include: sw/masked_aes},
        values: {x: {bytes: 2, shares: null}, y: {bytes: 2, shares: null}}, reference: null,
        leakage: null, vectors: [{x: '5783', y: c1fe}]
    """  # FIPS 197, section 4.2
    variant = run(project, "bm-byte-sbox", " ".join(changes.split()))
    assert (variant.problems, variant.outputs_checked) == ([], 4)


def test_firmware_must_be_built_for_the_caches(project):
    changes = "firmware: {defines: {LEAKLINE_CACHES: 0}}, leakage: null"
    assert "is not built for caches" in problem(run(project, "bm-byte-sbox", changes))[1]


@pytest.mark.long
def test_each_layout_is_right_and_takes_constant_time(project):
    """`make gf256` runs all the variants."""
    names = "aes", "ip-sw", "bm3-byte", "ip-intra", "bm-inter"
    project.describe_import(DESIGN, json.dumps({name: {"baseline": None} for name in names}))
    variants = project.evaluate(skip=["ppa", "leakage"]).variants
    for name in names:
        variant = variants[name]
        assert (variant.problems, variant.outputs_checked >= 200) == ([], True), name
        assert [note for note in variant.notes if re.search("range|differ", note)] == [], name


@pytest.mark.parametrize(
    ("step", "finding"),
    [
        (1, ("_zz_writeBack_DBusCachedPlugin_rspShifted", "lbu t0, 0x1(a1)", "sb t3, 0x0(a4)")),
        (2, ("decode_to_execute_RS1", "xor t3, t3, t1", "xor t1, t1, t2")),
        (3, ("_zz_ways_0_datasymbol_read", "lw t0, 0x8(a4)", "lw t0, 0xc(a4)")),
        (4, ("decode_RS2", "sw t3, 0x0(a4)", "xor t3, t3, t1")),
    ],
)
def test_each_step_of_the_tutorial_has_its_finding(project, step, finding):
    assert finding in meetings(run(project, f"fix-{step}"))
