"""``make hac``: the tables of hw/hac/README.md.

It takes the result.json of `leakline run hw/hac`, or those of runs of different variants.
"""

from collections.abc import Iterator

from tables import Row, Variants, load_results, numbers, print_tables, strength

SIZES = {
    "Plain engine": "plain",
    "Masked engine": "masked",
    "PicoRV32": "ttable",
    "PicoRV32 with the masked engine": "firmware",
}
ASSESSED = "plain", "plain-256", "masked", "masked-256", "masked-reuse", "sbox", "firmware-life"


def speed(variants: Variants) -> Iterator[Row]:
    yield "", "Cycles", "Speedup", "Code, bytes", "Data, bytes"
    for name in "bytewise", "ttable", "firmware", "firmware-256":
        metrics = variants[name].metrics
        yield (
            f"`{name}`",
            *numbers([metrics["cycles"]]),
            *numbers([metrics.get("speedup")], ".1f", "×"),
            *numbers([metrics["code_bytes"], metrics["data_bytes"]]),
        )


def hardware(variants: Variants) -> Iterator[Row]:
    yield "", "Area, µm²", "GE", "Flip-flops", "Path, ns"
    for label, name in SIZES.items():
        metrics = variants[name].metrics
        counts = (metrics[key] for key in ("area_um2", "area_ge", "flip_flops"))
        yield label, *numbers(counts), f"{metrics['critical_path_ns']:.2f}"


def leakage(variants: Variants) -> Iterator[Row]:
    yield "Variant", "Test", "Traces", "\\|t\\|", "Threshold"
    for name in ASSESSED:
        for at, test in enumerate(variants[name].leakage):
            traces = f"{len(test.fixed)} × " * (len(test.fixed) > 1) + f"{test.traces:,}"
            label = "" if at else f"`{name}`"
            yield label, f"`{test.name}`", traces, strength(test), *numbers([test.threshold], ".1f")


def attack(variants: Variants) -> Iterator[Row]:
    yield "CPA", "Traces to the whole key", "Out of"
    for each in variants["plain"].attacks:
        yield "`plain`", *numbers([each.recovered_after, each.traces])


if __name__ == "__main__":
    print_tables(load_results(__doc__), (speed, hardware, leakage, attack))
