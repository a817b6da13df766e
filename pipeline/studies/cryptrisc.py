"""``make cryptrisc``: the tables of hw/cryptrisc/README.md, each figure beside the paper's.

It takes the result.json of `leakline run hw/cryptrisc`, or those of runs of different variants.
"""

from collections.abc import Iterator, Sequence

from tables import Row, Variants, load_results, more, numbers, print_tables, strength, tests_of

from leakline.result import VariantResult

CORES = ("base", "cfu", "masked")
MODES = ("boolean", "affine", "arithmetic")

# The paper's figures: the speedup, the cost of masking in percent, and bytes without and with.
PAPER = {
    "aes128": (4.42, 10.0, 73650, 63452),
    "aes192": (5.75, 10.0, 73736, 63552),
    "aes256": (5.50, 10.9, 73750, 63608),
    "sha256": (4.30, 11.8, 67894, 63316),
    "sha512": (3.95, 12.7, 69294, 63050),
    "sm3": (6.80, 9.8, 73298, 72912),
    "sm4": (2.63, 11.0, 62688, 61556),
}
# A label, our metric and its format, and the paper's figures without and with.
HARDWARE = (
    ("LUTs", "luts", ",.0f", (72462, 73809)),
    ("FPGA flip-flops", "fpga_flip_flops", ",.0f", (45444, 45555)),
    ("Area, µm²", "area_um2", ",.0f", ()),
    ("Critical path, ns", "critical_path_ns", ".2f", (1.183, 1.183)),
    ("Power, mW", "power_mw", ",.1f", (2078, 2115)),
    ("Energy, nJ", "energy_nj", ",.1f", ()),
)
# A label, our modules, and the paper's LUTs.
MODULES = (
    ("AES, linear steps", ["cryptrisc_aes"], 1284),
    ("Inverters, for AES and SM4", ["u_inverters"], None),
    ("SHA-512", ["cryptrisc_sha512"], 250),
    ("SHA-256", ["cryptrisc_sha256"], 125),
    ("SM4, linear steps", ["cryptrisc_sm4"], 92),
    ("SM3", ["cryptrisc_sm3"], 64),
    ("FDL and MCU", ["cryptrisc_fdl", "cryptrisc_mcu"], 256),
    ("… of which the generator", ["cryptrisc_prng"], None),
    ("Conversion to Boolean shares", ["cryptrisc_converter"], None),
    ("The whole unit", ["cryptrisc_unit"], 2071),
)
PAPER_CPA = {"aes64es": 5209, "sha256sum0": 4896, "sha512sum0": 5103}


def speed(variants: Variants) -> Iterator[Row]:
    yield "", "`base`", "`cfu`", "`masked`", "Speedup, `cfu`", "`masked`", "Paper"
    for name, (theirs, *_) in PAPER.items():
        cycles = [variants[f"{name}-{core}"].metrics["cycles"] for core in CORES]
        speedups = [variants[f"{name}-{core}"].metrics["speedup"] for core in CORES[1:]]
        yield f"`{name}`", *numbers(cycles), *numbers([*speedups, theirs], ".2f", "×")


def masking(variants: Variants) -> Iterator[Row]:
    yield "", "Corrected table", "The paper's table", "Boolean throughout", "Paper"
    for name, (_, theirs, *_) in PAPER.items():
        plain, masked = (variants[f"{name}-{core}"] for core in CORES[1:])
        # The paper's tags differ only for the hashes, and the corrected ones are Boolean for those.
        if name.startswith(("sha", "sm3")):
            tables = [masked, variants[f"{name}-paper"], masked]
        else:
            tables = [masked, masked, variants[f"{name}-boolean"]]
        costs = (more(each.metrics["cycles"], plain.metrics["cycles"]) for each in tables)
        yield f"`{name}`", *costs, f"+{theirs:.1f}%"


def size(variants: Variants) -> Iterator[Row]:
    yield (
        "",
        "Code, portable",
        "With the unit",
        "Code and data, portable",
        "With",
        "Change",
        "Paper",
    )
    for name, (*_, without, with_unit) in PAPER.items():
        pair = [variants[f"{name}-{core}"].metrics for core in CORES[:2]]
        code = [each["code_bytes"] for each in pair]
        total = [each["code_bytes"] + each["data_bytes"] for each in pair]
        yield f"`{name}`", *numbers(code + total), more(*total[::-1]), more(with_unit, without)


def hardware(variants: Variants) -> Iterator[Row]:
    yield "", "`base`", "`cfu`", "More", "`masked`", "More", "Paper, without", "With", "More"
    for label, metric, spec, theirs in HARDWARE:
        base, *others = (variants[f"aes128-{core}"].metrics[metric] for core in CORES)
        cells = [cell for each in others for cell in (f"{each:{spec}}", more(each, base))]
        paper = [*numbers(theirs, ",g"), more(*theirs[::-1])] if theirs else [""] * 3
        yield label, f"{base:{spec}}", *cells, *paper


def modules(variants: Variants) -> Iterator[Row]:
    def fit(variant: VariantResult, names: Sequence[str]) -> list[int | None]:
        if variant.fpga is None:
            raise KeyError("LUTs")
        found = [m for m in variant.fpga.modules if {m.module, m.path.split(".")[-1]} & {*names}]
        totals = [sum(m.luts for m in found), sum(m.flip_flops for m in found)]
        return totals if found else [None, None]

    yield "", "LUTs, `cfu`", "Flip-flops", "LUTs, `masked`", "Flip-flops", "Paper's LUTs"
    for label, names, theirs in MODULES:
        ours = (each for core in CORES[1:] for each in fit(variants[f"aes128-{core}"], names))
        yield label, *numbers([*ours, theirs])


def attack(variant: VariantResult, name: str) -> str:
    found = {each.name: each for each in variant.attacks}[name]
    return f"{found.recovered_after:,}" if found.found else f"Not in {found.traces:,}"


def cpa(variants: Variants) -> Iterator[Row]:
    yield "", "`cfu`: unit", "Whole core", "`masked`: shares", "Whole core", "Paper's SCARV"
    for name, theirs in PAPER_CPA.items():
        ours = [variants[f"{name}-{core}"] for core in CORES[1:]]
        cells = (attack(variant, each) for variant in ours for each in ("cpa-cfu", "cpa"))
        yield f"`{name}`", *cells, f"{theirs:,}"


def whole_core(variants: Variants) -> Iterator[Row]:
    yield "Variant", "\\|t\\|", "CPA has the key after", "The findings' signals"
    for name, variant in variants.items():
        for test in (each for each in variant.leakage if each.name == "whole-core"):
            signals = dict.fromkeys(each.signal.split(".")[-1] for each in test.sources)
            recovered = attack(variant, "cpa") if variant.attacks else ""
            yield f"`{name}`", strength(test), recovered, ", ".join(f"`{s}`" for s in signals)


def instructions(variants: Variants) -> Iterator[Row]:
    def cell(variant: VariantResult, *names: str) -> str:
        return " / ".join(strength(tests_of(variant)[name]) for name in names)

    kinds = {"4,000": "4000", "A million": "million", "Glitches": "glitches"}
    kinds |= {"Second order, two masks": "two-masks", "Second order, one mask": "one-mask"}
    kinds |= {"Randomness off": "no-randomness"}
    yield "", *kinds, "Probing", "Masking off", "A·x: ones / zero"
    for name, variant in variants.items():
        if name.startswith("unit-") and name != "unit-sequence":
            yield (
                f"`{name.removeprefix('unit-')}`",
                *(cell(variant, *(f"{mode}-{kind}" for mode in MODES)) for kind in kinds.values()),
                cell(variant, "probing"),
                cell(variant, "unmasked"),
                cell(variant, "multiplicative-ones", "multiplicative-zero"),
            )


def further(variants: Variants) -> Iterator[Row]:
    yield "Variant", "Test", "Traces", "\\|t\\|", "Threshold"
    for name in "unit-sequence", "inverter-2", "inverter-3", "aes128-masked":
        for test in variants[name].leakage:
            figures = f"{test.traces:,}", strength(test), *numbers([test.threshold], ".1f")
            yield f"`{name}`", f"`{test.name}`", *figures


if __name__ == "__main__":
    tables = speed, masking, size, hardware, modules, instructions, further, cpa, whole_core
    print_tables(load_results(__doc__), tables)
