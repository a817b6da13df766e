"""A first look at a test's traces, before many are made."""

from dataclasses import dataclass, replace

from leakline.errors import suggest
from leakline.leakage.shards import Shard
from leakline.stages.base import Stage, Workspace
from leakline.stages.check import SIMULATION_CODE

__all__ = ["Survey", "Surveyed"]

_TRACES_UNDER_NOISE = 256


@dataclass(frozen=True)
class Surveyed:
    unmatched: dict[str, str]
    """Patterns that cover no signal, each with a hint."""
    excluded: list[tuple[int, int]]
    signals: list[tuple[list[str], int] | None]
    """For each observer of one signal, its names and its width."""
    only_noise: bool


@dataclass(frozen=True)
class Survey(Stage[Surveyed]):
    """It also fails at once if the test's sums would not fit in memory."""

    shard: Shard

    output = Surveyed
    code = ("leakage/survey.py", "leakage/shards.py", *SIMULATION_CODE)

    def run(self, space: Workspace) -> Surveyed:
        shard = self.shard
        with shard.simulator.start(space.store, replace(shard.view, noise=0)) as session:
            recorder, sums = session.recorder, shard.new_sums(len(session.observers))
            session.accumulate(shard.stimulus, range(1), sums)
            excluded = recorder.excluded
            if shard.view.noise:  # Noise would make even a design that is idle seem to vary.
                session.accumulate(shard.stimulus, range(1, _TRACES_UNDER_NOISE), sums)
            inner = {path.partition(".")[2] or path for path in recorder.paths()}
            return Surveyed(
                unmatched={pattern: suggest(pattern, inner) for pattern in recorder.unmatched},
                excluded=excluded,
                signals=recorder.sole_signals(),
                only_noise=bool(shard.view.noise) and not sums.varies(),
            )
