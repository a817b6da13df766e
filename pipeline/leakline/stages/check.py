"""Whether a design computes the right answer, and in how many cycles."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from leakline.errors import CheckError, Key
from leakline.references import Reference
from leakline.sim.program import Program
from leakline.sim.session import Run, Simulator
from leakline.sim.stimulus import Stimulus
from leakline.sim.values import Data, show
from leakline.stages.base import Stage, Workspace

__all__ = [
    "MASKINGS",
    "SIMULATION_CODE",
    "Check",
    "Checked",
    "FindOutputs",
    "Outputs",
    "Vector",
    "compare_reference",
    "compare_vector",
    "overwritten",
    "wrong_output",
]

SIMULATION_CODE = ("sim/*.py", "cocotb/**/*.py", "netlist/session.py", "_native*.so")

MASKINGS = 4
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
    varied: bool
    """Whether some output that is checked had more than one value."""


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
                compare_vector(session.run(*known[index]), vector, index, self.simulator.program)
            runs = list(session.run(*drawn))
        agreed = MASKINGS * len(self.vectors)
        if self.reference is not None:
            compare_reference(runs, self.reference, self.simulator.program, space)
            agreed += len(runs)
        unread = sorted(runs[0].unread.intersection(*(run.unread for run in runs)))
        cycles = tuple(run.cycles for run in runs)
        return Checked(cycles, agreed, tuple(unread), self._varied(runs))

    def _varied(self, runs: Sequence[Run]) -> bool:
        known = {output for vector in self.vectors for output in vector.outputs}
        checked = set(runs[0].outputs) if self.reference else {name for name, _ in known}
        seen = known | {(name, run.outputs[name]) for run in runs for name in checked}
        return len(seen) > len(checked)

    def trials(self) -> Iterator[tuple[Stimulus, range]]:
        """The runs of each vector, and then those on ``stimulus``."""
        for vector in self.vectors:
            yield replace(self.stimulus, fixed=(), constant=vector.inputs), range(MASKINGS)
        yield self.stimulus, range(self.runs)


def compare_vector(runs: Iterable[Run], vector: Vector, index: int, program: Program) -> None:
    for run in runs:
        _compare(run, dict(vector.outputs), program, "this vector", ("vectors", index))


def compare_reference(
    runs: Sequence[Run], reference: Reference, program: Program, space: Workspace
) -> None:
    answers = reference.compute([_unmasked(run, program) for run in runs], space)
    for run, expected in zip(runs, answers, strict=True):
        _compare(run, expected, program, "the reference", ("reference",))


def _compare(
    run: Run, expected: Mapping[str, Data], program: Program, by: str, at: tuple[Key, ...]
) -> None:
    if wrong := wrong_output(run, expected, program):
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
class Outputs:
    names: tuple[str, ...]


@dataclass(frozen=True)
class FindOutputs(Stage[Outputs]):
    """The values that firmware overwrites without heeding what they held.

    The simulator's program must both write and read every value.
    """

    simulator: Simulator

    output = Outputs
    code = ("stages/check.py", *SIMULATION_CODE)

    def run(self, space: Workspace) -> Outputs:
        with self.simulator.start(space.store) as session:
            return Outputs(tuple(overwritten(session.run, self.simulator.program)))


def overwritten(
    simulate: Callable[[Stimulus, range], Iterable[Run]], program: Program
) -> Iterator[str]:
    traces = range(8)
    usual = list(simulate(Stimulus(0), traces))
    for slot in program.inputs.slots:
        if any(run.outputs[slot.name] != run.inputs[slot.name] for run in usual):
            zeroed = Stimulus(0, constant=((slot.name, bytes(slot.share_bytes)),))
            again = simulate(zeroed, traces)
            if [run.outputs for run in again] == [run.outputs for run in usual]:
                yield slot.name
