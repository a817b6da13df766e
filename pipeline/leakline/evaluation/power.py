"""Runs a variant's workload on its netlist, and prices the activity in each view."""

import re

from leakline.errors import InputError
from leakline.evaluation.implementation import Implementation
from leakline.evaluation.steps import Step
from leakline.netlist.session import GateSimulator
from leakline.ppa.power.results import ModulePower, PowerResult
from leakline.ppa.power.stages import Activity, Count, Lower, Price, Prices
from leakline.ppa.results import AreaResult
from leakline.ppa.views import View
from leakline.stages.agreement import Compare
from leakline.stages.check import Check
from leakline.store import Tree

__all__ = ["measure"]

_MOST_BOXED_BITS = 1 << 17
_MOST_BATCHES = 64
_BATCHES_WORK = 1 << 23
"""Cells times cycles, up to which a block gets more batches of traces."""
_SAMPLE_WORK = 1 << 27
"""Cells times cycles, above which only a sample of the cycles is counted."""
_SMALLEST_SAMPLE = 1 << 12
_COMPARED_CYCLES = 1 << 16
_FEWEST_COMPARED = 4


class _DisagreementError(Exception):
    """How the netlist differs from the RTL. A sound design with don't-cares may."""


def measure(implementation: Implementation, check: Check) -> dict[str, PowerResult] | str:
    """By view, or else a note that says why there is no figure."""
    build, netlist = implementation.build, implementation.synthesis.netlist
    area = implementation.synthesis.area
    assert area is not None
    if check.simulator.program.host:
        return _none("a cocotb bench cannot drive the netlist engine")
    if (bits := sum(box.memory_bits for box in area.black_boxes)) > _MOST_BOXED_BITS:
        return _none(
            f"its black boxes hold {bits:,} bits of memory, and the limit is {_MOST_BOXED_BITS:,}"
        )
    with build.steps.step("power") as step:
        boxes, ports = implementation.outline.boxes, build.verilated.ports
        lowered = step.run(Lower(netlist, build.netlists.liberty, boxes, ports))
        if lowered.tree is None:
            return _none(lowered.why_not or "")
        try:
            activity = _simulate(step, check, lowered.tree, area)
        except _DisagreementError as error:
            return (
                f"There is no power, as the synthesised netlist {error}. Synthesis may read the "
                "RTL otherwise: it makes anything of an x or of an index out of range."
            )
        except InputError as error:  # The RTL has run, so this is a limit of the engine.
            why = str(error).partition("\n")[0]
            return _none(re.sub("^(the test |(?=has ))", "it ", why))
        if not activity.counted:
            return "There is no power, as the traced window has no cycles."
        paths = tuple(module.path for module in area.modules)
        views = build.netlists.views
        blamed = {view.liberty: view.liberty_at for view in reversed(views)}
        stages = [Price(netlist, lowered.tree, activity.tree, *it, paths) for it in blamed.items()]
        prices = dict(zip(blamed, step.run_all(stages), strict=True))
    return {
        view.name: _result(view, paths, prices[view.liberty], activity, build.spec.operations)
        for view in views
    }


def _none(why: str) -> str:
    return f"There is no power, as the netlist cannot be simulated: {why.rstrip('.')}."


def _simulate(step: Step, check: Check, gates: Tree, area: AreaResult) -> Activity:
    rtl, lengths = check.simulator, step.run(check).cycles
    netlist, cycles = GateSimulator(rtl.model, rtl.program, gates), max(1, *lengths)
    compared, runs = check, max(_FEWEST_COMPARED, _COMPARED_CYCLES // cycles)
    if runs < len(lengths):
        compared = Check(rtl, check.stimulus, (), None, runs)
    _check_agreement(step, compared, netlist)

    cells = area.modules[0].cells + sum(box.memory_bits for box in area.black_boxes)
    # Firmware may run for long outside its window. In powers of 8, a small edit seldom changes it.
    room = 1 if rtl.program.firmware else max(1, _BATCHES_WORK // (cells * cycles))
    batches = min(_MOST_BATCHES, 8 ** ((room.bit_length() - 1) // 3))
    one_in = -(-cycles // max(_SMALLEST_SAMPLE, _SAMPLE_WORK // cells))
    return step.run(Count(netlist, check.stimulus, batches, one_in))


def _check_agreement(step: Step, check: Check, netlist: GateSimulator) -> None:
    agreement = step.run(Compare(check, netlist))
    wrong = agreement.wrong
    if not wrong and agreement.cycles:
        wrong = "takes {1:,} cycles where the RTL takes {0:,}.".format(*agreement.cycles)
    if wrong:
        raise _DisagreementError(wrong.partition("\n")[0].rstrip(".:"))


def _result(
    view: View, paths: tuple[str, ...], prices: Prices, activity: Activity, operations: int
) -> PowerResult:
    # A femtojoule in each cycle is a nanowatt for each megahertz.
    modules = [
        ModulePower(
            path=path,
            internal_mw=internal / activity.counted * 1e-6 * view.mhz,
            switching_mw=switching / activity.counted * 1e-6 * view.mhz,
            static_mw=static * 1e-6,
        )
        for path, (internal, switching, static) in zip(paths, prices.figures, strict=True)
    ]
    cycles, notes = activity.cycles / activity.traces, []
    if activity.counted < activity.cycles:
        notes.append(
            f"Activity was counted in {activity.counted / activity.traces:,.0f} of the window's "
            f"{cycles:,.0f} cycles, in short stretches from all over it."
        )
    return PowerResult(
        modules=modules,
        energy_nj=modules[0].total_mw * cycles / view.mhz / operations,
        traces=activity.traces,
        cycles=cycles,
        notes=notes,
    )
