"""Tells whether some steps make a design compute, with no known answer to go by."""

import functools
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from leakline.sim.session import Session, Simulator
from leakline.sim.stimulus import Stimulus
from leakline.sim.values import Data, Slot, show
from leakline.stages.base import Stage, Workspace
from leakline.stages.check import SIMULATION_CODE

__all__ = ["Rehearse", "Rehearsed"]

_Values = dict[str, Data]
_Case = tuple[_Values, _Values]
"""Inputs and outputs."""

_RUNS = 64
"""Enough for a single AND gate to show each of its inputs."""


@dataclass(frozen=True)
class Rehearsed:
    cycles: int
    outputs: tuple[tuple[str, ...], ...]
    """Of each run. The inputs are the same whatever the steps."""
    fault: str | None
    """Why they cannot be the design's results."""
    linear: tuple[str, ...] = ()
    """The inputs of which the results are an affine function."""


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
            linear = () if fault else tuple(self._linear(session, cases))
        outputs = tuple(tuple(map(show, run.outputs.values())) for run in runs)
        return Rehearsed(max(run.cycles for run in runs), outputs, fault, linear)

    @property
    def _slots(self) -> list[Slot]:
        return [slot for slot in self.simulator.program.inputs.slots if not slot.is_mask]

    def _again(self, session: Session, inputs: _Values, number: int) -> _Values:
        given = tuple((s.name, s.parse(show(inputs[s.name]), ())) for s in self._slots)
        [run] = session.run(Stimulus(1, constant=given), range(number, number + 1))
        return run.outputs

    def _linear(self, session: Session, cases: list[_Case]) -> Iterator[str]:
        """Over four values that sum to 0, the results of an affine function do too."""

        def cancels(name: str, number: int) -> bool:
            values = [cases[number - back][0][name] for back in range(3)]
            results = [
                self._again(session, cases[number][0] | {name: value}, number)
                for value in (*values, _xor(values))
            ]
            sums = {key: _xor([each[key] for each in results[1:]]) for key in results[0]}
            return sums == results[0]

        for slot in self._slots:
            if all(cancels(slot.name, number) for number in range(len(cases))):
                yield slot.name

    def _fault(self, session: Session, cases: list[_Case]) -> str | None:
        slots, again = self._slots, functools.partial(self._again, session)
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


def _xor(values: Sequence[Data]) -> Data:
    numbers = (int.from_bytes(each) if isinstance(each, bytes) else each for each in values)
    total: int = functools.reduce(operator.xor, numbers)
    return total.to_bytes(len(values[0])) if isinstance(values[0], bytes) else total
