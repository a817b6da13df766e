"""One fixed value of one leakage test."""

from collections.abc import Callable
from dataclasses import dataclass

from leakline.cluster import Cluster
from leakline.leakage import verdict
from leakline.leakage.shards import Acquisition, Shard
from leakline.leakage.verdict import Judged
from leakline.result import LeakageResult
from leakline.stages.base import cache_key
from leakline.stages.check import SIMULATION_CODE

__all__ = ["LEAKAGE_CODE", "Experiment"]

LEAKAGE_CODE = ("leakage/*.py", "result.py", *SIMULATION_CODE)


@dataclass(frozen=True)
class Experiment:
    blank: LeakageResult
    shard: Shard
    traces: int
    values: int = 1
    """How many fixed values the test has."""

    def run(self, cluster: Cluster, progress: Callable[[int, int], None]) -> Judged:
        """``progress`` gets the traces done and the traces planned, unless the cache answers."""
        key = cache_key("Experiment", self, (), LEAKAGE_CODE)
        if (judged := cluster.recall(key, Judged)) is not None:
            return judged

        def report(done: int) -> None:
            progress(done, self.traces if done <= self.traces else 2 * self.traces)

        report(0)
        with Acquisition(cluster, self.shard, verdict.cuts(self.traces), report) as acquisition:
            apart = len(self.shard.view.apart)
            judged = verdict.judge(self.blank, acquisition, self.traces, apart, self.values)
        cluster.remember(key, judged)
        return judged
