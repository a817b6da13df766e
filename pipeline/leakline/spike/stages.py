"""Runs on Spike that are cached: each checks its outputs and counts its instructions."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from leakline.references import Reference
from leakline.sim.stimulus import Stimulus
from leakline.spike import build
from leakline.spike.buckets import Buckets
from leakline.spike.machine import CALLS, COUNTS, RANK, UNSURE, Counted, Machine, Session
from leakline.stages import check
from leakline.stages.base import Stage, Workspace

__all__ = ["CheckVector", "Count", "Counts", "FindOutputs", "Total"]

_CODE = (
    *(f"spike/{name}.py" for name in ("buckets", "machine", "setup", "stages")),
    *(f"performance/{name}.py" for name in ("classes", "code", "markers")),
    *("stages/check.py", "reference*.py", *check.SIMULATION_CODE),
)


@dataclass(frozen=True)
class Total:
    """Of the window or a region, summed over runs."""

    name: str
    calls: int
    functions: dict[str, int]
    classes: dict[str, int]
    fewest: int
    most: int
    """Instructions in one run."""
    rank: int
    """How many regions were entered before it, in the first run that entered it."""
    unsure: bool


@dataclass(frozen=True)
class Counts:
    runs: int
    longest: int
    """The most instructions of a run, from reset."""
    window: Total
    regions: tuple[Total, ...]
    """All that the firmware names, entered or not."""


@dataclass(frozen=True)
class Count(Stage[Counts]):
    machine: Machine
    stimulus: Stimulus
    start: int
    stop: int
    reference: Reference | None

    output = Counts
    tools = build.TOOLS
    code = _CODE

    def run(self, space: Workspace) -> Counts:
        session, runs = Session(self.machine, space), []
        sums = _Sums(session.buckets)
        for counted in session.count(self.stimulus, range(self.start, self.stop)):
            sums.add(counted)
            runs.append(counted.run)
        if self.reference is not None:
            check.compare_reference(runs, self.reference, self.machine.program, space)
        window, *regions = map(sums.total, range(1 + len(session.buckets.regions)))
        return Counts(len(runs), sums.longest, window, tuple(regions))


class _Sums:
    def __init__(self, buckets: Buckets) -> None:
        self._buckets, self.longest = buckets, 0
        rows = 1 + len(buckets.regions)
        self._totals = np.zeros((rows, COUNTS.start + len(buckets.names)), np.uint64)
        self._fewest, self._most = np.full(rows, 1 << 63, np.uint64), np.zeros(rows, np.uint64)
        self._counted = np.array([name is not None for name in buckets.names])

    def add(self, run: Counted) -> None:
        ranks = np.where(self._totals[:, CALLS], self._totals[:, RANK], run.totals[:, RANK])
        self._totals += run.totals
        self._totals[:, RANK] = ranks
        instructions = run.totals[:, COUNTS][:, self._counted].sum(axis=1)
        self._fewest = np.minimum(self._fewest, instructions)
        self._most = np.maximum(self._most, instructions)
        self.longest = max(self.longest, run.retired)

    def total(self, row: int) -> Total:
        totals, functions, classes = self._totals[row].tolist(), Counter[str](), Counter[str]()
        for name, count in zip(self._buckets.names, totals[COUNTS], strict=True):
            if name and count:
                functions[name[0]] += count
                classes[name[1]] += count
        return Total(
            name=self._buckets.regions[row - 1] if row else "",
            calls=totals[CALLS],
            functions=dict(functions),
            classes=dict(classes),
            fewest=int(self._fewest[row]),
            most=int(self._most[row]),
            rank=totals[RANK],
            unsure=bool(totals[UNSURE]),
        )


@dataclass(frozen=True)
class _Agreed:
    runs: int


@dataclass(frozen=True)
class CheckVector(Stage[_Agreed]):
    machine: Machine
    stimulus: Stimulus
    vector: check.Vector
    index: int

    output = _Agreed
    tools = build.TOOLS
    code = _CODE

    def run(self, space: Workspace) -> _Agreed:
        program = self.machine.program
        masked = any(slot.is_mask or slot.shares > 1 for slot in program.inputs.slots)
        traces = range(check.MASKINGS if masked else 1)
        stimulus = replace(self.stimulus, constant=self.vector.inputs)
        runs = Session(self.machine, space).run(stimulus, traces)
        check.compare_vector(runs, self.vector, self.index, program)
        return _Agreed(len(traces))


@dataclass(frozen=True)
class FindOutputs(Stage[check.Outputs]):
    """As :class:`leakline.stages.check.FindOutputs`."""

    machine: Machine

    output = check.Outputs
    tools = build.TOOLS
    code = _CODE

    def run(self, space: Workspace) -> check.Outputs:
        session = Session(self.machine, space)
        return check.Outputs(tuple(check.overwritten(session.run, self.machine.program)))
