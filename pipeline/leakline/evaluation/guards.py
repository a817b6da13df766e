"""A design that does nothing leaks nothing, so a test that found nothing must show that it ran."""

from collections.abc import Collection
from dataclasses import replace

from leakline.evaluation.build import Build
from leakline.evaluation.engine import Engine
from leakline.evaluation.steps import Step
from leakline.leakage.survey import Depend, Respond
from leakline.sim.stimulus import Stimulus
from leakline.stages.check import Check

__all__ = ["why_idle"]

_UNNAMED_GATES = "*.$*"
_FOR_CACHES = "leakline_code_gap"
"""A symbol that crt0.S defines with LEAKLINE_CACHES."""
_CACHE_HINT = "\nIf a cache holds the last run's, set LEAKLINE_CACHES to 1 in firmware.defines."


def why_idle(
    step: Step,
    build: Build,
    check: Check,
    engine: Engine,
    stimulus: Stimulus,
    secrets: Collection[str],
) -> str | None:
    """Why the design may never have worked on ``secrets``. Wrong outputs raise a ``CheckError``."""
    check = replace(check, simulator=engine.rtl, stimulus=stimulus)
    checked = step.run(check)
    engine.checked(step, check)
    for name in sorted(secrets):
        if name in engine.rtl.program.partial:
            return f'"{name}" never reaches the design in all its shares.'
        if name in checked.unread:
            unread = f'the firmware does not read all shares of "{name}" before the window closes.'
            return unread + _CACHE_HINT * bool(engine.rtl.program.warmup)
    # A cache serves a read with no sign on the bus, so there any earlier fetch has counted as one.
    if (image := build.image()) and _FOR_CACHES in image.symbols:
        for name in sorted(engine.rtl.program.inputs.by_name.keys() & secrets):
            if not step.run(Depend(engine.rtl, stimulus, name)).varies:
                return f'nothing in the window changes with "{name}".'
    # A design that never starts gives 0 too.
    answers = (data for vector in check.vectors for _, data in vector.outputs)
    known = check.reference or any(any(it) if isinstance(it, bytes) else it for it in answers)
    unchecked = "every vector expects 0" if checked.agreed else "no output is checked"
    # A status word reads the same whether or not the peripheral has worked.
    if build.spec.drive.registers and not (known and checked.varied):
        unproven = "no output that is checked ever changes" if known else unchecked
        return (
            f"a peripheral may answer a write that it ignores, and {unproven}.\n"
            "Fetch a result, and give a vector or a reference for it."
        )
    if known:
        return None
    top, ports = build.design.top, build.verilated.ports
    inputs = tuple(f"{top}.{port.name}" for port in ports if port.direction != "output")
    if not step.run(Respond(engine.rtl, stimulus, inputs)).varies:
        return (
            f"only the inputs toggle, and {unchecked}.\n"
            "Is the design held in reset, or do the steps end before it acts?"
        )
    # The gates that the inputs feed toggle even in a netlist that never stores anything.
    respond = Respond(engine.simulator, stimulus, (*inputs, _UNNAMED_GATES))
    if engine.gates and not step.run(respond).varies:
        return f"no named signal of the netlist toggles but the inputs, and {unchecked}."
    return None
