"""``make masked_alu``: the tables and the plot of hw/masked_alu/README.md.

It takes the result.json of `leakline run hw/masked_alu` and that of the sweep of `dh`.
"""

from collections.abc import Iterator
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from tables import Row, Variants, load_results, more, numbers, print_tables, strength_at

from leakline.result import LeakageResult, VariantResult

PLOT = Path(__file__).parents[2] / "hw/masked_alu/orders.png"
ORDERS = 1, 2, 3, 5, 7, 15, 23, 31
COMPOSED = (1, 2), (1, 3), (2, 2), (1, 4), (3, 2), (7, 2), (7, 4)

# The paper's table II, and the speedups and bounds in its text. Its plots have no numbers.
PAPER_CYCLES = {1: 5452, 2: 8673, 3: 11010}
PAPER_OVERHEAD = {1: 2.3, 2: 3.7, 3: 4.7}
PAPER_SPEEDUP = {3: 9.0, 7: 13.8, 15: 23.6, 23: 27.0}
PAPER_RATIOS = {
    "luts": {1: 1.0, 2: 1.0, 3: 1.0},
    "fpga_flip_flops": {1: 1.1, 2: 1.1, 3: 1.2},
    "critical_path_ns": {1: 1.0, 2: 1.0, 3: 1.0},
}
PAPER_BOUNDS_AT_7 = {"luts": 1.48, "fpga_flip_flops": 1.3}
SIZES = {
    "area_um2": "Area",
    "luts": "LUTs",
    "fpga_flip_flops": "Flip-flops",
    "critical_path_ns": "Critical path",
}
OURS, SOFTWARE, THEIRS = {"color": "#0b62a4"}, {"color": "#666666"}, {"color": "#c8500a"}


def each(variant: VariantResult, order: int = 0) -> float:
    """Cycles for one of the blocks that a word holds at that hardware order."""
    return variant.metrics["cycles"] / (32 // (order + 1))


def speed(variants: Variants) -> Iterator[Row]:
    yield (
        *("Order", "Blocks", "Cycles a block", "Over `plain`", "In software", "Speedup"),
        *("Paper's cycles", "Over unmasked", "Speedup"),
    )
    plain = each(variants["plain"])
    yield "`plain`", "32", *numbers([plain]), *[""] * 6
    for d in ORDERS:
        unit, software = each(variants[f"dh{d}"], d), each(variants[f"sw{d}"])
        yield (
            *(f"`dh{d}`", *numbers([32 // (d + 1), unit]), *numbers([unit / plain], ".1f", "×")),
            *(*numbers([software]), *numbers([software / unit], ".1f", "×")),
            *numbers([PAPER_CYCLES.get(d)]),
            *numbers([PAPER_OVERHEAD.get(d), PAPER_SPEEDUP.get(d)], ".1f", "×"),
        )


def composed(variants: Variants) -> Iterator[Row]:
    yield "Variant", "Order", "Cycles a block", "Speedup", "Over hardware of that order"
    for d, parts in COMPOSED:
        variant, order = variants[f"dh{d}-s{parts}"], parts * (d + 1) - 1
        whole = each(variants[f"dh{order}"], order)
        yield (
            *(f"`dh{d}-s{parts}`", *numbers([order, each(variant, d)])),
            *numbers([variant.metrics["speedup"], each(variant, d) / whole], ".1f", "×"),
        )


def ascon(variants: Variants) -> Iterator[Row]:
    yield "Variant", "Cycles a state", "In software", "Speedup"
    yield "`ascon-plain`", *numbers([each(variants["ascon-plain"])]), "", ""
    for name, d, order in ("dh1", 1, 1), ("dh3", 3, 3), ("dh1-s2", 1, 3), ("dh7", 7, 7):
        unit, software = each(variants[f"ascon-{name}"], d), each(variants[f"ascon-sw{order}"])
        yield f"`ascon-{name}`", *numbers([unit, software]), f"{software / unit:.1f}×"


def hardware(variants: Variants) -> Iterator[Row]:
    yield "", "Area, µm²", "More", "LUTs", "More", "Flip-flops", "More", "Path, ns"
    plain = variants["plain"].metrics
    for name in "plain", *(f"dh{d}" for d in ORDERS):
        metrics, cells = variants[name].metrics, [f"`{name}`"]
        for size in "area_um2", "luts", "fpga_flip_flops":
            cells += numbers([metrics[size]])
            cells += ["" if name == "plain" else more(metrics[size], plain[size])]
        yield *cells, f"{metrics['critical_path_ns']:.2f}"


def _verdict(test: LeakageResult) -> str:
    order = f", order {test.order}" if test.verdict == "leak" and test.order > 1 else ""
    return strength_at(test) + order


def _tests(variants: Variants, names: list[str], columns: dict[str, str]) -> Iterator[Row]:
    yield "", *columns.values()
    for name in names:
        tests = {test.name: _verdict(test) for test in variants[name].leakage}
        yield f"`{name}`", *(tests.get(column, "") for column in columns)


def unit(variants: Variants) -> Iterator[Row]:
    columns = {"masked": "Toggles", "glitches": "Glitches", "one-order-more": "One order more"}
    columns |= {"no-randomness": "Randomness off", "unseeded": "Unseeded"}
    return _tests(variants, ["unit-1", "unit-2", "unit-3"], columns)


def slices(variants: Variants) -> Iterator[Row]:
    columns = {"probing": "Probing", "no-fresh-bits": "Masks at zero"}
    return _tests(variants, ["slice-1", "slice-2"], columns)


def processor(variants: Variants) -> Iterator[Row]:
    names = [
        "dh1-sbox",
        "dh1-encryption",
        "dh1-sbox-glitches",
        "dh1-sbox-unisolated",
        "sw1-sbox",
        "dh1-s2-sbox",
    ]
    columns = {"first-order": "First order", "second-order": "Up to the second"}
    return _tests(variants, names, columns | {"no-randomness": "Randomness off"})


def _points(axes: Axes, points: dict[int, float], style: str, **options: str) -> None:
    axes.plot(list(points), list(points.values()), style, markersize=4, **options)


def plot(variants: Variants) -> None:
    swept = {d: variants[f"dh[Order+firmware.defines.ORDER={d}]"] for d in range(1, 32)}
    figure = Figure(figsize=(12, 6.5), layout="constrained")
    panels = figure.subplot_mosaic([["cycles", *list(SIZES)[:2]], ["cycles", *list(SIZES)[2:]]])

    cycles, plain = panels["cycles"], variants["plain"]
    software = {d: each(variants[f"sw{d}"]) for d in ORDERS}
    _points(cycles, software, "s-", label="Software", **SOFTWARE)
    _points(cycles, {d: each(v, d) for d, v in swept.items()}, "o-", label="Masked ALU", **OURS)
    _points(cycles, PAPER_CYCLES, "D", label="Masked ALU in the paper", **THEIRS)
    cycles.axhline(each(plain), linestyle=":", label="Unmasked", **SOFTWARE)
    cycles.set(title="Cycles for a block of AES-128", yscale="log")

    for metric, title in SIZES.items():
        axes = panels[metric]
        ratios = {d: variants[f"dh{d}"].metrics[metric] / plain.metrics[metric] for d in ORDERS}
        _points(axes, ratios, "o-", label="Masked ALU", **OURS)
        if metric in PAPER_RATIOS:
            _points(axes, PAPER_RATIOS[metric], "D", label="The paper", **THEIRS)
        if metric in PAPER_BOUNDS_AT_7:
            _points(axes, {7: PAPER_BOUNDS_AT_7[metric]}, "v", label="Its upper bound", **THEIRS)
        axes.set(title=f"{title}, over the plain core's", ylim=(0.9, 3))

    for axes in panels.values():
        axes.set(xlabel="Order", xticks=[1, 3, 7, 15, 23, 31])
        axes.grid(alpha=0.3)
        axes.legend(loc=(0.3, 0.12) if axes is cycles else "upper left")
    figure.savefig(PLOT, dpi=100)


if __name__ == "__main__":
    results = load_results(__doc__)
    print_tables(results, (speed, composed, ascon, hardware, unit, slices, processor))
    try:
        plot(results)
    except KeyError as missing:
        print(f"No plot, as the results lack {missing}.")
