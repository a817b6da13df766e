"""A comparison as GitHub's Markdown, for a job summary or a pull request comment."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import quote

from leakline import parts
from leakline.comparison import Comparison, LeakageOutcome, MetricChange, Objection
from leakline.metrics import METRICS
from leakline.report import area, changes, engines, findings, views, wording
from leakline.report.headline import headline
from leakline.result import Result

__all__ = ["fenced", "summary"]

_ACTIVE = re.compile(r"[][\\`*_<>&~|@#$/]|\w\.[^\W\d]|www\.|gh-\d|:\S+:", re.IGNORECASE)
"""What could make a word markup, a link, a mention or an emoji. Inside code, none of it does."""

_SIGNS = {"|t|": r"\|t\|", ">": "&gt;"}
_LONGEST_TEXT = 1000
_MODULES_SHOWN = 5


@dataclass(frozen=True)
class _Section:
    heading: str
    rows: list[str]


def summary(
    result: Result,
    comparison: Comparison,
    *,
    base: str | None = None,
    link: str | None = None,
    source_url: str | None = None,
    limit: int = 65_000,
) -> str:
    """At most ``limit`` bytes of UTF-8. What comes last is left out first.

    ``base`` says in words what was compared with, ``link`` leads to the full report, and
    ``source_url`` is what a path is appended to, such as ``https://github.com/o/r/blob/SHA``.
    """
    verdict = wording.label(comparison.status)
    report = f" [Full report]({_url(link)})" if link and _is_web(link) else ""
    opening = [
        f"## leakline: {verdict.mark} {verdict.text}\n",
        f"\n{_overview(comparison)}\n",
        f"\n{_text(changes.compared_with(comparison, base))}{report}\n",
    ]
    accepted = [objection for objection in comparison.objections if objection.accepted]
    sections = [
        _Section("### What fails\n", [_objection(o, source_url) for o in comparison.open]),
        _Section("### Accepted\n", [_objection(o, source_url) for o in accepted]),
        _Section("### Notes\n", [f"- {_text(note)}" for note in comparison.notes]),
        _table("Changes", "Variant|Metric|Base:|Now:|Change", _moved(comparison)),
        _table("Leakage", "Variant|Test|Model|Verdict|Measured|Base", _tests(result, comparison)),
        _Section("### Not covered\n", _blind_spots(result)),
        _variants(result, comparison),
        _table("Budgets", "Variant|Budget|State|Detail", _budgets(comparison)),
        _table(
            "Modules that moved most",
            "Variant|Module|Area change:|Power change:",
            _modules(comparison),
        ),
        _views(result),
        _Section("### Other changes\n", _lesser(comparison)),
    ]
    return _fit(opening, [section for section in sections if section.rows], limit)


def fenced(text: str, language: str = "") -> str:
    """As a block of code that nothing in it can end."""
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def _fit(opening: list[str], sections: list[_Section], limit: int) -> str:
    pieces = list(opening)
    for section in sections:
        pieces.append(f"\n{section.heading}\n{section.rows[0]}\n")
        pieces += [f"{row}\n" for row in section.rows[1:]]
    sizes = [len(piece.encode()) for piece in pieces]
    if sum(sizes) <= limit:
        return "".join(pieces)

    def notice(count: int) -> str:
        return f"\n{wording.count(count, 'more line')} did not fit here.\n"

    room = limit - len(notice(len(pieces)))
    kept = 0
    while sizes[kept] <= room:
        room -= sizes[kept]
        kept += 1
    if not kept:
        return pieces[0].encode()[: max(limit, 0)].decode(errors="ignore")
    return "".join(pieces[:kept]) + notice(len(pieces) - kept)


def _overview(comparison: Comparison) -> str:
    if comparison.open:
        return f"**{changes.tally(comparison.open)}.**"
    return f"**{_text(headline(comparison, 1000))}.**"


def _objection(objection: Objection, source_url: str | None) -> str:
    row = f"- **{changes.TITLES[objection.kind]}.** {_text(objection.message)}"
    file = changes.repository_file(objection.file)
    if file and source_url and _is_web(source_url):
        path = quote(file, errors="replace") + (f"#L{objection.line}" if objection.line else "")
        place = _code(changes.one_line(findings.place(file, objection.line)))
        row += f" ([{place}]({_url(source_url.rstrip('/'))}/{path}))"
    if objection.id and not objection.accepted:
        row += f". A maintainer can accept this as {_code(changes.one_line(objection.id))}."
    return row


def _table(title: str, columns: str, rows: Iterator[list[str]]) -> _Section:
    """A column whose title ends in a colon is set to the right."""
    titles = columns.split("|")
    head = _row([title.removesuffix(":") for title in titles])
    rule = _row(["---:" if title.endswith(":") else "---" for title in titles])
    body = [_row([_text(cell, in_table=True) for cell in row]) for row in rows]
    return _Section(f"### {title}\n\n{head}\n{rule}", body)


def _row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _labelled(label: wording.Label) -> str:
    return f"{label.mark} {label.text}"


def _moved(comparison: Comparison) -> Iterator[list[str]]:
    for name, variant in comparison.variants.items():
        for metric, moved in changes.leading(variant).items():
            if moved.delta:
                values = (changes.value(metric, number) for number in (moved.base, moved.value))
                label = changes.label(metric, variant)
                yield [name, label, *values, changes.change(metric, moved)]


def _lesser(comparison: Comparison) -> list[str]:
    moved = ((name, changes.lesser(variant)) for name, variant in comparison.variants.items())
    return [f"- In {_text(f'{name}: {words}')}" for name, words in moved if words]


def _modules(comparison: Comparison) -> Iterator[list[str]]:
    def size(metric: str, moved: MetricChange) -> str:
        if not moved.delta:
            return "–"
        share = "new" if moved.percent is None else wording.percent(moved.percent / 100)
        return f"{'+' * (moved.delta > 0)}{changes.value(metric, moved.delta)} ({share})"

    for name, variant in comparison.variants.items():
        for it in variant.modules[:_MODULES_SHOWN]:
            yield [name, it.path, size("area_um2", it.area_um2), size("power_mw", it.power_mw)]


def _views(result: Result) -> _Section:
    shown = ("slack_ns", "max_mhz", "power_mw", "time_us", "energy_nj")

    def rows() -> Iterator[list[str]]:
        for name, variant in result.variants.items():
            for view in (view for view in variant.views if view.timing or view.power):
                slack, *others = (
                    changes.value(metric, parts.value(variant, f"{metric}@{view.name}"))
                    for metric in shown
                )
                slack = f"✗ missed, {slack}" if views.missed(view) else slack
                yield [name, view.name, f"{view.mhz:,.10g} MHz", slack, *others]

    columns = ["Variant", "View", "Clock:", *(f"{METRICS[name].label}:" for name in shown)]
    return _table("Timing and power", "|".join(columns), rows())


def _tests(result: Result, comparison: Comparison) -> Iterator[list[str]]:
    """Those that fail come first."""

    def before(outcome: LeakageOutcome | None) -> str:
        return "–" if outcome is None else _labelled(wording.verdict(changes.as_test(outcome)))

    tests = [(name, test) for name, variant in result.variants.items() for test in variant.leakage]
    for name, test in sorted(tests, key=lambda pair: pair[1].passed):
        compared = comparison.variants.get(name)
        change = compared.leakage.get(test.name) if compared else None
        verdict = _labelled(wording.verdict(test))
        measured, base = wording.measurement(test), before(change.base if change else None)
        yield [name, test.name, engines.method(test), verdict, measured, base]


def _blind_spots(result: Result) -> list[str]:
    tests = (test for variant in result.variants.values() for test in variant.leakage)
    spots = {(test.model, engines.blind_spot(test)) for test in tests if test.traces}
    boxes = ((name, area.black_boxes(variant)) for name, variant in result.variants.items())
    return [
        *(f"- Tests of {_text(model)}: {spot}" for model, spot in sorted(spots) if spot),
        *(f"- In {_text(f'{name}: {words}')}" for name, words in boxes if words),
        *sorted({f"- {views.left_out(v)}" for v in result.variants.values() if v.area})[-1:],
    ]


def _variants(result: Result, comparison: Comparison) -> _Section:
    variants, counted = comparison.variants, any(v.on_spike for v in result.variants.values())
    shown = [
        name
        for name, metric in METRICS.items()
        if (metric.headline or (counted and name == "instructions"))
        and any(name in v.metrics and v.metrics[name].value is not None for v in variants.values())
    ]

    def rows() -> Iterator[list[str]]:
        for name, variant in variants.items():
            presence = "" if variant.presence == "kept" else f" ({variant.presence})"
            values = {m: it.value for m, it in variant.metrics.items() if it.value is not None}
            cells = (wording.figure(METRICS[m], values) if m in values else "–" for m in shown)
            status = _labelled(wording.label(variant.status)) + presence
            yield [name, status, *cells]

    columns = ["Variant", "Status", *(f"{METRICS[name].label}:" for name in shown)]
    return _table("Variants", "|".join(columns), rows())


def _budgets(comparison: Comparison) -> Iterator[list[str]]:
    for name, variant in comparison.variants.items():
        for budget in variant.budgets:
            state = _labelled(wording.label(budget.state))
            yield [name, wording.budget_title(budget), state, budget.detail]


def _text(text: str, in_table: bool = False) -> str:
    """A backslash does not stop GitHub from linking a word, so such a word is set as code."""

    def safe(word: str) -> str:
        bare = word.rstrip(",;.:")
        if word in _SIGNS or not _ACTIVE.search(word):
            return _SIGNS.get(word, word)
        # A table's cells are split before code is read.
        return _code(bare.replace("|", "¦") if in_table else bare) + word[len(bare) :]

    line = changes.one_line(text)
    line = line if len(line) <= _LONGEST_TEXT else f"{line[:_LONGEST_TEXT]}…"
    return " ".join(map(safe, line.split(" ")))


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"{fence}{text}{fence}"


def _is_web(url: str) -> bool:
    return url.lower().startswith(("https://", "http://"))


def _url(url: str) -> str:
    return quote(url, safe=":/?&=#%+@[],;", errors="replace")
