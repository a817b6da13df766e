"""From an attack's traces to its result."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any, Generic, TypeVar

import numpy as np

from leakline.attacks import statistics
from leakline.attacks.shards import ClassShard, Correlated, GroupShard, Shard, accumulate
from leakline.attacks.statistics import Measured, Reals
from leakline.attacks.sums import Histograms, Integers, Products
from leakline.cluster import Cluster
from leakline.errors import InputError
from leakline.result import AttackResult, KeyRank
from leakline.stages.base import cache_key
from leakline.stages.check import SIMULATION_CODE

__all__ = ["Analysis", "Chi2", "Cpa", "Snr", "checkpoints"]

_CODE = ("attacks/*.py", "reference*.py", "result.py", *SIMULATION_CODE)
_MOST_POINTS = 2000
_FIRST_LOOK = 128

_Sums = TypeVar("_Sums", Products, Histograms)
_Progress = Callable[[int, int], None]


def checkpoints(traces: int) -> list[int]:
    """10, 15, 20, 30, 50, 70, 100 and so on, up to ``traces``."""
    counts = (step * 10**power for power in range(7) for step in (10, 15, 20, 30, 50, 70))
    return [*(count for count in counts if count < traces), traces]


@dataclass(frozen=True)
class Analysis(ABC, Generic[_Sums]):
    blank: AttackResult
    """With the name, the kind, the target and the number of traces."""
    shard: Shard[_Sums]

    def run(self, cluster: Cluster, progress: _Progress) -> AttackResult:
        """``progress`` gets the traces done and the traces planned, unless the cache answers."""
        key = cache_key(type(self).__name__, self, (), _CODE)
        if (result := cluster.recall(key, AttackResult)) is None:
            progress(0, self.blank.traces)
            result = self._judge(cluster, progress)
            if not result.found and not self._varies(cluster):
                raise self._futile("nothing that it observes differs between traces.")
            cluster.remember(key, result)
        return result

    @abstractmethod
    def _judge(self, cluster: Cluster, progress: _Progress) -> AttackResult: ...

    def _varies(self, cluster: Cluster) -> bool:
        """Without the noise, which would make even an idle design seem to."""
        traces = self.shard.traces
        shard = GroupShard(traces=replace(traces, view=replace(traces.view, noise=0)))
        for count in (min(_FIRST_LOOK, self.blank.traces), self.blank.traces):
            [sums] = accumulate(cluster, shard, (0, count), lambda done: None)
            tables = map(sums.table, range(max(sums.lengths)))
            if any(np.count_nonzero(table[1:].sum(1)) > 1 for table in tables):
                return True
        return False

    def _futile(self, why: str, *key: str) -> InputError:
        at = (*self.shard.traces.at, *key)
        return InputError(f"has an attack that could not find anything: {why}", at)

    def _reach(self, sums: _Sums) -> Integers:
        if not len(reach := statistics.reach(sums)):
            raise self._futile("every trace ends before its cycles.", "cycles")
        return reach

    def _result(self, curve: Reals, place: int, notes: list[str], **rest: Any) -> AttackResult:
        """``curve`` is by cycle that was kept, and ``place`` is that of the peak in it."""
        cycles = np.array(self.shard.traces.cycles(len(curve)))
        step = -(-(int(cycles[-1]) + 1) // _MOST_POINTS)
        points = np.zeros(cycles[-1] // step + 1)
        np.maximum.at(points, cycles // step, curve)
        update = {
            "by_cycle": [float(f"{point:.6g}") for point in points],
            "cycles_per_point": step,
            "peak": float(curve[place]),
            "peak_cycle": int(cycles[place]),
            "notes": [*self.blank.notes, *notes],
        }
        return self.blank.model_copy(update=update | rest)

    def _lengths(self, sums: _Sums, treatment: str) -> list[str]:
        if len(sums.lengths) == 1:
            return []
        shortest, longest = min(sums.lengths), max(sums.lengths)
        return [f"Traces have {shortest:,} to {longest:,} observed cycles. {treatment}"]


@dataclass(frozen=True)
class Cpa(Analysis[Products]):
    """A guess scores its largest |correlation| in any cycle."""

    shard: Correlated
    right: tuple[int, ...]
    """The key's parts. They rank the guesses and draw the curve, and no shard is given them."""

    def _judge(self, cluster: Cluster, progress: _Progress) -> AttackResult:
        target, traces = self.shard.target, self.blank.traces
        counts, (parts, guesses) = checkpoints(traces), target.shape
        ranks: list[list[int]] = [[] for _ in counts]
        known: tuple[int, ...] = ()
        curves, scores = [], []
        for stage in range(target.stages):
            right = self.right[stage * parts :][:parts]

            def report(done: int, before: int = stage * traces) -> None:
                progress(before + done, target.stages * traces)

            shard = replace(self.shard, known=known)
            for ranked, sums in zip(
                ranks, accumulate(cluster, shard, (0, *counts), report), strict=True
            ):
                rho = np.abs(statistics.correlations(sums)).reshape(parts, guesses, -1)
                # Chance correlations shrink with √n, so a cycle that few traces reach counts less.
                weights = np.sqrt(statistics.reach(sums) / sums.lengths.total())
                best = (rho * weights).max(2, initial=0)
                ranked += statistics.ranks(best, right)
            self._require_a_chance(sums, parts * stage)
            known += tuple(best.argmax(1).tolist())
            curves.append(rho[np.arange(parts), right].max(0))
            scores += best[np.arange(parts), right].tolist()

        curve = np.max(curves, axis=0)
        limit = _correlation_limit(traces, len(self.right) * len(curve))
        failed = [index for index, ranked in enumerate(ranks) if max(ranked) > 1]
        out = sum(
            rank == 1 and score > limit for rank, score in zip(ranks[-1], scores, strict=True)
        )
        notes = self._lengths(sums, "Each is used for the cycles it has, where 100 traces do.")
        found = max(ranks[-1]) == 1
        if found and out < len(scores) and guesses ** len(scores) < 1 / statistics.ALPHA:
            found = False
            notes.append("The key ranks first, but is short enough to have done so by luck.")
        if out and not found:
            notes.append(f"{out} of the key's {len(scores)} parts rank first, and not by chance.")
        if target.stages > 1 and max(ranks[-1][:-parts]) > 1:
            notes.append("Rounds after one whose key was not found build on a wrong guess.")
        return self._result(
            curve,
            int(curve.argmax()),
            notes,
            found=found,
            suspect=bool(out) and not found,
            threshold=limit,
            key=target.key(known),
            key_ranks=[KeyRank(traces=n, ranks=r) for n, r in zip(counts, ranks, strict=True)],
            recovered_after=counts[max(failed, default=-1) + 1] if found else None,
        )

    def _require_a_chance(self, sums: Products, first: int) -> None:
        self._reach(sums)
        h, squares = np.sum(list(sums.h.values()), axis=0)
        varies = (self.blank.traces * squares != h * h).reshape(self.shard.target.shape).any(1)
        if not varies.all():
            part = first + int(varies.argmin())
            raise self._futile(f"its hypotheses for part {part} are the same in every trace.")


def _correlation_limit(traces: int, comparisons: int) -> float:
    """What chance exceeds in any of them with probability α, by Fisher's transformation."""
    z = -NormalDist().inv_cdf(statistics.ALPHA / (2 * comparisons))
    return math.tanh(z / math.sqrt(traces - 3))


@dataclass(frozen=True)
class _Detection(Analysis[_Sums]):
    """A crossing must recur on as many fresh traces. One that does not takes their value."""

    def _judge(self, cluster: Cluster, progress: _Progress) -> AttackResult:
        sums = self._acquire(cluster, 0, progress)
        self._reach(sums)
        first = self._measure(sums)
        values, tested = first.values, np.isfinite(first.limits)
        if not tested.any():
            raise self._futile("every trace is in one class, or no cycle has two traces a class.")
        notes = self._notes(sums, int(np.count_nonzero(~tested.any(0))))
        if (crossed := values > first.limits).any():
            fresh = self._measure(self._acquire(cluster, self.blank.traces, progress)).values
            again = np.zeros_like(values)
            both = tuple(map(slice, np.minimum(values.shape, fresh.shape)))
            again[both] = fresh[both]
            values = np.where(crossed & (again <= first.limits), again, values)
        excess = np.where(tested, values / first.limits, -1)
        part, peak = np.unravel_index(excess.argmax(), values.shape)
        found = bool(values[part, peak] > first.limits[part, peak])
        if suspect := bool(crossed.any()) and not found:
            notes.append("A crossing did not recur on fresh traces. Run more traces.")
        return self._result(
            values.max(0),
            int(peak),
            notes,
            found=found,
            suspect=suspect,
            threshold=float(first.limits[part, peak]),
            peak=float(values[part, peak]),
        )

    def _acquire(self, cluster: Cluster, start: int, progress: _Progress) -> _Sums:
        stop = start + self.blank.traces
        [sums] = accumulate(cluster, self.shard, (start, stop), lambda done: progress(done, stop))
        return sums

    @abstractmethod
    def _measure(self, sums: _Sums) -> Measured: ...

    @abstractmethod
    def _notes(self, sums: _Sums, untested: int) -> list[str]: ...


@dataclass(frozen=True)
class Snr(_Detection[Products]):
    shard: ClassShard

    def _measure(self, sums: Products) -> Measured:
        return statistics.snr(sums)

    def _notes(self, sums: Products, untested: int) -> list[str]:
        left = f" Too few reach the last {untested:,}, which were not tested." if untested else ""
        return self._lengths(sums, f"Each is used for the cycles it has.{left}")


@dataclass(frozen=True)
class Chi2(_Detection[Histograms]):
    shard: GroupShard

    def _measure(self, sums: Histograms) -> Measured:
        return statistics.chi2(sums)

    def _notes(self, sums: Histograms, untested: int) -> list[str]:
        return self._lengths(sums, "Having ended counts as a sample's value, so timing is tested.")
