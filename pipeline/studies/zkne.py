"""``make zkne``: the tables of hw/zkne/README.md, each figure beside the paper's.

With a folder that has Nangate 45's slow and fast corners, the paper's four views are added to the
two on the bundled corner. All are of one netlist. Exits with 1 if a check of the manifest fails, or
if the slow corner is not slower than the fast one.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import yaml
from tables import Row, Variants, markdown, more, numbers

from leakline import Cluster, LeaklineError, evaluate
from leakline.performance.results import Region
from leakline.ppa.results import ModuleArea, ViewResult
from leakline.progress import Event
from leakline.result import VariantResult

ROOT = Path(__file__).resolve().parents[2]
COMPARED = ("bytewise", "ttable", "zkne")
CORNERS = {corner: f"nangate45_{corner}.lib.gz" for corner in ("slow", "fast")}
MHZ = (250, 100)

# The paper's figures. A pair is without Zkne and with it.
PAPER_STEPS = {"sub_bytes": 151, "shift_rows": 109, "mix_columns": 725, "add_round_key": 74}
PAPER_SPEEDUP = {"encrypt": 9.9, "key_schedule": 5.5}
PAPER_MIX = {  # Of encryption, and of the key schedule
    "load": ((1563, 173), (71, 14)),
    "store": ((816, 141), (45, 44)),
    "branch": ((510, 127), (76, 10)),
    "jump": ((683, 18), (3, 2)),
    "add_sub": ((2057, 167), (538, 39)),
    "logic": ((2153, 54), (342, 50)),
    "shift": ((1084, 20), (242, 20)),
    "lui_slt": ((18, 10), (2, 1)),
}
PAPER_IDLE = ((2785, 264), (123, 40))
PAPER_AREA, PAPER_CELLS, PAPER_UNIT = (49021.596, 49843.764), (17494, 17959), 725.04
PAPER_SLACK = {
    "slow-250": (0.179, 0.145),
    "fast-250": (2.133, 2.129),
    "slow-100": (5.179, 5.145),
    "fast-100": (7.133, 7.129),
}
PAPER_POWER = {
    "slow-250": (4.3704, 4.3917),
    "fast-250": (7.3094, 7.3422),
    "slow-100": (1.7537, 1.7628),
    "fast-100": (2.9402, 2.9543),
}


def prepare(folder: Path, corners: Path | None) -> None:
    """A manifest reads only its own repository, so the design and the corners are copied to one."""
    for name in ("hw", "sw"):
        shutil.copytree(ROOT / name, folder / name)
    views = {}
    for corner, file in CORNERS.items() if corners else ():
        shutil.copy(corners / file, folder)
        views |= {f"{corner}-{mhz}": {"liberty": file, "mhz": mhz} for mhz in MHZ}
    changes = {name: {"ppa": {"views": views}} if views else None for name in COMPARED}
    imported = {"manifest": "hw/zkne", "variants": {**changes, "stepwise": None}}
    (folder / "leakline.yml").write_text(yaml.safe_dump({"project": "zkne", "imports": [imported]}))


def region(variant: VariantResult, name: str) -> Region:
    return next(each for each in variant.performance.regions if each.name == name)


def view(variant: VariantResult, name: str) -> ViewResult:
    return next(each for each in variant.views if each.name == name)


def module(variant: VariantResult, name: str) -> ModuleArea:
    return next(each for each in variant.area.modules if each.module == name)


def summary(variants: Variants) -> Iterator[Row]:
    def metric(name: str) -> list[float]:
        return [variants[each].metrics[name] for each in COMPARED]

    yield "", *(f"`{name}`" for name in COMPARED), "Paper, with Zkne"
    for name, label in ("encrypt", "Encryption"), ("key_schedule", "Key schedule"):
        cycles = metric(f"cycles@{name}")
        speedups = [None, *(cycles[0] / each for each in cycles[1:]), PAPER_SPEEDUP[name]]
        yield f"{label}, cycles", *numbers(cycles), ""
        yield f"{label}, speedup", *numbers(speedups, ".1f", "×")
    yield "Traced window, cycles", *numbers(metric("cycles")), ""
    yield "Time at 250 MHz, µs", *numbers(metric("time_us"), ".2f"), ""
    energy = metric("energy_nj")
    yield "Energy at 250 MHz, nJ", *numbers(energy, ".1f"), ""
    yield (
        "Energy over `bytewise`'s",
        "",
        *numbers((e / energy[0] for e in energy[1:]), ".3f"),
        "0.1",
    )
    yield "Code, bytes", *numbers(metric("code_bytes")), ""
    yield "Data, bytes", *numbers(metric("data_bytes")), ""


def steps(variants: Variants) -> Iterator[Row]:
    yield "Step", "Calls", "Instructions a call", "Cycles a call", "Paper"
    for name, theirs in PAPER_STEPS.items():
        step = region(variants["stepwise"], name)
        each = step.instructions / step.calls, step.cycles / step.calls
        yield f"`{name}`", *numbers((step.calls, *each, theirs))
    whole = region(variants["stepwise"], "encrypt")
    yield "The whole encryption", *numbers((whole.calls, whole.instructions, whole.cycles, None))


def mix(variants: Variants, name: str, names: Sequence[str]) -> Iterator[Row]:
    regions, part = [region(variants[each], name) for each in names], name != "encrypt"
    yield f"`{name}`", *(f"`{each}`" for each in names), "Paper, without", "Paper, with"
    for kind in dict.fromkeys([*PAPER_MIX, *(kind for each in regions for kind in each.classes)]):
        theirs = PAPER_MIX[kind][part] if kind in PAPER_MIX else (None, None)
        yield f"`{kind}`", *numbers([*(each.classes.get(kind, 0) for each in regions), *theirs])
    idle = (each.cycles - each.instructions for each in regions)
    yield "Cycles that retire nothing", *numbers([*idle, *PAPER_IDLE[part]])


def area(variants: Variants) -> Iterator[Row]:
    def row(label: str, name: str, theirs: Sequence[float] = ()) -> Row:
        cells = [label]
        for pair in [variants[each].metrics[name] for each in ("bytewise", "zkne")], theirs:
            cells += [*numbers(pair), more(pair[1], pair[0], digits=2)] if pair else [""] * 3
        return cells

    yield "", "Without", "With", "More", "Paper, without", "Paper, with", "More"
    yield row("Area, µm²", "area_um2", PAPER_AREA)
    yield row("Gate equivalents", "area_ge")
    yield row("Cells", "cells", PAPER_CELLS)
    yield row("Flip-flops", "flip_flops")
    yield row("LUTs", "luts")
    for name, theirs in ("zkne_coprocessor", None), ("zkne_unit", PAPER_UNIT):
        ours = module(variants["zkne"], name).area_um2
        yield f"`{name}`, µm²", *numbers((None, ours, None, None, theirs, None))


def views(variants: Variants) -> Iterator[Row]:
    def pair(values: Iterable[float], spec: str) -> str:
        return " / ".join(numbers(values, spec))

    yield "View", "Slack, ns", "Paper", "Top MHz", "Power, mW", "Paper", "Static, mW", "Energy, nJ"
    names = [each.name for each in variants["zkne"].views]
    for name in [
        *(n for n in names if n not in PAPER_SLACK),
        *(n for n in PAPER_SLACK if n in names),
    ]:
        both = [view(variants[each], name) for each in ("bytewise", "zkne")]
        corner = name.partition("-")[0] if name in PAPER_SLACK else "typical"
        yield (
            f"{corner.capitalize()}, {both[0].mhz:.0f} MHz",
            pair((each.timing.slack_ns for each in both), ".2f"),
            pair(PAPER_SLACK.get(name, ()), ".2f"),
            pair((each.timing.max_mhz for each in both), ".0f"),
            pair((each.power.modules[0].total_mw for each in both), ".2f"),
            pair(PAPER_POWER.get(name, ()), ".2f"),
            pair((each.power.modules[0].static_mw for each in both), ".2f"),
            pair((each.power.energy_nj for each in both), ".1f"),
        )


def leakage(variants: Variants) -> Iterator[Row]:
    yield "Variant", "TVLA, fixed plaintext", "TVLA, fixed key", "CPA has the whole key after"
    for name in COMPARED:
        tests = (
            f"{test.verdict}: \\|t\\| {test.max_t:,.0f} > {test.threshold:.1f} at {test.traces:,}"
            for test in variants[name].leakage
        )
        [cpa] = variants[name].attacks
        yield f"`{name}`", *tests, f"{cpa.recovered_after:,} traces"


def show_progress(event: Event) -> None:
    if event.state == "done":
        sys.stderr.write(f"{event.variant} {event.step}\n".lstrip())


def failures(variants: Variants) -> Iterator[str]:
    for name, variant in variants.items():
        if variant.status != "pass":
            failed = (each.name for each in (*variant.leakage, *variant.attacks) if not each.passed)
            yield "\n  ".join([f"{name}: {variant.status}", *failed])
            yield from (problem.message for problem in variant.problems)


def wrong_corners(variants: Variants) -> Iterator[str]:
    for name in COMPARED:
        for mhz in MHZ:
            slow, fast = (view(variants[name], f"{corner}-{mhz}").timing for corner in CORNERS)
            if not (
                slow.critical_path_ns > fast.critical_path_ns and slow.slack_ns < fast.slack_ns
            ):
                yield (
                    f"{name} at {mhz} MHz: the slow corner takes {slow.critical_path_ns:.3f} ns, "
                    f"which is no more than the fast one's {fast.critical_path_ns:.3f} ns."
                )


def without_energy(variants: Variants) -> Iterator[str]:
    for name in COMPARED:
        if "energy_nj" not in variants[name].metrics:
            yield "\n  ".join([f"{name} has no energy.", *variants[name].notes])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corners", nargs="?", type=Path, help=" and ".join(CORNERS.values()))
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    for file in CORNERS.values() if arguments.corners else ():
        if not (arguments.corners / file).is_file():
            parser.error(f"{arguments.corners} has no {file}")

    with tempfile.TemporaryDirectory() as name, Cluster.local(arguments.workers) as cluster:
        prepare(folder := Path(name), arguments.corners)
        variants = evaluate(folder, cluster, root=folder, listener=show_progress).variants
    if not (wrong := list(failures(variants)) or list(without_energy(variants))):
        tables = (
            summary(variants),
            steps(variants),
            mix(variants, "encrypt", COMPARED),
            mix(variants, "key_schedule", ("bytewise", "zkne")),
            area(variants),
            views(variants),
            leakage(variants),
        )
        print("\n".join(map(markdown, tables)), end="")
        wrong = list(wrong_corners(variants)) if arguments.corners else []
    for line in wrong:
        print(line, file=sys.stderr)
    return int(bool(wrong))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except LeaklineError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_status)
