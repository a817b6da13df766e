"""How results are phrased. Every function returns plain text, for any medium to escape."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from leakline.errors import ErrorKind, some
from leakline.metrics import METRICS, Metric, find
from leakline.report import engines
from leakline.result import T_LIMIT, BudgetResult, LeakageResult, Result, VariantResult
from leakline.spike.results import speedup_in

__all__ = [
    "ON_SPIKE",
    "PROBLEM_TITLES",
    "SKIPPED",
    "Label",
    "Tone",
    "budget_title",
    "count",
    "explanation",
    "figure",
    "headline",
    "label",
    "measurement",
    "metrics_shown",
    "percent",
    "skipped",
    "t_value",
    "tally",
    "unobserved",
    "untested",
    "verdict",
]

Tone = Literal["good", "bad", "caution", "active", "neutral"]


@dataclass(frozen=True)
class Label:
    """A state in a few words. The mark and the text each carry it without the tone's colour."""

    text: str
    mark: str
    tone: Tone


_LABELS = {
    "pass": Label("pass", "✓", "good"),
    "fail": Label("fail", "✗", "bad"),
    "error": Label("error", "!", "bad"),
    "leak": Label("leak", "▲", "bad"),
    "expected-leak": Label("leak (expected)", "△", "caution"),
    "waived-leak": Label("leak (waived)", "◇", "caution"),
    "no-leak": Label("no leakage detected", "✓", "good"),
    "inconclusive": Label("inconclusive", "?", "caution"),
    "held": Label("held", "✓", "good"),
    "broken": Label("broken", "✗", "bad"),
    "queued": Label("queued", "○", "neutral"),
    "running": Label("running", "►", "active"),
    # A finished run may well have failed its checks, so it does not look like a pass.
    "done": Label("done", "●", "neutral"),
    "cancelled": Label("cancelled", "■", "neutral"),
}

PROBLEM_TITLES: dict[ErrorKind, str] = {
    "check": "Check failed",
    "input": "Bad input",
    "tool": "Tool failed",
}

ON_SPIKE = (
    "The firmware ran on Spike, with no RTL. Its counts and speedup are of instructions retired, "
    "not cycles. Leakage, area, timing and power were not assessed."
)
SKIPPED = {
    "ppa": "Area, timing and power were skipped.",
    "leakage": "Leakage tests were skipped, so leakage was not assessed.",
}


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(change: float) -> str:
    """Of a change that is given as a fraction."""
    return f"{change:+,.1%}" if abs(change) >= 0.0005 else "0.0%"


def label(state: str) -> Label:
    """The label of a status, a verdict, a budget's state or a run's state."""
    return _LABELS.get(state, Label(state, "–", "neutral"))


def verdict(test: LeakageResult) -> Label:
    """The verdict in the light of what was expected."""
    if test.verdict == "leak":
        plain = label("waived-leak" if test.waived else "expected-leak" if test.passed else "leak")
        return Label(f"timing {plain.text}", plain.mark, plain.tone) if test.timing_leak else plain
    if test.verdict == "no-leak" and not test.passed:
        return Label("expected leak not detected", "✗", "bad")
    return label(test.verdict)


def t_value(t: float, digits: int = 1) -> str:
    if abs(t) >= T_LIMIT:
        return "∞" if t > 0 else "-∞"
    return f"{t:,.{digits}f}"


def measurement(test: LeakageResult) -> str:
    """Such as ``|t| 41.2 > 5.9 after 2,048 traces``. Empty for a test that never ran."""
    parts = []
    if test.max_t is not None:
        if test.waived:
            parts.append("elsewhere")
        t, limit = abs(test.max_t), test.threshold
        if limit is None:
            parts.append(f"|t| {t_value(t)}")
        else:
            digits = next((n for n in (1, 2, 3) if t_value(t, n) != t_value(limit, n)), 1)
            sign = ">" if t > limit else "≤"
            parts.append(f"|t| {t_value(t, digits)} {sign} {t_value(limit, digits)}")
    if test.traces:
        parts.append(f"after {count(test.traces, 'trace')}")
    return " ".join(parts)


def explanation(test: LeakageResult) -> str:
    """What the verdict means, and how far it goes."""
    sentences = {"leak": _leak, "no-leak": _no_leak, "inconclusive": _inconclusive}[test.verdict]
    parts = _waived(test) if test.waived else sentences(test)
    if test.randomness == "off":
        parts.append("Randomness was off.")
    if test.traces:
        parts += [engines.blind_spot(test), _summaries(test)]
    return " ".join(filter(None, parts))


def _summaries(test: LeakageResult) -> str:
    leaks = test.verdict == "leak" and not test.waived
    if leaks or test.probes is None or not test.probes.summarised:
        return ""
    return (
        "Probes too wide to be tested in full were tested on summaries, which can miss a leak: "
        f"{test.probes.summarised:,} of {test.probes.count:,}."
    )


def _leak(test: LeakageResult) -> list[str]:
    confirmed = f"confirmed on {count(test.traces, 'fresh trace')}"
    if test.timing_leak:
        found = (
            f"Timing leak: the number of cycles depends on the data, {confirmed}. "
            "The t is that of the traces' lengths."
        )
    else:
        pairs = " in a pair of cycles," if test.points > 1 else ""
        found = f"Leak at order {test.order}{pairs} in the {test.model} model, {confirmed}."
    return [found, "The manifest expects this leak."] if test.passed else [found]


def _no_leak(test: LeakageResult) -> list[str]:
    parts = [f"No leakage detected {_extent(test)}.", *_effect(test)]
    if not test.passed:
        parts.append("The manifest expects a leak, so the check fails.")
    return parts


def _waived(test: LeakageResult) -> list[str]:
    return [
        "The design leaks, and every leak that was found is under a waiver.",
        f"In the rest of the design no leakage was detected {_extent(test)}.",
        *_effect(test),
    ]


def _extent(test: LeakageResult) -> str:
    orders = "at order 1" if test.order == 1 else f"up to order {test.order}"
    pairs = ", or in pairs of cycles," if test.points > 1 else ""
    each = f" for each of {len(test.fixed)} fixed values" if test.fixed[1:] else ""
    return f"{orders}{pairs} in the {test.model} model with {count(test.traces, 'trace')}{each}"


def _effect(test: LeakageResult) -> list[str]:
    if test.detectable_effect is None:
        return []
    return [f"The smallest effect that could have been seen is {test.detectable_effect:.2g} σ."]


def _inconclusive(test: LeakageResult) -> list[str]:
    reason = (test.reason or "no reason was recorded").strip()
    stop = "" if reason.endswith((".", "?", "!")) else "."
    return [f"Inconclusive, which fails the check: {reason}{stop}"]


def untested(variant: VariantResult) -> str:
    """Stands in for the verdicts of a variant that has none."""
    left_out = "leakage" in variant.skipped or (variant.unselected and variant.unselected.leakage)
    return "skipped" if left_out and not variant.on_spike else "not assessed"


def skipped(variant: VariantResult) -> list[str]:
    if variant.on_spike:
        return [ON_SPIKE]
    sentences = [SKIPPED[part] for part in variant.skipped]
    if left := variant.unselected:
        sentences.append(f"Not selected, so not run: {some([*left.leakage, *left.attacks])}.")
    return sentences


def unobserved(variant: VariantResult) -> str:
    signals = count(len(variant.unobserved), "signal")
    return f"{signals} could not be observed, so a leak there would be missed"


def budget_title(budget: BudgetResult) -> str:
    metric = find(budget.metric)
    return f"{metric.label if metric else budget.metric} budget {budget.limit}"


def metrics_shown(result: Result) -> list[Metric]:
    """The headline metrics that any variant has, in their declared order."""
    present = {name for variant in result.variants.values() for name in variant.metrics}
    counted = {"instructions"} if any(v.on_spike for v in result.variants.values()) else set()
    shown = (metric for metric in METRICS.values() if metric.headline or metric.name in counted)
    return [metric for metric in shown if metric.name in present]


def figure(metric: Metric, metrics: Mapping[str, float]) -> str:
    """One of a variant's metrics. A speedup that is not in cycles says so."""
    counted = metric.name == "speedup" and speedup_in(metrics) == "instructions"
    return metric.format(metrics[metric.name]) + " in instructions" * counted


def headline(result: Result) -> str:
    statuses = Counter(variant.status for variant in result.variants.values())
    total = count(len(result.variants), "variant")
    if not statuses:
        return "No variant was evaluated"
    if result.status == "pass":
        leaks = Counter(
            "waived leak" if test.waived else "expected leak"
            for variant in result.variants.values()
            for test in variant.leakage
            if test.verdict == "leak"
        )
        known = " and ".join(count(number, kind) for kind, number in sorted(leaks.items()))
        held = f"held in {total}{f', with {known}' if known else ''}"
        if left := sum(v.unselected.count for v in result.variants.values() if v.unselected):
            return f"The selected checks {held}; {left:,} did not run"
        return f"Every check {held}"
    if not statuses["error"]:
        return f"{statuses['fail']} of {total} failed"
    failed = f", and {statuses['fail']} failed" if statuses["fail"] else ""
    return f"{statuses['error']} of {total} could not be evaluated in full{failed}"


def tally(result: Result) -> str:
    """How many tests and attacks had each outcome, on a line each."""
    attacks = [attack for variant in result.variants.values() for attack in variant.attacks]
    if not attacks:
        return _tally_of_tests(result)
    found = f"{sum(attack.found for attack in attacks):,} succeeded"
    if failed := sum(not attack.passed for attack in attacks):
        found += f", {failed:,} had an unexpected outcome"
    return f"{_tally_of_tests(result)}\n{count(len(attacks), 'attack')}: {found}"


def _tally_of_tests(result: Result) -> str:
    tests = [test for variant in result.variants.values() for test in variant.leakage]
    if not tests:
        return "Leakage was not assessed"
    seen = Counter((test.verdict, test.passed) for test in tests if not test.waived)
    phrases = (
        (seen["leak", False], "found a leak"),
        (seen["leak", True], "found an expected leak"),
        (sum(test.waived for test in tests), "found only waived leaks"),
        (seen["no-leak", False], "missed an expected leak"),
        (seen["inconclusive", False], "inconclusive"),
        (seen["no-leak", True], "with no leakage detected"),
    )
    counted = ", ".join(f"{number:,} {phrase}" for number, phrase in phrases if number)
    return f"{count(len(tests), 'leakage test')}: {counted}"
