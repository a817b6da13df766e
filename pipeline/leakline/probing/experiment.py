"""One fixed value of one probing test: checkpoints, the threshold, and confirmation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leakline._native import ProbeLayout, ProbePass
from leakline.cluster import Cluster
from leakline.leakage import verdict
from leakline.leakage.experiment import LEAKAGE_CODE
from leakline.leakage.statistics import CLASSIC, FEWEST_IN_CYCLE, Table, largest, threshold
from leakline.leakage.verdict import Judged, NothingToTestError
from leakline.netlist import gates
from leakline.probing.chart import Chart
from leakline.probing.findings import Hit, hits
from leakline.probing.passes import Family, Passes, too_large
from leakline.probing.shards import Locate, Subject, counting
from leakline.probing.statistics import LABEL, Reading, detectable_effect
from leakline.result import Checkpoint, LeakageResult
from leakline.stages.base import cache_key

__all__ = ["Probed", "Probing"]

_CODE = ("probing/*.py", "netlist/gates.py", *LEAKAGE_CODE)
_ORDERS: dict[Family, tuple[int, int]] = {
    "single": (1, 1),
    "pairs": (2, 1),
    "across-cycles": (2, 2),
}
"""With the points."""


@dataclass(frozen=True)
class Probed(Judged):
    hits: tuple[Hit, ...] = ()


@dataclass(frozen=True)
class Probing:
    blank: LeakageResult
    """Its order and points say which probes are tested together."""
    subject: Subject
    traces: int
    values: int = 1
    """How many fixed values the test has."""

    def run(self, cluster: Cluster, progress: Callable[[int, int], None]) -> Probed:
        """``progress`` gets the traces done and the traces planned, unless the cache answers."""
        key = cache_key("Probing", self, (), _CODE)
        if (probed := cluster.recall(key, Probed)) is None:
            progress(0, self.traces)
            cluster.remember(key, probed := _Course(self, cluster, progress).run())
        return probed


class _SurveyError(Exception):
    """The traces showed what the survey had not, and the layout has been corrected."""


class _Course:
    """Each pass runs to the last checkpoint before the next begins. A confirmed leak ends all."""

    def __init__(
        self, test: Probing, cluster: Cluster, progress: Callable[[int, int], None]
    ) -> None:
        self._test, self._cluster, self._progress = test, cluster, progress
        self._layout = ProbeLayout(cluster.run(Locate(test.subject)))
        self._passes = Passes(self._layout, test.traces, test.blank.order, test.blank.points)
        netlist = gates.read(cluster.store, test.subject.simulator.gates)
        self._chart = Chart(netlist, self._layout.nets())
        self._checkpoints = verdict.checkpoints(test.traces)
        self._history: dict[int, Checkpoint] = {}
        self._waived = np.zeros(len(test.subject.view.apart))
        self._freedom, self._passes_done = 0, 0

    def run(self) -> Probed:
        """Only the first pass can find the survey wrong. No checkpoint is judged twice."""
        todo = self._checkpoints
        while True:
            self._pass_count, self._table_count, self._probes = self._passes.totals(
                self._cluster.scope.check
            )
            try:
                for family, tables in self._passes:
                    if leak := self._run_pass(family, tables, todo):
                        return leak
                    todo, self._passes_done = self._checkpoints, self._passes_done + 1
            except _SurveyError:
                todo = [count for count in self._checkpoints if count not in self._history]
            else:
                return self._conclude()

    def _run_pass(self, family: Family, tables: ProbePass, todo: list[int]) -> Probed | None:
        labels = np.frombuffer(tables.labels(), LABEL)
        plain, subject = labels["waiver"] < 0, self._test.subject
        with counting(self._cluster, subject, tables, [0, *todo], self._report) as growing:
            for traces, counts in zip(todo, growing, strict=True):
                try:
                    if self._layout.correct(counts):
                        raise _SurveyError
                except MemoryError as error:
                    raise too_large(error) from None
                self._last = seen = Reading.of(tables, counts)
                self._note(traces, max(largest(seen.z[plain]), largest(seen.timing)))
                crossing = np.flatnonzero(plain & (seen.z > self._limit))
                timing, confirmed = self._confirm(tables, crossing, traces)
                if (leaks := timing or len(confirmed)) or traces == self._test.traces:
                    self._chart.add(*_ORDERS[family], labels[plain], seen.z[plain], seen.extent[2])
                    np.maximum.at(self._waived, labels["waiver"][~plain], seen.z[~plain])
                    self._freedom = max(self._freedom, int(seen.freedom.max(initial=0)))
                if leaks:
                    return self._leak(family, traces, timing, labels[confirmed], seen.z[confirmed])
        return None

    def _report(self, done: int) -> None:
        traces = self._test.traces
        self._progress((self._passes_done * traces + done) // self._pass_count, traces)

    @property
    def _comparisons(self) -> int:
        shortest, longest, _ = self._last.extent
        each = self._table_count + len(self._last.timing) * (shortest != longest)
        return each * len(self._checkpoints) * self._test.values

    @property
    def _limit(self) -> float:
        return threshold(self._comparisons)

    def _note(self, traces: int, strongest: float) -> None:
        if traces in self._history:
            strongest = max(strongest, self._history[traces].max_t)
        self._history[traces] = Checkpoint(traces=traces, max_t=strongest, threshold=self._limit)

    def _confirm(
        self, tables: ProbePass, crossing: NDArray[np.intp], traces: int
    ) -> tuple[float, NDArray[np.intp]]:
        """The |t| of the lengths and the tables that cross again, on as many fresh traces."""
        timing = np.where(np.abs(self._last.timing) > self._limit, self._last.timing, 0)
        if not (len(crossing) or timing.any()):
            return 0, crossing
        again, cuts = tables.only(crossing.tolist()), [traces, 2 * traces]
        with counting(self._cluster, self._test.subject, again, cuts, lambda _: None) as growing:
            fresh = Reading.of(again, next(growing))
        repeated = timing[fresh.timing * np.sign(timing) > CLASSIC]
        return largest(repeated), crossing[fresh.z > CLASSIC]

    def _leak(
        self, family: Family, traces: int, timing: float, labels: NDArray[Any], z: Table
    ) -> Probed:
        order, points = _ORDERS[family]
        found = {
            "verdict": "leak",
            "order": order,
            "points": points,
            "timing_leak": bool(timing),
            "max_t": timing or self._history[traces].max_t,
            "peaks": self._chart.peaks(labels, z),
        }
        notes = []
        if self._passes_done + 1 < self._pass_count:
            notes.append("The test ended at this leak, before it had come to every probe.")
        result = self._result(traces, found, notes)
        return Probed(result, waived=tuple(self._waived), hits=hits(self._layout, labels, z))

    def _conclude(self) -> Probed:
        traces, found = self._test.traces, dict[str, object]()
        if self._history[traces].max_t > self._limit:
            reason = "a probe crossed the threshold, and did not again on fresh traces."
            found = {"verdict": "inconclusive", "reason": f"{reason} Run more traces."}
        elif not self._last.extent[2]:
            raise NothingToTestError(
                f"no cycle is reached by {FEWEST_IN_CYCLE} traces of each group."
            )
        elif not self._freedom:
            raise NothingToTestError("no probe sees two values often enough to compare them.")
        else:
            effect = detectable_effect(self._limit, self._freedom, traces)
            found = {"verdict": "no-leak", "detectable_effect": effect}
        return Probed(self._result(traces, found, []), waived=tuple(self._waived))

    def _result(self, traces: int, found: dict[str, object], notes: list[str]) -> LeakageResult:
        blank, (trace, heat_map) = self._test.blank, self._chart.figures()
        common = {
            "traces": traces,
            "max_t": self._history[traces].max_t,
            "threshold": self._limit,
            "comparisons": self._comparisons,
            "probes": self._probes,
            "checkpoints": [step for count, step in self._history.items() if count <= traces],
            "t_trace": trace,
            "heat_map": heat_map,
            "notes": [*blank.notes, *verdict.length_notes(*self._last.extent), *notes],
        }
        return blank.model_copy(update=common | found)
