"""A design that does nothing leaks nothing, so a test that found nothing must show that it ran."""

from collections.abc import Collection
from dataclasses import replace

from leakline.evaluation.build import Build
from leakline.evaluation.steps import Step
from leakline.leakage.survey import Respond
from leakline.sim.session import Simulator
from leakline.sim.stimulus import Stimulus
from leakline.stages.check import Check

__all__ = ["why_idle"]


def why_idle(
    step: Step,
    build: Build,
    check: Check,
    simulator: Simulator,
    stimulus: Stimulus,
    secrets: Collection[str],
) -> str | None:
    """Why the design may never have worked on ``secrets``. Wrong outputs raise a ``CheckError``."""
    checked = step.run(replace(check, simulator=simulator, stimulus=stimulus))
    for name in sorted(secrets):
        if name in simulator.program.partial:
            return f'"{name}" never reaches the design in all its shares.'
        if name in checked.unread:
            return f'the firmware does not read all shares of "{name}" before the window closes.'
    top, ports = build.design.top, build.verilated.ports
    inputs = tuple(f"{top}.{port.name}" for port in ports if port.direction != "output")
    if not checked.agreed and not step.run(Respond(simulator, stimulus, inputs)).varies:
        return (
            "only the inputs toggle, and no output is checked.\n"
            "Is the design held in reset, or do the steps end before it acts?"
        )
    return None
