"""The small plots of the trends page: one for each variant's metric or leakage test."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from leakline.comparison.model import MetricChange
from leakline.metrics import Metric, find, known
from leakline.report import changes, wording
from leakline.report.wording import Label
from leakline.result import T_LIMIT, LeakageResult
from leakline.spike.results import counts_instructions
from leakline_api.store import trends
from leakline_api.store.models import Run
from leakline_api.store.trends import Figures

__all__ = ["LEAKAGE", "Panel", "Sample", "Section", "Timeline"]

LEAKAGE = "leakage"


@dataclass(frozen=True)
class Sample:
    value: float | None
    text: str
    label: Label | None = None
    threshold: float | None = None
    failed: bool = False


@dataclass(frozen=True)
class Panel:
    variant: str
    test: str | None
    samples: dict[int, Sample]
    """By run. A run that did not measure it has none."""
    latest: Sample | None
    """Of the branch's last commit that is not still under way."""
    summary: str
    direction: str | None = None


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    caption: str
    panels: list[Panel]

    @property
    def labels(self) -> list[Label]:
        """The verdicts that its plots mark."""
        samples = (each for panel in self.panels for each in panel.samples.values())
        return list({each.label: None for each in samples if each.label and each.value is not None})


@dataclass(frozen=True)
class Timeline:
    runs: Sequence[Run]
    overlaid: Sequence[Run]
    figures: Mapping[int, Mapping[str, Figures]]

    @property
    def merged(self) -> list[Run]:
        return sorted([*self.runs, *self.overlaid], key=trends.place)

    @property
    def variants(self) -> list[str]:
        """In the order of the latest manifest, then those that it no longer has."""
        runs = [*reversed(self.runs), *reversed(self.overlaid)]
        return list(dict.fromkeys(name for run in runs for name in self.figures[run.id]))

    @property
    def measures(self) -> dict[str, str]:
        """The title of each thing that any run measured, by name."""
        every = [each for run in self.figures.values() for each in run.values()]
        present = {name for each in every for name in each.metrics}
        tested = {LEAKAGE: "Leakage"} if any(each.leakage for each in every) else {}
        return tested | {each.name: each.label for each in known(present)}

    @property
    def counts_instructions(self) -> bool:
        """Whether a variant has them in place of cycles, as on Spike."""
        every = (each.metrics for run in self.figures.values() for each in run.values())
        return any(map(counts_instructions, every))

    def section(self, measure: str, variants: Sequence[str]) -> Section:
        """``measure`` is a metric's name, or :data:`LEAKAGE`."""
        if (metric := find(measure)) is None:
            panels = [panel for variant in variants for panel in self._tests(variant)]
            panels.sort(key=_urgency)
            caption = "Max |t| on a log scale. Failures come first, and expected leaks last."
            return Section(measure, "Leakage", caption, panels)
        panels = [panel for variant in variants if (panel := self._metric(variant, metric)).samples]
        caption = f"{metric.better.capitalize()} is better. Each plot has its own scale."
        return Section(measure, metric.label, caption, panels)

    def axis(self) -> dict[str, object]:
        """What all plots share. A commit that both branches have takes one place."""
        places: dict[object, int] = {}
        x = {run.id: places.setdefault(run.commit or run.id, len(places)) for run in self.merged}
        runs = {
            run.id: {
                "x": x[run.id],
                "name": (run.commit or "")[:8] or f"run {run.id}",
                "title": run.title or "",
                "branch": run.branch or "",
                "at": run.committed_at.isoformat(),
            }
            for run in self.merged
        }
        return {"runs": runs, "places": len(places), "infinite": T_LIMIT}

    def plot(self, panel: Panel) -> dict[str, object]:
        """For each branch, each run's id with its value, words, mark and threshold if any."""

        def point(run: Run) -> list[object]:
            if (each := panel.samples.get(run.id)) is None:
                return [run.id]
            return [run.id, each.value, each.text, each.label and each.label.mark, each.threshold]

        branches = (self._concerned(runs, panel.samples) for runs in (self.runs, self.overlaid))
        lines = [list(map(point, runs)) for runs in branches]
        return {"kind": "metric" if panel.test is None else "t", "lines": lines}

    def _concerned(self, runs: Sequence[Run], samples: Mapping[int, Sample]) -> list[Run]:
        """Without the runs of a commit's other manifests, which are no gaps."""
        measured = {run.commit for run in runs if run.id in samples} - {None}
        return [run for run in runs if run.id in samples or run.commit not in measured]

    def _each(self, variant: str) -> dict[int, Figures]:
        return {run: found[variant] for run, found in self.figures.items() if variant in found}

    def _own(self, samples: Mapping[int, Sample]) -> list[Sample]:
        return [samples[run.id] for run in self.runs if run.id in samples]

    def _latest(self, samples: Mapping[int, Sample]) -> Sample | None:
        ended = [run for run in self._concerned(self.runs, samples) if not run.active]
        return samples.get(ended[-1].id) if ended else None

    def _metric(self, variant: str, metric: Metric) -> Panel:
        figures = self._each(variant)
        samples = {
            run: Sample(value, wording.figure(metric, each.metrics))
            for run, each in figures.items()
            if (value := each.metrics.get(metric.name)) is not None
        }
        values = [sample.value for sample in self._own(samples) if sample.value is not None]
        summary, direction = _drift(values, metric)
        if metric.name == "speedup" and len({figures[run].speedup_in for run in samples}) > 1:
            summary, direction = "In cycles for some commits, and in instructions for others", None
        return Panel(variant, None, samples, self._latest(samples), summary, direction)

    def _tests(self, variant: str) -> list[Panel]:
        tests: dict[str, dict[int, Sample]] = {}
        for run, each in self._each(variant).items():
            for test in each.leakage:
                tests.setdefault(test["name"], {})[run] = _tested(LeakageResult(**test))
        return [
            Panel(variant, name, samples, self._latest(samples), _record(self._own(samples)))
            for name, samples in tests.items()
        ]


def _tested(test: LeakageResult) -> Sample:
    label = wording.verdict(test)
    text = ", ".join(filter(None, (label.text, wording.measurement(test))))
    value = None if test.max_t is None else abs(test.max_t)
    return Sample(value, text, label, test.threshold, not test.passed)


def _urgency(panel: Panel) -> tuple[bool, bool, bool]:
    samples = panel.samples.values()
    return (
        not (panel.latest and panel.latest.failed),
        not any(each.failed for each in samples),
        all(
            each.label and each.label.mark == wording.label("expected-leak").mark
            for each in samples
        ),
    )


def _record(samples: Sequence[Sample]) -> str:
    if not samples:
        return "Not tested on this branch"
    commits, failed = wording.count(len(samples), "commit"), sum(each.failed for each in samples)
    if failed:
        return f"Failed in {failed} of {commits}"
    verdicts = Counter(each.label.text for each in samples if each.label)
    words = ", ".join(f"{text} in {count}" for text, count in verdicts.items())
    return f"{words.capitalize()} of {commits}"


def _drift(values: Sequence[float], metric: Metric) -> tuple[str, str | None]:
    if not values:
        return "Not measured on this branch", None
    commits = wording.count(len(values), "commit")
    change = MetricChange(base=values[0], value=values[-1])
    if not change.delta:
        steady = min(values) == max(values)
        return f"{'Unchanged' if steady else 'Changed and changed back'} over {commits}", None
    return f"{changes.change(metric.name, change)}, over {commits}", change.direction(metric.name)
