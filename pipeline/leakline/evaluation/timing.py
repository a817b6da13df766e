"""Times a variant's netlist in each view."""

from leakline.errors import InputError
from leakline.evaluation.implementation import Implementation
from leakline.evaluation.steps import Step
from leakline.manifest.schema import VariantSpec
from leakline.ppa.timing.results import TimingResult
from leakline.ppa.timing.stage import FindLines, ReadCells, Time
from leakline.ppa.views import CONSTRAINTS, View

__all__ = ["measure"]


def measure(implementation: Implementation, view: View) -> TimingResult | None:
    """None if no path joins an input or a register to an output or a register."""
    build, netlist = implementation.build, implementation.synthesis.netlist
    spec, views = build.spec, build.spec.ppa.all_views
    periods = [*spec.drive.clocks.values()]
    wiring = build.wiring()
    clocks = (wiring.bit(text, ("drive", "clock")) for text in spec.drive.clocks)
    with build.steps.step("timing" if len(views) == 1 else f"timing {view.name}") as step:
        try:
            stage = Time(
                netlist=netlist,
                liberty=view.liberty,
                cells=step.run(ReadCells(view.liberty)),
                constraints=view.constraints,
                mhz=view.mhz,
                mhz_is_given="mhz" in views[view.name].model_fields_set,
                clocks=tuple(
                    (port, bit, float(period / periods[0]))
                    for (port, bit), period in zip(clocks, periods, strict=True)
                ),
                resets=tuple(wiring.bit(text, ("drive", "reset")) for text in spec.drive.reset),
            )
            result = step.run(stage).result
        except InputError as error:
            raise _blame(error, view, spec) from None
        return result and _with_lines(result, implementation, step)


def _blame(error: InputError, view: View, spec: VariantSpec) -> InputError:
    """A stage knows no keys and no file names, so that views can share what it made."""
    message = str(error)
    if error.at == ("liberty",):
        return InputError(message, view.liberty_at)
    if error.at != ("constraints",):
        return error
    if message.startswith(CONSTRAINTS):
        file = spec.ppa.all_views[view.name].constraints or spec.ppa.constraints
        message = f"has constraints that fail: {file}{message.removeprefix(CONSTRAINTS)}"
    return InputError(message, view.constraints_at)


def _with_lines(result: TimingResult, implementation: Implementation, step: Step) -> TimingResult:
    signals = tuple(sorted({each.signal for each in result.path if each.signal}))
    lines = step.run(FindLines(signals, implementation.names, implementation.build.design.sources))
    places = {signal: {"file": file, "line": line} for signal, file, line in lines.found}
    path = [each.model_copy(update=places.get(each.signal or "")) for each in result.path]
    return result.model_copy(update={"path": path})
