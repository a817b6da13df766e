"""``make gf256``: the tables of hw/gf256/README.md, each figure beside the paper's.

It takes the result.json of `leakline run hw/gf256`, or those of runs of different variants.
"""

from collections.abc import Iterator, Mapping

from tables import (
    Row,
    Variants,
    load_results,
    more,
    numbers,
    print_tables,
    strength,
    strength_at,
    tests_of,
)

# The paper's table V. `inter` is of four blocks.
PAPER_CYCLES = {
    "aes": 22_372,
    "bm-sw": 1_291_317,
    "bm-byte": 177_645,
    "bm-intra": 54_809,
    "bm-inter": 209_079,
    "ip-sw": 2_165_339,
    "ip-byte": 399_507,
    "ip-intra": 124_317,
    "ip-inter": 422_694,
}
# Its table IV: our variant with that core, LUTs and flip-flops.
PAPER_SIZES = {
    "No unit": ("bm-sw", 1814, 1072),
    "One byte": ("bm-byte", 1874, 1074),
    "Four bytes": ("bm-intra", 2016, 1074),
}
ASSESSED = "bm-byte", "ip-byte", "bm3-byte", "bm-hardened"
PARTS = {"sbox": "S-box", "column": "Column", "round": "First round"}


def _speed(name: str, cycles: Mapping[str, float]) -> list[str]:
    """The cycles in all and for a block, the cost over `aes`, and the speedup."""
    if name not in cycles:
        return [""] * 4
    each = cycles[name] / (4 if name.endswith("inter") else 1)
    twin = f"{name.partition('-')[0]}-sw"
    return [
        *numbers([cycles[name], each]),
        *numbers([each / cycles["aes"]], ".1f", "×"),
        *numbers([None if name in ("aes", twin) else cycles[twin] / each], ".2f", "×"),
    ]


def speed(variants: Variants) -> Iterator[Row]:
    ours = {name: variant.metrics["cycles"] for name, variant in variants.items()}
    yield (
        "",
        "Cycles",
        "A block",
        "Over `aes`",
        "Speedup",
        "Paper's cycles",
        "Over `aes`",
        "Speedup",
    )
    for name in *PAPER_CYCLES, "bm3-sw", "bm3-byte", "bm-hardened":
        cycles, _, *ratios = _speed(name, PAPER_CYCLES)
        yield f"`{name}`", *_speed(name, ours), cycles, *ratios


def hardware(variants: Variants) -> Iterator[Row]:
    yield (
        *("", "LUTs", "More", "In the unit", "Flip-flops", "Area, µm²", "Path, ns"),
        *("Paper's LUTs", "More", "Flip-flops"),
    )
    base, their_base = variants["bm-sw"].metrics["luts"], PAPER_SIZES["No unit"][1]
    for label, (name, luts, flip_flops) in PAPER_SIZES.items():
        metrics, fpga = variants[name].metrics, variants[name].fpga
        unit = (
            next((m.luts for m in fpga.modules if m.module == "gf256_unit"), None) if fpga else None
        )
        yield (
            *(label, *numbers([metrics["luts"]]), more(metrics["luts"], base) if unit else ""),
            *numbers([unit, metrics["fpga_flip_flops"], metrics["area_um2"]]),
            *(f"{metrics['critical_path_ns']:.2f}", f"{luts:,}"),
            *(more(luts, their_base) if unit else "", f"{flip_flops:,}"),
        )


def leakage(variants: Variants) -> Iterator[Row]:
    yield "", *PARTS.values(), "Randomness off"
    for name in ASSESSED:
        tests = [tests_of(variants[f"{name}-{part}"]) for part in PARTS]
        yield (
            f"`{name}`",
            *(strength_at(each["first-order"]) for each in tests),
            " / ".join(strength(each["no-randomness"]) for each in tests),
        )


def fixes(variants: Variants) -> Iterator[Row]:
    yield "Variant", "Cycles", "\\|t\\|", "Findings"
    for name in "bm-byte-sbox", *(f"fix-{step}" for step in range(1, 5)), "bm-hardened-sbox":
        test = tests_of(variants[name])["first-order"]
        cycles, found = numbers([variants[name].metrics["cycles"], len(test.sources)])
        yield f"`{name}`", cycles, strength_at(test), found


if __name__ == "__main__":
    print_tables(load_results(__doc__), (speed, hardware, leakage, fixes))
