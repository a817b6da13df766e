"""A comparison on a terminal."""

from collections.abc import Iterator

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from leakline.comparison import Comparison, LeakageOutcome
from leakline.report import changes, wording
from leakline.report.headline import headline
from leakline.report.sweeps import ShortNames
from leakline.report.terminal_costs import lay_out
from leakline.report.text import STYLES, indented, labelled, literal

__all__ = ["print_comparison"]

_TONES = {"better": STYLES["good"], "worse": STYLES["caution"]}


def print_comparison(comparison: Comparison, console: Console) -> None:
    """What changed, the objections and the notes, and last of all the verdict."""
    details = list(_details(comparison, console))
    short = ShortNames(comparison.variants)
    if rows := list(_changes(comparison, short)):
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for title in ("Variant", "What", "Base", "Now", "Change"):
            table.add_column(title, overflow="fold")
        for row in rows:
            table.add_row(*row)
        console.print()
        for line in indented(short.legend, console, 0):
            console.print(line)
        console.print(table)
    elif not details:
        nothing = "No metric or verdict changed."
        console.print(
            f"\n{nothing if comparison.has_base else changes.compared_with(comparison, None)}"
        )
    for title, lines in (
        ("Other changes", details),
        ("Objections", list(_objections(comparison))),
        ("Notes", [_line(note) for note in comparison.notes]),
    ):
        if lines:
            console.print(Text(f"\n{title}", "bold underline"))
            console.print(Text("\n").join(lines), soft_wrap=True)
    verdict = changes.tally(comparison.open) or headline(comparison)
    console.print(Text.assemble("\n", labelled(wording.label(comparison.status)), "  ", verdict))


def _line(text: str, style: str = "") -> Text:
    return literal(changes.one_line(text), style)


def _changes(comparison: Comparison, short: ShortNames) -> Iterator[list[Text]]:
    def verdict(outcome: LeakageOutcome | None) -> Text:
        return Text("–") if outcome is None else labelled(wording.verdict(changes.as_test(outcome)))

    for name, variant in comparison.variants.items() if comparison.has_base else ():
        first = _line(short(name), "bold")
        if variant.presence != "kept":
            yield [first, Text("Variant"), Text(""), Text(""), Text(variant.presence)]
            continue
        for test, outcomes in variant.leakage.items():
            before, now = verdict(outcomes.base), verdict(outcomes.head)
            if before.plain != now.plain:
                yield [first, _line(test), before, now, Text("")]
        for metric, moved in changes.leading(variant).items():
            values = (Text(changes.value(metric, n)) for n in (moved.base, moved.value))
            tone = _TONES.get(moved.direction(metric) or "", "")
            size = Text(changes.change(metric, moved), tone)
            yield [first, _line(changes.label(metric, variant)), *values, size]


def _details(comparison: Comparison, console: Console) -> Iterator[Text]:
    for name, variant in comparison.variants.items():
        lines = list(indented(changes.one_line(changes.lesser(variant)), console))
        if table := changes.modules(variant.modules):
            lines += lay_out(table.only(["Module", "Change, µm²", "Change, mW"]), console.width)
        if lines:
            yield from (_line(name, "bold"), *lines)


def _objections(comparison: Comparison) -> Iterator[Text]:
    for objection in comparison.objections:
        title = changes.TITLES[objection.kind]
        if objection.accepted:
            start = Text(f"◇ {title} (accepted)", STYLES["caution"])
        else:
            start = Text(f"✗ {title}", STYLES["bad"])
        yield Text.assemble(start, "  ", _line(objection.message))
        if objection.id and not objection.accepted:
            yield Text.assemble("  ", _line(f"id {objection.id}", "dim"))
