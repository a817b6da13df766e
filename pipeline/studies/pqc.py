"""``make pqc``: the tables of hw/pqc/README.md, with the slides' counts beside ours.

It takes the result.json of `leakline run hw/pqc`, or those of runs of different variants.
"""

import re
from collections.abc import Iterator

from tables import Row, Variants, load_results, numbers, print_tables, strength_at

from leakline.performance.results import Region

ALGORITHMS = {"mlkem": "ML-KEM", "mldsa": "ML-DSA", "slhdsa": "SLH-DSA"}
STEPS = "gc", "zbb", "vector", "keccak"
# Kyber-768 and Dilithium3 from BoringSSL, at each of those steps.
SLIDES = {
    ("mlkem", "keygen"): (667_117, 567_987, 383_341, 193_853),
    ("mlkem", "encaps"): (876_970, 747_789, 432_228, 194_179),
    ("mlkem", "decaps"): (765_651, 713_088, 294_174, 214_501),
    ("mldsa", "keygen"): (2_385_466, 1_882_970, 1_441_127, 613_974),
    ("mldsa", "sign"): (12_076_148, 10_377_617, 6_195_554, 4_824_263),
    ("mldsa", "verify"): (2_749_363, 2_221_302, 1_650_091, 884_683),
}
OPERATIONS = *SLIDES, *(("slhdsa", name) for name in ("keygen", "sign", "verify"))

# Functions of the profile.
PERMUTATION = "KeccakF1600_StatePermute"
SPONGE = r"(keccak|sha3|shake\d+)(_\w+)?"
KERNELS = {
    "mlkem": {"NTT": "ntt", "inverse": "invntt", "products": "poly_basemul_montgomery"},
    "mldsa": {"NTT": "ntt", "inverse": "invntt_tomont", "products": "poly_pointwise_montgomery"},
}


def region(variants: Variants, variant: str, name: str = "") -> Region:
    """The window, if there is no name."""
    if (performance := variants[variant].performance) is None:
        raise KeyError(variant)
    return {each.name: each for each in performance.regions}[name] if name else performance.window


def spent(where: Region, functions: str) -> float:
    return sum(f.instructions for f in where.functions if re.fullmatch(functions, f.name))


def total(variants: Variants, variant: str, name: str) -> float:
    return variants[variant].metrics[f"instructions@{name}"]


def times(before: float, after: float) -> str:
    return f"{before / after:.{2 if before < 10 * after else 1}f}×"


def counts(variants: Variants) -> Iterator[Row]:
    yield "", *(f"`{step}`" for step in STEPS), "Gain", "`mulq`", "Gain"
    for alg, name in OPERATIONS:
        ours = [total(variants, f"{alg}-{step}", name) for step in STEPS]
        last = ["", ""]
        if alg in KERNELS:
            mulq = total(variants, f"{alg}-mulq", name)
            last = [*numbers([mulq]), times(ours[0], mulq)]
        yield f"{ALGORITHMS[alg]} {name}", *numbers(ours), times(ours[0], ours[-1]), *last
        if theirs := SLIDES.get((alg, name)):
            cells = "slides", *numbers(theirs), times(theirs[0], theirs[-1])
            yield *(f"*{cell}*" for cell in cells), "", ""


def keccak_share(variants: Variants) -> Iterator[Row]:
    steps = "gc", "vector", "keccak"
    yield "", *(f"`{step}`" for step in steps), "`keccak` over `vector`"
    for alg, name in OPERATIONS:
        cells = []
        for step in steps:
            where, count = (get(variants, f"{alg}-{step}", name) for get in (region, total))
            shares = (spent(where, functions) / count for functions in (PERMUTATION, SPONGE))
            cells.append(" + ".join(f"{s:.0%}" if s >= 0.005 else "<1%" for s in shares))
        gain = times(*(total(variants, f"{alg}-{step}", name) for step in steps[1:]))
        yield f"{ALGORITHMS[alg]} {name}", *cells, gain


def hash_based(variants: Variants) -> Iterator[Row]:
    steps = "gc", "vector", "keccak"
    yield "", *(f"`{step}`" for step in steps), "Over `gc`", "Over `vector`"
    for suffix, label in ("", ""), ("-templates", ", templates"):
        for name in "keygen", "sign", "verify":
            each = [total(variants, f"slhdsa-{step}{suffix}", name) for step in steps]
            yield name + label, *numbers(each), *(times(slower, each[-1]) for slower in each[:2])


def transforms(variants: Variants) -> Iterator[Row]:
    steps = "gc", "keccak", "montgomery", "mulq"
    yield "", *(f"`{step}`" for step in steps), "`mulq` over `montgomery`"
    for alg, kernels in KERNELS.items():
        windows = [region(variants, f"{alg}-{step}") for step in steps]
        for label, function in kernels.items():
            each = [spent(window, rf"PQCLEAN_\w+_CLEAN_{function}") for window in windows]
            yield f"{ALGORITHMS[alg]} {label}", *numbers(each), times(*each[-2:])
        each = [variants[f"{alg}-{step}"].metrics["instructions"] for step in steps]
        yield f"{ALGORITHMS[alg]} in all", *numbers(each), times(*each[-2:])


def hardware(variants: Variants) -> Iterator[Row]:
    yield "", "Area, µm²", "Path, ns", "LUTs", "DSPs", "Flip-flops", "Cycles", "\\|t\\|"
    for name in "keccak-unit", "mulq-unit":
        metrics, fpga = variants[name].metrics, variants[name].fpga
        dsps = fpga.others.get("DSP48E1", 0) if fpga else None
        yield (
            *(f"`{name}`", *numbers([metrics["area_um2"]]), f"{metrics['critical_path_ns']:.2f}"),
            *numbers([metrics["luts"], dsps, metrics["fpga_flip_flops"], metrics["cycles"]]),
            ", ".join(map(strength_at, variants[name].leakage)),
        )


if __name__ == "__main__":
    print_tables(load_results(__doc__), (counts, keccak_share, hash_based, transforms, hardware))
