"""Tells whether some steps make a design compute, with no known answer to go by."""

from collections.abc import Mapping
from dataclasses import dataclass

from leakline.sim.session import Session, Simulator
from leakline.sim.stimulus import Stimulus
from leakline.sim.values import Data, show
from leakline.stages.base import Stage, Workspace
from leakline.stages.check import SIMULATION_CODE

__all__ = ["Rehearse", "Rehearsed"]

_RUNS = 64
"""Enough for a single AND gate to show each of its inputs."""


@dataclass(frozen=True)
class Rehearsed:
    cycles: int
    outputs: tuple[tuple[str, ...], ...]
    """Of each run. The inputs are the same whatever the steps."""
    fault: str | None
    """Why they cannot be the design's results."""


@dataclass(frozen=True)
class Rehearse(Stage[Rehearsed]):
    """A result changes with each input, and with no mask.

    Ports that were wrongly taken for shares or for randomness break the second, and an operation
    that never starts or has not ended breaks the first.
    """

    simulator: Simulator

    output = Rehearsed
    code = ("init/rehearsal.py", *SIMULATION_CODE)

    def run(self, space: Workspace) -> Rehearsed:
        with self.simulator.start(space.store) as session:
            runs = list(session.run(Stimulus(0), range(_RUNS)))
            cases = [(run.inputs, run.outputs) for run in runs]
            fault = self._fault(session, cases)
        outputs = tuple(tuple(map(show, run.outputs.values())) for run in runs)
        return Rehearsed(max(run.cycles for run in runs), outputs, fault)

    def _fault(
        self, session: Session, cases: list[tuple[dict[str, Data], dict[str, Data]]]
    ) -> str | None:
        slots = [slot for slot in self.simulator.program.inputs.slots if not slot.is_mask]

        def again(inputs: Mapping[str, Data], number: int) -> dict[str, Data]:
            given = tuple((slot.name, slot.parse(show(inputs[slot.name]), ())) for slot in slots)
            [run] = session.run(Stimulus(1, constant=given), range(number, number + 1))
            return run.outputs

        if not (slots and cases[0][1]):
            return f"no port looks like {'a result' if slots else 'data'}"
        for name, first in cases[0][1].items():
            if all(outputs[name] == first for _, outputs in cases):
                return f"{name} is the same for all inputs"
        for number, (inputs, outputs) in enumerate(cases):
            for name, other in again(inputs, number).items():
                if other != outputs[name]:
                    return f"{name} changes with the masks or the fresh bits"
        for slot in slots:
            changed = (
                again(inputs | {slot.name: cases[number - 1][0][slot.name]}, number) != outputs
                for number, (inputs, outputs) in enumerate(cases)
            )
            if not any(changed):
                return f"no result changes with {slot.name}"
        return None
