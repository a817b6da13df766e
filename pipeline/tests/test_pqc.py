"""The post-quantum instructions: their plug-in for Spike, their RTL and the firmware."""

import hashlib
import itertools
import json
import random
import shutil
import struct
from dataclasses import replace

import pytest
import yaml
from pipeline_support import ROOT, verdicts
from pqc_support import SCALAR, UNITS, Case, program

pytestmark = pytest.mark.designs

DESIGN = "hw/pqc"
PLUGINS = {"xpqc": [f"{DESIGN}/plugin/xpqc.cc", f"{DESIGN}/plugin/keccak.h"]}

KECCAK = Case("vkeccak.vi", 8, 16, 24, sew=64, lmul="m8", vl=32)
VV = Case("vmulq.vv", 4, 8, 12, sew=16, lmul="m4", vl=64)
VX = Case("vmulq.vx", 4, 8, SCALAR, sew=32, lmul="m4", vl=32)


def illegal(case, **changes):
    return replace(case, legal=False, **changes)


CASES = {
    128: {"keccak_too_short": illegal(KECCAK, vl=0), "mulq": replace(VV, vl=32)},
    256: {
        "keccak": KECCAK,
        "keccak_in_place": replace(KECCAK, vd=0, vs2=0),
        "keccak_one_round": replace(KECCAK, other=1),
        "keccak_of_nothing": replace(KECCAK, vl=0),
        "keccak_no_rounds": illegal(KECCAK, other=0),
        "keccak_25_rounds": illegal(KECCAK, other=25),
        "keccak_31_rounds": illegal(KECCAK, other=31),
        "keccak_sew32": illegal(KECCAK, sew=32),
        "keccak_lmul4": illegal(KECCAK, lmul="m4", vl=0),
        "keccak_vl25": illegal(KECCAK, vl=25),
        "keccak_vstart1": illegal(KECCAK, vstart=1),
        "keccak_masked": illegal(KECCAK, masked=True),
        "keccak_odd_vd": illegal(KECCAK, vd=4),
        "keccak_odd_vs2": illegal(KECCAK, vs2=20),
        "keccak_off": illegal(KECCAK, status=0),
        "vv16": VV,
        "vv32": replace(VV, sew=32, vl=32),
        "vx16": replace(VX, sew=16, vl=64),
        "vx32": VX,
        "vv_in_place": replace(VV, vd=0, vs2=0, other=0),
        "vv_lmul8": replace(VV, vd=24, other=16, lmul="m8", vl=128),
        "vv_fraction": replace(VV, vd=1, vs2=3, other=31, lmul="mf4", vl=4),
        "vv_body": replace(VV, vstart=5, vl=41),
        "vv_start_past_end": replace(VV, vstart=9, vl=3),
        "vv_masked": replace(VV, masked=True, vl=61),
        "vx_masked": replace(VX, masked=True, vstart=2),
        "vv_sew8": illegal(VV, sew=8),
        "vx_sew64": illegal(VX, sew=64, vstart=3),
        "vv_vill": illegal(VV, sew=32, lmul="mf8"),
        "vx_off": illegal(VX, status=0),
        "vv_odd_vd": illegal(VV, vd=6),
        "vv_odd_vs2": illegal(VV, vs2=9),
        "vv_odd_vs1": illegal(VV, other=30),
        "vv_mask_as_vd": illegal(VV, masked=True, vd=0),
        "vv_mask_as_vs1": illegal(VV, masked=True, other=0),
        "vx_mask_as_vs2": illegal(VX, masked=True, vs2=0),
    },
    512: {
        "keccak_lmul4": replace(KECCAK, vd=4, vs2=28, lmul="m4"),
        "keccak_two": replace(KECCAK, vl=64),
        "keccak_first": KECCAK,
        "keccak_second": replace(KECCAK, vl=64, vstart=32),
        "keccak_one_and_a_half": illegal(KECCAK, vl=48),
    },
}

KECCAK_STREAM = """
    #include "xpqc.inc"
    function compute
      li t0, 32
      .irp rounds, ROUNDS
        vsetvli zero, t0, e64, m8, ta, ma
        vmv.v.i v16, 0
        vle64.v v8, (a1)
        vkeccak.vi v16, v8, \\rounds
        vsetivli zero, 28, e64, m8, ta, ma
        vse64.v v16, (a0)
        addi a0, a0, 224
        addi a1, a1, 224
      .endr
    end_function compute
""".replace("ROUNDS", ", ".join(map(str, range(1, 25))))
KECCAK_DRIVE = """
    - repeat: 24
      steps:
        - set: {rounds_i: i+1}
        - send: {in_lanes_i: "x[1792*i+1791:1792*i]", valid: in_valid_i, ready: in_ready_o}
        - cycles: 30  # So that the result must wait
        - receive: {out_lanes_o: "y[1792*i+1791:1792*i]", valid: out_valid_o, ready: out_ready_i}
"""
# An item has two words for SEW 16 and two for SEW 32, and gives a word for each.
MULQ_STREAM = """
    #include "xpqc.inc"
    .macro product count, sew, load, store
      vsetivli zero, \\count, \\sew, m1, ta, ma
      \\load v1, (a1)
      addi a1, a1, 4
      \\load v2, (a1)
      addi a1, a1, 4
      vmulq.vv v3, v1, v2
      \\store v3, (a0)
      addi a0, a0, 4
    .endm
    function compute
      .rept ITEMS
        product 2, e16, vle16.v, vse16.v
        product 1, e32, vle32.v, vse32.v
      .endr
    end_function compute
"""
MULQ_DRIVE = """
    - together:
        - repeat: ITEMS
          steps:
            - set: {sew32_i: 0, a_i: "x[128*i+31:128*i]", b_i: "x[128*i+63:128*i+32]"}
            - set: {sew32_i: 1, a_i: "x[128*i+95:128*i+64]", b_i: "x[128*i+127:128*i+96]"}
        - - cycles: 3
          - repeat: ITEMS
            steps:
              - cycles: 1
              - read: {result_o: "y[64*i+31:64*i]"}
              - cycles: 1
              - read: {result_o: "y[64*i+63:64*i+32]"}
"""
MAIN = """
    #include "leakline.h"
    LEAKLINE_VALUE uint8_t x[X_BYTES], y[Y_BYTES];
    void compute(uint8_t *y, const uint8_t *x);
    int main(void) {
      leakline_start();
      compute(y, x);
      leakline_stop();
      return 0;
    }
"""
CONSTANT_POLYNOMIAL = """
    #include "leakline.h"
    LEAKLINE_VALUE int32_t x, y;
    void PQCLEAN_MLDSA65_CLEAN_invntt_tomont(int32_t *);
    int main(void) {
      int32_t values[256];
      for (int i = 0; i < 256; i++) values[i] = x;
      leakline_start();
      PQCLEAN_MLDSA65_CLEAN_invntt_tomont(values);
      leakline_stop();
      y = values[0];
      return 0;
    }
"""


def on_spike(sources, vlen=256, **firmware):
    return {
        "spike": {"vlen": vlen, "plugins": PLUGINS},
        "firmware": {"sources": sources, "march": "rv64gcv", **firmware},
    }


def evaluate(project, variants):
    for folder in "hw/prim", DESIGN, "sw/pqc":
        shutil.copytree(ROOT / folder, project.folder / folder)
    return project.evaluate(json.dumps({"project": "it", "variants": variants})).variants


def assert_both_give(project, top, stream, drive, x, y):
    """The same operands go through Spike with the plug-in, and through the RTL."""
    project.write("main.c", MAIN)
    project.write("stream.S", stream)
    sizes = {"X_BYTES": len(x), "Y_BYTES": len(y)}
    common = {"vectors": [{"x": x.hex(), "y": y.hex()}], "check_runs": 2}
    values = {"x": {"bytes": len(x)}, "y": {"bytes": len(y)}}
    firmware = on_spike(["main.c", "stream.S"], include="sw/pqc", defines=sizes)
    rtl = {"core": "leakline:hw:pqc", "top": top, "drive": {"clock": "clk_i", **drive}}
    rtl["values"] = {name: value | {"endian": "little"} for name, value in values.items()}
    both = {"plugin": common | firmware | {"values": values}, "rtl": common | rtl}
    for name, variant in evaluate(project, both).items():
        assert (variant.problems, variant.outputs_checked > 0) == ([], True), name


@pytest.mark.parametrize("vlen", CASES)
def test_the_plugin_keeps_every_rule(project, vlen):
    chance, cases = random.Random(vlen), CASES[vlen]
    registers, scalar = chance.randbytes(4 * vlen), bytes.fromhex("39b07cd1 5a0f3e66")
    outcomes = {name: case.outcome(registers, scalar) for name, case in cases.items()}
    vector = {"registers": registers, "scalar": scalar, **outcomes}
    project.write("cases.S", program(cases, len(registers)))
    variant = on_spike(["cases.S"], vlen) | {
        "values": {n: {"bytes": len(data), "output": n in cases} for n, data in vector.items()},
        "vectors": [{name: data.hex() for name, data in vector.items()}],
        "check_runs": 2,
    }
    result = evaluate(project, {"it": variant})["it"]
    assert (result.problems, result.outputs_checked > 0) == ([], True)


def test_the_keccak_unit_agrees_with_the_plugin_for_any_rounds(project):
    states = [random.Random(rounds).randbytes(224) for rounds in range(1, 24)]
    states.append((b"\x1f" + bytes(166) + b"\x80").ljust(224, b"\0"))
    results = [UNITS["keccak_p"](s[:200], n) + bytes(24) for n, s in enumerate(states, 1)]
    assert results[-1][:168] == hashlib.shake_128().digest(168)
    drive = {"reset": {"rst_ni": 0}, "steps": yaml.safe_load(KECCAK_DRIVE)}
    x, y = b"".join(states), b"".join(results)
    assert_both_give(project, "pqc_keccak", KECCAK_STREAM, drive, x, y)


def test_the_multiplier_agrees_with_the_plugin_at_the_edges(project):
    def pairs(sew):
        q, most, chance = UNITS["MODULI"][sew], 2 ** (sew - 1), random.Random(sew)
        edges = 0, 1, -1, q // 2, q - 1, q, q + 1, -q, 1 - q, most - 1, -most
        drawn = [[chance.randrange(-most, most) for _ in "ab"] for _ in range(79)]
        return [*itertools.product(edges, edges), *drawn]

    items = list(zip(pairs(16), reversed(pairs(16)), pairs(32), strict=True))
    x = b"".join(struct.pack("<4h2i", a, c, b, d, *wide) for (a, b), (c, d), wide in items)
    words = struct.iter_unpack("<2I", x)
    y = b"".join(struct.pack("<I", UNITS["mulq"](i % 2, *pair)) for i, pair in enumerate(words))
    stream, steps = (text.replace("ITEMS", str(len(items))) for text in (MULQ_STREAM, MULQ_DRIVE))
    assert_both_give(project, "pqc_mulq", stream, {"steps": yaml.safe_load(steps)}, x, y)


def test_the_inverse_transform_of_mldsa_stays_far_from_q(project):
    """Or a key now and then would differ from the standard's, which few seeds would show."""
    project.write("main.c", CONSTANT_POLYNOMIAL)
    defines = {"RING_BITS": 32, "VECTOR_NTT": 1, "VMULQ": 1, "LEAKLINE_BOOT": "ring_prepare"}
    variant = on_spike(["main.c", "sw/pqc/ring.S", "sw/pqc/ring_tables.c"], defines=defines)
    q = UNITS["MODULI"][32]
    variant["values"] = {"x": {"bits": 32}, "y": {"bits": 32}}
    variant["vectors"] = [{"x": x, "y": y % 2**32} for x, y in ((q - 1, -1), (q // 2, q // 2))]
    result = evaluate(project, {"it": variant | {"check_runs": 2}})["it"]
    assert (result.problems, result.outputs_checked > 0) == ([], True)


def test_both_units_leak(project):
    short = "{keccak-unit: {check_runs: 5}, mulq-unit: {check_runs: 500}}"
    project.describe_import(f"{DESIGN}/units.yml", short)
    variants = project.evaluate().variants
    assert verdicts(variants["keccak-unit"]) == {"seed": "leak"}
    assert verdicts(variants["mulq-unit"]) == {"mlkem": "leak", "mldsa": "leak"}


def test_each_kind_of_firmware_matches_an_independent_implementation(project):
    """`make pqc` runs all the variants."""
    names = "mlkem-gc", "mlkem-montgomery", "mldsa-mulq", "slhdsa-keccak-templates"
    changes = {name: {"check_runs": 2, "baseline": None} for name in names}
    changes["mlkem-montgomery"]["baseline"] = "mlkem-gc"
    project.describe_import(DESIGN, json.dumps(changes))
    variants = project.evaluate().variants
    for name in names:
        assert (variants[name].problems, variants[name].outputs_checked) == ([], 2), name
    fast = variants["mlkem-montgomery"]
    assert [region.name for region in fast.performance.regions] == ["keygen", "encaps", "decaps"]
    assert fast.metrics["speedup"] > 5
