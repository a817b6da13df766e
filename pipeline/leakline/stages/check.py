"""Whether a design computes the right answer, and in how many cycles."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from leakline.errors import CheckError, Key
from leakline.references import Reference
from leakline.sim.session import Run, Simulator
from leakline.sim.stimulus import Stimulus
from leakline.sim.values import Data, show
from leakline.stages.base import Stage, Workspace

__all__ = ["SIMULATION_CODE", "Check", "Checked", "FindOutputs", "Vector"]

SIMULATION_CODE = ("sim/*.py", "_native*.so")

_RANDOM_RUNS = 200
_MASKINGS = 4
"""Runs of each vector, each with other masks."""


@dataclass(frozen=True)
class Vector:
    inputs: tuple[tuple[str, bytes], ...]
    outputs: tuple[tuple[str, Data], ...]


@dataclass(frozen=True)
class Checked:
    cycles: tuple[int, ...]
    """Of each run on ``stimulus``."""
    agreed: int
    """Runs whose outputs were compared with a vector or the reference."""
    unread: tuple[str, ...]
    """Inputs that firmware read whole in no run."""


@dataclass(frozen=True)
class Check(Stage[Checked]):
    simulator: Simulator
    stimulus: Stimulus
    vectors: tuple[Vector, ...]
    reference: Reference | None

    output = Checked
    code = ("stages/check.py", "reference*.py", *SIMULATION_CODE)

    def run(self, space: Workspace) -> Checked:
        with self.simulator.start(space.store) as session:
            for index, vector in enumerate(self.vectors):
                stimulus = replace(self.stimulus, fixed=(), constant=vector.inputs)
                for run in session.run(stimulus, range(_MASKINGS)):
                    self._compare(run, dict(vector.outputs), "this vector", ("vectors", index))
            runs = list(session.run(self.stimulus, range(_RANDOM_RUNS)))
        agreed = _MASKINGS * len(self.vectors)
        if self.reference is not None:
            answers = self.reference.compute([self._unmasked(run) for run in runs], space)
            for run, expected in zip(runs, answers, strict=True):
                self._compare(run, expected, "the reference", ("reference",))
            agreed += len(runs)
        unread = sorted(runs[0].unread.intersection(*(run.unread for run in runs)))
        return Checked(tuple(run.cycles for run in runs), agreed, tuple(unread))

    def _unmasked(self, run: Run) -> dict[str, Data]:
        slots = self.simulator.program.inputs.slots
        return {slot.name: run.inputs[slot.name] for slot in slots if not slot.is_mask}

    def _compare(
        self, run: Run, expected: Mapping[str, Data], by: str, at: tuple[Key, ...]
    ) -> None:
        for name, value in expected.items():
            if run.outputs[name] != value:
                rows = [("expected", value), ("got", run.outputs[name])]
                rows += [(f"for {key}", data) for key, data in self._unmasked(run).items()]
                width = max(len(label) for label, _ in rows)
                table = "".join(f"\n  {label:{width}}  {show(data):.200}" for label, data in rows)
                raise CheckError(f'gives a wrong "{name}" by {by}:{table}', at)


@dataclass(frozen=True)
class _Outputs:
    names: tuple[str, ...]


@dataclass(frozen=True)
class FindOutputs(Stage[_Outputs]):
    """The values that firmware overwrites without heeding what they held.

    The simulator's program must both write and read every value.
    """

    simulator: Simulator

    output = _Outputs
    code = ("stages/check.py", *SIMULATION_CODE)

    def run(self, space: Workspace) -> _Outputs:
        return _Outputs(tuple(self._overwritten(space)))

    def _overwritten(self, space: Workspace) -> Iterator[str]:
        traces = range(8)
        with self.simulator.start(space.store) as session:
            usual = list(session.run(Stimulus(0), traces))
            for slot in self.simulator.program.inputs.slots:
                if any(run.outputs[slot.name] != run.inputs[slot.name] for run in usual):
                    zeroed = Stimulus(0, constant=((slot.name, bytes(slot.share_bytes)),))
                    again = list(session.run(zeroed, traces))
                    if [run.outputs for run in again] == [run.outputs for run in usual]:
                        yield slot.name
