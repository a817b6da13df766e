"""Whether a design computes the right answer, and in how many cycles."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from leakline.errors import CheckError, Key
from leakline.references import Reference
from leakline.sim.program import Program
from leakline.sim.session import Run, Simulator
from leakline.sim.stimulus import Stimulus
from leakline.sim.values import Data, show
from leakline.stages.base import Stage, Workspace

__all__ = ["SIMULATION_CODE", "Check", "Checked", "FindOutputs", "Vector", "wrong_output"]

SIMULATION_CODE = ("sim/*.py", "netlist/session.py", "_native*.so")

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
    runs: int
    """How many are made on ``stimulus``."""

    output = Checked
    code = ("stages/check.py", "reference*.py", *SIMULATION_CODE)

    def run(self, space: Workspace) -> Checked:
        *known, drawn = self.trials()
        with self.simulator.start(space.store) as session:
            for index, vector in enumerate(self.vectors):
                for run in session.run(*known[index]):
                    self._compare(run, dict(vector.outputs), "this vector", ("vectors", index))
            runs = list(session.run(*drawn))
        agreed = _MASKINGS * len(self.vectors)
        if self.reference is not None:
            inputs = [_unmasked(run, self.simulator.program) for run in runs]
            answers = self.reference.compute(inputs, space)
            for run, expected in zip(runs, answers, strict=True):
                self._compare(run, expected, "the reference", ("reference",))
            agreed += len(runs)
        unread = sorted(runs[0].unread.intersection(*(run.unread for run in runs)))
        return Checked(tuple(run.cycles for run in runs), agreed, tuple(unread))

    def trials(self) -> Iterator[tuple[Stimulus, range]]:
        """The runs of each vector, and then those on ``stimulus``."""
        for vector in self.vectors:
            yield replace(self.stimulus, fixed=(), constant=vector.inputs), range(_MASKINGS)
        yield self.stimulus, range(self.runs)

    def _compare(
        self, run: Run, expected: Mapping[str, Data], by: str, at: tuple[Key, ...]
    ) -> None:
        if wrong := wrong_output(run, expected, self.simulator.program):
            name, table = wrong
            raise CheckError(f'gives a wrong "{name}" by {by}:{table}', at)


def wrong_output(
    run: Run,
    expected: Mapping[str, Data],
    program: Program,
    labels: tuple[str, str] = ("expected", "got"),
) -> tuple[str, str] | None:
    """The first output that differs, and lines with both its values and the inputs."""
    for name, value in expected.items():
        if run.outputs[name] != value:
            rows = [*zip(labels, (value, run.outputs[name]), strict=True)]
            rows += [(f"for {key}", data) for key, data in _unmasked(run, program).items()]
            width = max(len(label) for label, _ in rows)
            return name, "".join(f"\n  {label:{width}}  {show(data):.200}" for label, data in rows)
    return None


def _unmasked(run: Run, program: Program) -> dict[str, Data]:
    return {slot.name: run.inputs[slot.name] for slot in program.inputs.slots if not slot.is_mask}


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
