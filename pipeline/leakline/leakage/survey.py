"""A first look at a test's traces, before many are made."""

from dataclasses import dataclass, replace

import numpy as np

from leakline.errors import suggest
from leakline.leakage.shards import Shard
from leakline.leakage.verdict import FEWEST_TRACES
from leakline.sim.session import Simulator
from leakline.sim.stimulus import Stimulus
from leakline.sim.view import LAST_CYCLE, View
from leakline.stages.base import Stage, Workspace
from leakline.stages.check import SIMULATION_CODE

__all__ = ["Depend", "Respond", "Survey", "Surveyed"]

_TRACES_UNDER_NOISE = 256
_PAIRS = 4


@dataclass(frozen=True)
class Surveyed:
    unmatched: dict[str, str]
    """Patterns that cover no signal, each with a hint."""
    excluded: list[tuple[int, int]]
    signals: list[tuple[list[str], int] | None]
    """For each observer of one signal, its names and its width."""
    only_noise: bool
    crossing: list[list[dict[str, bool]]]
    """For each pattern that is apart, the signals with names both inside it (True) and outside."""


@dataclass(frozen=True)
class Survey(Stage[Surveyed]):
    """It also fails at once if the test's sums would not fit in memory."""

    shard: Shard

    output = Surveyed
    code = ("leakage/survey.py", "leakage/shards.py", "leakage/verdict.py", *SIMULATION_CODE)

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
                crossing=[list(map(dict, signals)) for signals in recorder.crossing()],
            )


@dataclass(frozen=True)
class _Response:
    varies: bool


@dataclass(frozen=True)
class Respond(Stage[_Response]):
    """Whether anything in a design but these, its input ports, differs between traces."""

    simulator: Simulator
    stimulus: Stimulus
    inputs: tuple[str, ...]

    output = _Response
    code = Survey.code

    def run(self, space: Workspace) -> _Response:
        view = View(apart=tuple((port, ((0, LAST_CYCLE),)) for port in self.inputs))
        with self.simulator.start(space.store, view) as session:
            traces = session.record(self.stimulus, range(FEWEST_TRACES))
            first = next(traces).samples[:, 0]
            return _Response(any(not np.array_equal(t.samples[:, 0], first) for t in traces))


@dataclass(frozen=True)
class Depend(Stage[_Response]):
    """Whether the window's toggles change with one input, while all else stays the same."""

    simulator: Simulator
    stimulus: Stimulus
    name: str

    output = _Response
    code = Survey.code

    def run(self, space: Workspace) -> _Response:
        values = dict(self.stimulus.constant + self.stimulus.fixed)
        slot = self.simulator.program.inputs.by_name[self.name]
        own = values.get(self.name, bytes(slot.share_bytes))
        other = bytes(len(own)) if any(own) else b"\1".ljust(len(own), b"\0")

        def samples(value: bytes) -> list[list[int]]:
            constant = tuple((values | {self.name: value}).items())
            stimulus = Stimulus(self.stimulus.seed, constant=constant)
            return [t.samples[:, 0].tolist() for t in session.record(stimulus, range(_PAIRS))]

        with self.simulator.start(space.store) as session:
            return _Response(samples(own) != samples(other))
