"""One leakage test of a manifest, from its keys to its result."""

from collections.abc import Callable
from dataclasses import dataclass

from leakline.cluster import Cluster
from leakline.leakage import verdict
from leakline.leakage.shards import Acquisition, Shard
from leakline.manifest.schema import LeakageTest
from leakline.result import LeakageResult
from leakline.stages.base import cache_key
from leakline.stages.check import SIMULATION_CODE

__all__ = ["Experiment", "inconclusive", "obstacle"]

_CODE = ("leakage/*.py", "result.py", *SIMULATION_CODE)
_MOST_TRACES = 1 << 30


def inconclusive(name: str, test: LeakageTest, reason: str | None) -> LeakageResult:
    """The result of a test that has not run."""
    return LeakageResult(
        name=name,
        verdict="inconclusive",
        reason=reason,
        expect=test.expect,
        model=test.model,
        granularity=test.granularity,
        randomness=test.randomness,
        order=test.order,
    )


def obstacle(test: LeakageTest) -> str | None:
    """Why the test cannot run as it is written. It is never run as something simpler."""
    several = isinstance(test.fixed, list) or any(isinstance(v, list) for v in test.fixed.values())
    wanted = {
        f"order {test.order}": test.order > 1,
        "pairs of cycles": test.points > 1,
        f"the {test.model} model": test.model != "toggles",
        "the netlist engine": test.engine == "netlist",
        "scope": bool(test.scope),
        "exclude": bool(test.exclude),
        "back_to_back": test.back_to_back,
        "noise": test.noise > 0,
        "Hamming weight": test.power != "hamming-distance",
        "hold": bool(test.hold),
        "a list of fixed values": several,
    }
    if missing := [feature for feature, needed in wanted.items() if needed]:
        return f"this version of leakline does not support {' or '.join(missing)}."
    if not verdict.FEWEST_TRACES <= test.traces <= _MOST_TRACES:
        bounds = f"{verdict.FEWEST_TRACES:,} to {_MOST_TRACES:,}"
        return f"a test needs {bounds} traces, and this one has {test.traces:,}."
    return None


@dataclass(frozen=True)
class Experiment:
    blank: LeakageResult
    shard: Shard
    traces: int

    def run(self, cluster: Cluster, progress: Callable[[int, int], None]) -> LeakageResult:
        """``progress`` gets the traces done and the traces planned, unless the cache answers."""
        key = cache_key("Experiment", self, (), _CODE)
        if (result := cluster.recall(key, LeakageResult)) is not None:
            return result
        counts = verdict.checkpoints(self.traces)
        cuts = [*counts, *(2 * count for count in counts)]

        def report(done: int) -> None:
            progress(done, self.traces if done <= self.traces else 2 * self.traces)

        report(0)
        with Acquisition(cluster, self.shard, cuts, report) as acquisition:
            result = verdict.judge(self.blank, acquisition, self.traces)
        cluster.remember(key, result)
        return result
