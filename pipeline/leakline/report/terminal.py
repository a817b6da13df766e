"""A result, and the progress towards it, on a terminal."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from leakline.errors import some
from leakline.report import (
    attacks,
    conditions,
    engines,
    findings,
    performance,
    strips,
    views,
    wording,
)
from leakline.report.display import ProgressDisplay
from leakline.report.sweeps import ShortNames
from leakline.report.terminal_costs import costs
from leakline.report.terminal_tests import in_full, listed_attacks, listed_tests, verdicts
from leakline.report.text import STYLES, indented, labelled, literal
from leakline.result import LeakageResult, Problem, Result, VariantResult

__all__ = ["ProgressDisplay", "print_result"]

_GAP = 2
_SIGNALS_NAMED = 5
_POINTS_NAMED = 4


def print_result(result: Result, console: Console) -> None:
    """The summary, costs, findings, attacks, problems, budgets and notes, and last the outcome."""
    console.print()
    console.print(literal(f"{result.project}, seed {result.seed}", "bold"))
    short = ShortNames(result.variants)
    for line in indented(short.legend, console, 0):
        console.print(line)
    for table in _summary(result, short, console.width):
        console.print()
        console.print(table)
    for title, section in (
        ("Costs", costs(result, console)),
        ("Findings", _findings(result, console)),
        ("Attacks", _attacks(result, console)),
        ("Problems", _problems(result)),
        ("Budgets", _budgets(result, console)),
        ("Notes", _notes(result, console)),
    ):
        if lines := list(section):
            console.print(Text(f"\n{title}", "bold underline"))
            console.print(Text("\n").join(lines), soft_wrap=True)
    outcome = labelled(wording.label(result.status))
    console.print(Text.assemble("\n", outcome, "  ", (wording.headline(result), "bold")))
    for line in indented(wording.tally(result), console):
        console.print(line)


@dataclass(frozen=True)
class _Column:
    title: str
    cells: list[Text]
    justify: Literal["left", "right"] = "left"

    @property
    def width(self) -> int:
        lines = [line for cell in self.cells for line in cell.split()]
        return max([len(self.title), *(line.cell_len for line in lines)])


def _summary(result: Result, short: ShortNames, width: int) -> Iterator[Table]:
    """One table if it fits. Otherwise the metrics follow in as many as keep each number whole."""
    variants = result.variants.values()
    names = _Column("Variant", [literal(short(name), "bold") for name in result.variants])
    outcomes = [
        _Column("Status", [labelled(wording.label(v.status)) for v in variants]),
        _Column("Leakage", [verdicts(v) for v in variants]),
    ]
    numbers = [
        _Column(
            metric.label,
            [
                Text(wording.figure(metric, v.metrics))
                if metric.name in v.metrics
                else Text("–", "dim")
                for v in variants
            ],
            "right",
        )
        for metric in wording.metrics_shown(result)
    ]
    if any(v.baseline for v in variants):
        baselines = [literal(short(v.baseline or "–")) for v in variants]
        numbers.insert(0, _Column("Baseline", baselines))

    def fits(columns: list[_Column]) -> bool:
        return names.width + sum(_GAP + column.width for column in columns) <= width

    groups = [outcomes]
    if fits(outcomes + numbers):
        groups = [outcomes + numbers]
    else:
        for column in numbers:
            if groups[-1] is outcomes or not fits([*groups[-1], column]):
                groups.append([])
            groups[-1].append(column)
    for group in groups:
        yield _table([names, *group])


def _table(columns: list[_Column]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, _GAP - 1))
    for column in columns:
        whole = column.justify == "right" or column.title == "Status"
        table.add_column(column.title, justify=column.justify, overflow="fold", no_wrap=whole)
    for row in zip(*(column.cells for column in columns), strict=True):
        if any(cell.plain != "–" for cell in row[1:]):
            table.add_row(*row)
    return table


def _findings(result: Result, console: Console) -> Iterator[Text]:
    """Every test, with those that fail their check first."""
    tests = [(name, test) for name, v in result.variants.items() for test in in_full(v.leakage)]
    for name, test in sorted(tests, key=lambda pair: pair[1].passed):
        outcome = _outcome(wording.verdict(test), test.passed)
        yield from _heading(name, test.name, outcome, wording.measurement(test), console)
        # These stay on one line each, so that a signal or a path can be copied.
        yield from (Text("  ") + line for line in _causes(test))
        for waiver in test.waivers:
            place = literal(f" {waiver.where} {conditions.waiver_place(waiver)}")
            yield Text.assemble("  ", labelled(conditions.waiver_label(waiver)), ":", place)
            yield from indented(waiver.reason, console, 4)
            yield from indented(conditions.waiver_terms(waiver), console, 4)
        yield from indented(wording.explanation(test), console)
        for title, text in conditions.setup(test).items():
            yield from indented(f"{title}: {text}", console)
        for fixed in test.fixed:
            values = conditions.assignments(fixed.values)
            yield from indented(f"Fixed {values}: {conditions.fixed_outcome(fixed)}", console)
        if not test.passed:
            if test.checkpoints[1:]:
                sizes = {step.traces: wording.t_value(step.max_t) for step in test.checkpoints}
                yield from indented(f"Max |t| by traces: {_series(sizes)}", console)
            yield from (Text("  ") + line for line in strips.by_cycle(test))
    for name, variant in result.variants.items():
        yield from listed_tests(name, variant, console)


def _outcome(label: wording.Label, passed: bool) -> Text:
    return literal(label.text if passed else label.text.upper(), STYLES[label.tone])


def _heading(
    variant: str, name: str, outcome: Text, measurement: str, console: Console
) -> Iterator[Text]:
    heading = Text("  ").join([literal(variant, "bold"), literal(name), outcome])
    if measurement and heading.cell_len + 2 + len(measurement) <= console.width:
        yield heading.append(f"  {measurement}")
    else:
        yield heading
        yield from indented(measurement, console)


def _causes(test: LeakageResult) -> Iterator[Text]:
    """The leading findings with their source lines, or else the strongest peak."""
    found = findings.of(test)
    for finding in (finding for finding in found if finding.leading):
        source = finding.source
        yield literal(findings.sentence(finding))
        yield from _quoted(source.line, source.text)
        if sight := findings.sight(source):
            yield literal(f"  {sight}")
        if code := f"{findings.instruction(source)}  {findings.firmware_place(source)}".strip():
            yield literal(f"  {code}")
        if source.firmware:
            yield from _quoted(source.firmware.line, source.firmware.text)
        if earlier := source.earlier:
            code = f"{findings.instruction(earlier)}  {findings.firmware_place(earlier)}".strip()
            yield literal(f"  {findings.replaced(earlier)} {code}".rstrip())
    if more := sum(not finding.leading for finding in found):
        yield Text(f"and {wording.count(more, 'more finding')}")
    if not found and (peak := findings.strongest_peak(test)):
        yield literal(peak)


def _quoted(line: int | None, text: str | None) -> Iterator[Text]:
    if text:
        yield Text.assemble((f"  {line or '':>4} │ ", "dim"), literal(" ".join(text.split())))


def _series(by_traces: Mapping[int, object]) -> str:
    """A few evenly spread points of a curve, with its two ends."""
    points = list(by_traces.items())
    chosen = {n * (len(points) - 1) // (_POINTS_NAMED - 1) for n in range(_POINTS_NAMED)}
    return ", ".join(f"{points[n][1]} at {points[n][0]:,}" for n in sorted(chosen))


def _attacks(result: Result, console: Console) -> Iterator[Text]:
    """Every attack, with those that fail their check first."""
    every = [(name, attack) for name, v in result.variants.items() for attack in in_full(v.attacks)]
    for name, attack in sorted(every, key=lambda pair: pair[1].passed):
        outcome = _outcome(attacks.label(attack), attack.passed)
        yield from _heading(name, attack.name, outcome, attacks.measurement(attack), console)
        yield from indented(attacks.explanation(attack), console)
        for title, text in engines.facts(attack).items():
            yield from indented(f"{title}: {text}", console)
        yield from indented(attacks.peak(attack), console)
        if ranks := attacks.worst_ranks(attack):
            yield from indented(f"Worst key rank by traces: {_series(ranks)}", console)
        if attack.key:
            yield literal(f"  Best guess: {attack.key}")
        for note in attack.notes:
            yield from indented(note, console)
    for name, variant in result.variants.items():
        yield from listed_attacks(name, variant, console)


def _problems(result: Result) -> Iterator[Text]:
    """Each problem once, as one mistake in a shared file breaks many variants."""
    affected: dict[Problem, list[str]] = {}
    for name, variant in result.variants.items():
        for problem in dict.fromkeys(variant.problems):
            affected.setdefault(problem, []).append(name)
    for problem, names in affected.items():
        title = Text(wording.PROBLEM_TITLES[problem.kind], STYLES["bad"])
        yield Text.assemble(literal(", ".join(names), "bold"), "  ", title)
        # Not wrapped, as a compiler's caret points into the line above it.
        yield from (Text("  ") + line for line in literal(problem.message).split())


def _budgets(result: Result, console: Console) -> Iterator[Text]:
    for name, variant in result.variants.items():
        for budget in variant.budgets:
            state = labelled(wording.label(budget.state))
            title = literal(wording.budget_title(budget))
            yield Text("  ").join([literal(name, "bold"), title, state])
            yield from indented(budget.detail, console)


def _notes(result: Result, console: Console) -> Iterator[Text]:
    """Each note once, under all that it applies to."""
    subjects: dict[str, list[str]] = {}
    for name, variant in result.variants.items():
        for note in dict.fromkeys(_variant_notes(variant)):
            subjects.setdefault(note, []).append(name)
        for note in dict.fromkeys(note for test in variant.leakage for note in test.notes):
            tests = [test.name for test in variant.leakage if note in test.notes]
            which = f" ({some(tests)})" if len(tests) < len(variant.leakage) else ""
            subjects.setdefault(note, []).append(name + which)
    sections: dict[str, list[str]] = {}
    for note, names in subjects.items():
        sections.setdefault(", ".join(dict.fromkeys(names)), []).append(note)
    for heading, notes in sections.items():
        yield from literal(heading, "bold").wrap(console, console.width)
        for note in notes:
            yield from indented(note, console)


def _variant_notes(variant: VariantResult) -> Iterator[str]:
    yield from wording.skipped(variant)
    if signals := variant.unobserved:
        more = ", …" if signals[_SIGNALS_NAMED:] else ""
        yield f"{wording.unobserved(variant)}: {', '.join(signals[:_SIGNALS_NAMED])}{more}"
    yield from variant.notes
    yield from performance.notes(variant)
    yield from views.notes(variant)
    yield from filter(None, [views.left_out(variant)])
