"""Each variant's performance, area, timing and power on a terminal."""

from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from leakline.report import area, changes, performance, views
from leakline.report.tables import Cell, Table
from leakline.report.text import STYLES, indented, literal
from leakline.result import Result, VariantResult

__all__ = ["costs", "lay_out"]

_GAP = 2
_MODULES_SHOWN = 6
_FUNCTIONS_SHOWN = 5
_PROFILES_SHOWN = 4
_LONGEST_NAME = 32
_SPARE = ("Share", "Cycles against window", "Cells", "FPGA flip-flops", "Flip-flops", "GE", "LUTs")
"""Columns that give way on a narrow terminal, in this order."""


def costs(result: Result, console: Console) -> Iterator[Text]:
    blocks = [
        [literal(name, "bold"), *lines]
        for name, variant in result.variants.items()
        if (lines := list(_of_variant(variant, console)))
    ]
    for number, block in enumerate(blocks):
        yield from [Text(), *block] if number else block


def _of_variant(variant: VariantResult, console: Console) -> Iterator[Text]:
    if variant.performance and variant.on_spike:
        yield from indented("Counted on Spike: these are instructions, not cycles.", console)
    for facts in (performance.facts(variant), area.facts(variant)):
        yield from _flowed([f"{title} {text}" for title, text in facts.items()], console.width)
    if mix := performance.mix(variant):
        yield from _flowed([f"Instructions: {mix[0]}", *mix[1:]], console.width)
    yield from indented(area.black_boxes(variant), console)
    for sentence in views.missed_clocks(variant):
        for line in indented(f"✗ {sentence}", console):
            line.stylize(STYLES["bad"])
            yield line
    # The path of the view that is furthest from its clock.
    timed = [(view.timing.slack_ns, n) for n, view in enumerate(variant.views) if view.timing]
    if timed and (ends := views.path_sentence(tightest := variant.views[min(timed)[1]])):
        where = f" in {tightest.name}" if variant.views[1:] else ""
        # On one line, so that a signal or a path can be copied.
        yield _plain(f"Critical path{where} {ends}", "", "  ")
    first = variant.views[0].power if variant.views else None
    for table in (
        views.overview(variant),
        area.by_module(variant, _MODULES_SHOWN, first),
        performance.regions(variant),
        *performance.functions(variant, _FUNCTIONS_SHOWN)[:_PROFILES_SHOWN],
    ):
        if table:
            yield from lay_out(_fitted(table, console.width), console.width)


def _fitted(table: Table, width: int) -> Table:
    for title in _SPARE:
        if title in table.columns and _room(_columns(table)) > width:
            table = table.only([other for other in table.columns if other != title])
    return table


def _flowed(phrases: list[str], width: int) -> Iterator[Text]:
    """Lines that break between the phrases only, so that each number keeps its unit."""
    lines: list[str] = []
    for phrase in map(changes.one_line, phrases):
        if lines and len(lines[-1]) + len(phrase) + 3 <= width:
            lines[-1] += f" · {phrase}"
        else:
            lines.append(f"  {phrase}")
    return map(literal, lines)


def lay_out(table: Table, width: int) -> Iterator[Text]:
    """Indented, and after an empty line. Columns that do not fit follow in another table."""
    columns = _columns(table)
    room = max(min(_LONGEST_NAME, width // 2), width - _room(columns[1:]) - _GAP)
    columns[0] = [_shortened(cell, room) for cell in columns[0]]
    groups: list[list[int]] = [[0]]
    for n in range(1, len(columns)):
        if groups[-1][1:] and _room([columns[m] for m in (*groups[-1], n)]) > width:
            groups.append([0])
        groups[-1].append(n)
    for group in groups:
        yield Text()
        for row in range(len(table.rows) + 1):
            line = Text()
            for n in group:
                cell = columns[n][row]
                padding = " " * (_room([columns[n]]) - _GAP - cell.cell_len)
                pieces = (cell, padding) if n < table.words else (padding, cell)
                line.append_text(Text.assemble(" " * _GAP, *pieces))
            line.rstrip()
            yield line


def _shortened(name: Text, room: int) -> Text:
    """The end of a path says most."""
    if name.cell_len <= room:
        return name
    depth = min(len(name.plain) - len(name.plain.lstrip()), room // 2)
    return Text(f"{' ' * depth}…") + name[len(name) - (room - depth - 1) :]


def _columns(table: Table) -> list[list[Text]]:
    return [
        [_plain(title, "dim"), *(_cell(row.cells[n], row.depth, first=not n) for row in table.rows)]
        for n, title in enumerate(table.columns)
    ]


def _room(columns: list[list[Text]]) -> int:
    return sum(_GAP + max(cell.cell_len for cell in column) for column in columns)


def _cell(cell: Cell, depth: int, first: bool) -> Text:
    text = _plain(cell.text, STYLES[cell.tone] if cell.tone else "")
    if first:
        return Text(" " * min(depth, 8)) + text
    return Text.assemble(text, _plain(f"({cell.aside})", "dim", " ")) if cell.aside else text


def _plain(text: str, style: str, before: str = "") -> Text:
    return literal(before + changes.one_line(text), style)
