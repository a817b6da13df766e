"""How a variant's cycles and instructions are told."""

from leakline.metrics import METRICS
from leakline.performance.results import Region
from leakline.report import area, wording
from leakline.report.tables import Cell, Row, Table
from leakline.result import VariantResult

__all__ = ["classes", "facts", "functions", "mix", "notes", "regions"]

_WINDOW = "Traced window"
_NOT_CYCLES = "Instructions retired on Spike in one run, not cycles."


def facts(variant: VariantResult) -> dict[str, str]:
    return {
        metric.label: wording.figure(metric, variant.metrics)
        for metric in METRICS.values()
        if not metric.ppa and metric.name in variant.metrics
    }


def notes(variant: VariantResult) -> list[str]:
    return variant.performance.notes if variant.performance else []


def regions(variant: VariantResult) -> Table | None:
    """None if the firmware names none."""
    counted = variant.performance
    if counted is None or not counted.regions:
        return None
    if variant.on_spike:
        return _counted_regions(variant, counted.window)
    rows = [
        Row(
            [
                Cell(name),
                Cell(_count(region.calls)),
                Cell(_count(region.cycles or 0)),
                Cell() if region.instructions is None else Cell(_count(region.instructions)),
                Cell(f"{region.cycles / region.instructions:.2f}")
                if region.instructions and region.cycles is not None
                else Cell(),
                area.share(region.cycles or 0, counted.window.cycles or 0),
            ]
        )
        for name, region in _named(variant)
    ]
    columns = ["Region", "Calls", "Cycles", "Instructions", "CPI", "Cycles against window"]
    caption = "Totals of one run. Regions may nest, or lie outside the window."
    return Table("Regions", columns, rows, caption=caption).filled()


def _counted_regions(variant: VariantResult, window: Region) -> Table:
    def row(name: str, region: Region) -> Row:
        count, speedup = region.instructions or 0, region.instruction_speedup
        span = region.instructions_range
        return Row(
            [
                Cell(name),
                Cell(_count(region.calls)),
                Cell(_count(count)),
                Cell(f"{span[0]:,} to {span[1]:,}") if span else Cell(),
                area.share(count, window.instructions or 0),
                Cell(METRICS["speedup"].format(speedup)) if speedup else Cell(),
            ]
        )

    columns = ["Region", "Calls", "Instructions", "Range", "Share", "Speedup in instructions"]
    caption = f"{_NOT_CYCLES} Regions may nest, or lie outside the window."
    rows = [row(name, region) for name, region in _named(variant)]
    return Table("Regions", columns, rows, caption=caption).filled()


def functions(variant: VariantResult, most: int) -> list[Table]:
    """The profile of the window, and then of each region."""

    def table(name: str, region: Region) -> Table:
        whole, shown = region.instructions or 0, region.functions[:most]
        counts = [(function.name, function.instructions) for function in shown]
        if (rest := whole - sum(count for _, count in counts)) >= 0.05:
            counts.append(("(others)", rest))
        rows = [
            Row([Cell(n), Cell(_count(count)), area.share(count, whole)]) for n, count in counts
        ]
        where = "the window" if name == _WINDOW else name
        caption = f"{_NOT_CYCLES} A function has what was inlined into it, and not what it calls."
        columns = [f"Function in {where}", "Instructions", "Share"]
        return Table(f"Instructions by function in {where}", columns, rows, caption=caption)

    return [table(name, region) for name, region in _named(variant) if region.functions]


def classes(variant: VariantResult) -> Table | None:
    named = [(name, region) for name, region in _named(variant) if region.classes]
    totals: dict[str, float] = {}
    for _, region in named:
        for kind, count in region.classes.items():
            totals[kind] = max(totals.get(kind, 0), count)
    # A database does not keep the order of keys.
    kinds = sorted(
        (kind for kind in totals if totals[kind]), key=lambda kind: (-totals[kind], kind)
    )
    if not kinds:
        return None

    def cell(region: Region, kind: str) -> Cell:
        count = region.classes.get(kind, 0)
        if not count:
            return Cell("0", "0%", tone="neutral")
        return Cell(_count(count), _share(count, region))

    rows = [Row([Cell(name), *(cell(region, kind) for kind in kinds)]) for name, region in named]
    return Table("Instructions by class", ["Region", *kinds], rows)


def mix(variant: VariantResult) -> list[str]:
    """The window's instructions, such as ``load 25%``."""
    if variant.performance is None:
        return []
    window = variant.performance.window
    counts = sorted(window.classes.items(), key=lambda item: (-item[1], item[0]))
    return [f"{kind} {_share(count, window)}" for kind, count in counts if count]


def _share(count: float, region: Region) -> str:
    part = count / sum(region.classes.values())
    return f"{part:.0%}" if part > 0.005 else "<1%"


def _named(variant: VariantResult) -> list[tuple[str, Region]]:
    if (counted := variant.performance) is None:
        return []
    return [(_WINDOW, counted.window), *((region.name, region) for region in counted.regions)]


def _count(mean: float) -> str:
    return f"{mean:,.1f}".removesuffix(".0")
