"""Two variants side by side: their metrics, verdicts and checks."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from leakline import parts
from leakline.comparison import MetricChange, modules, outline
from leakline.metrics import Metric, known
from leakline.report import changes, plots, wording
from leakline.report.plots import Plot
from leakline.report.tables import Table
from leakline.result import LeakageResult, VariantResult
from leakline.spike.results import speedup_in

__all__ = ["Pair", "TestPair"]

_FEW = 4


@dataclass(frozen=True)
class TestPair:
    name: str
    sides: tuple[LeakageResult | None, LeakageResult | None]

    @property
    def notable(self) -> bool:
        """Whether its verdict differs, or it fails."""
        a, b = self.sides
        return not (a and b and b.passed and wording.verdict(a) == wording.verdict(b))

    @property
    def traces(self) -> list[Plot | None]:
        """On one scale, so that heights can be compared."""
        found = [test and plots.t_trace(test) for test in self.sides]
        scales: list[dict[str, Any]] = [plot.data for plot in found if plot]
        if not scales:
            return [None, None]
        widest = max(scales, key=lambda data: data["reach"])
        shared = {key: widest[key] for key in ("reach", "compressed")}
        return [replace(plot, data=plot.data | shared) if plot else None for plot in found]


@dataclass(frozen=True)
class Pair:
    names: tuple[str, str]
    a: VariantResult | None
    b: VariantResult | None

    @cached_property
    def metrics(self) -> list[tuple[Metric, MetricChange]]:
        def change(name: str) -> MetricChange:
            a, b = (parts.value(side, name) if side else None for side in (self.a, self.b))
            return MetricChange(base=a, value=b)

        names = (name for side in (self.a, self.b) if side for name in side.metrics)
        return [(self._labelled(metric), change(metric.name)) for metric in known(names)]

    def _labelled(self, metric: Metric) -> Metric:
        """A speedup that is not in cycles on both sides says what it is in."""
        units = [speedup_in(side.metrics) for side in (self.a, self.b) if side]
        if metric.name != "speedup" or "instructions" not in units:
            return metric
        named = ", then in ".join(dict.fromkeys(unit for unit in units if unit))
        return replace(metric, label=f"{metric.label} in {named}")

    @cached_property
    def moves(self) -> tuple[list[tuple[Metric, MetricChange]], int]:
        """The leading metrics that differ, or else a few others, and how many more do."""
        moved = [(metric, change) for metric, change in self.metrics if change.base != change.value]
        shown = [each for each in moved if changes.is_leading(each[0].name)] or moved[:_FEW]
        return shown, len(moved) - len(shown)

    @cached_property
    def modules(self) -> Table | None:
        return changes.modules(modules.moved(self.a, self.b))

    @cached_property
    def tests(self) -> list[TestPair]:
        a, b = ({t.name: t for t in side.leakage} if side else {} for side in (self.a, self.b))
        return [TestPair(name, (a.get(name), b.get(name))) for name in b | a]

    @property
    def defined(self) -> bool:
        """Whether both results hold their manifest. Without it, less can be compared."""
        return all(side and side.definition is not None for side in (self.a, self.b))

    @cached_property
    def differences(self) -> list[tuple[str, str | None, str | None]]:
        """Each key of the manifest that differs, with its two values."""
        if self.a is None or self.b is None:
            return []
        a, b = (
            side.definition if self.defined else outline.of_result(side)
            for side in (self.a, self.b)
        )
        return list(_differences(a, b, ()))

    @property
    def changed(self) -> bool:
        return self.alarming or bool(self.moves[0] or self.modules)

    @property
    def alarming(self) -> bool:
        """Whether more than its figures calls for a look."""
        if self.a is None or self.b is None:
            return True
        failing = {self.a.status, self.b.status} != {"pass"}
        return failing or bool(self.differences) or any(test.notable for test in self.tests)


def _differences(
    a: object, b: object, path: tuple[str, ...]
) -> Iterator[tuple[str, str | None, str | None]]:
    if isinstance(a, dict) and isinstance(b, dict):
        for key in a | b:
            yield from _differences(a.get(key), b.get(key), (*path, key))
    elif a != b:
        yield ".".join(path), _spell(a), _spell(b)


def _spell(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False)
