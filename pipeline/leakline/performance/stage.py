"""Runs firmware on Verilator's model, and watches what the processor retires."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from leakline.errors import some
from leakline.manifest.drive import Retire
from leakline.performance import wording
from leakline.performance.classes import CLASSES
from leakline.performance.code import Code
from leakline.performance.results import PerformanceResult, Region
from leakline.performance.signals import Retirement
from leakline.performance.tally import Tally, Total
from leakline.sim import faults
from leakline.sim.elf import Image
from leakline.sim.session import Simulator
from leakline.sim.stimulus import Stimulus
from leakline.stages.base import Stage, Workspace
from leakline.stages.check import SIMULATION_CODE
from leakline.store import Tree

__all__ = ["WINDOW", "Profile"]

WINDOW = "window"

_FEWEST_RUNS = 4
_MOST_CYCLES = 1_000_000
"""Of all runs together, where the first few differ."""
_MOST_INPUT_BYTES = 16 << 20


@dataclass(frozen=True)
class _Counted:
    result: PerformanceResult


@dataclass(frozen=True)
class Profile(Stage[_Counted]):
    simulator: Simulator
    firmware: Tree
    ports: tuple[Retire, ...]
    stimulus: Stimulus
    most_runs: int
    varies: bool
    """Whether the window's cycles are known to differ among those runs."""

    output = _Counted
    code = ("performance/*.py", "manifest/drive.py", *SIMULATION_CODE)

    def run(self, space: Workspace) -> _Counted:
        code = Code(Image.read(space.store, self.firmware))
        with self.simulator.watch(space.store, self.stimulus, range(0)) as vcd:
            retirement = Retirement(self.ports, vcd)
        watch = functools.partial(self._watch, space, code, retirement)
        runs = list(watch(range(min(_FEWEST_RUNS, self.most_runs))))
        if self.varies or _varying(runs):
            affordable = _MOST_CYCLES // max(1, *(run.cycles for run in runs))
            fitting = _MOST_INPUT_BYTES // self.simulator.program.frame_bytes
            runs += watch(range(len(runs), min(self.most_runs, affordable, fitting)))
        entered = list(dict.fromkeys(name for run in runs for name in run.regions))
        regions = [_mean(n, [run.regions.get(n, Total()) for run in runs]) for n in entered]
        return _Counted(
            PerformanceResult(
                window=_mean(WINDOW, [run.window for run in runs]),
                regions=regions,
                runs=len(runs),
                notes=list(self._notes(runs, regions, code)),
            )
        )

    def _watch(
        self, space: Workspace, code: Code, retirement: Retirement, traces: range
    ) -> Iterator[Tally]:
        if not traces:
            return
        place = functools.partial(faults.place, space.store.path(self.firmware))
        with self.simulator.watch(space.store, self.stimulus, traces, retirement.paths) as vcd:
            runs = retirement.follow(vcd, self.simulator.program.limit, lambda: Tally(code, place))
            yield from itertools.islice(runs, len(traces))

    def _notes(self, runs: list[Tally], regions: list[Region], code: Code) -> Iterator[str]:
        entered = {region.name for region in regions}
        if never := [name for name in code.regions if name not in entered]:
            yield wording.never(never, len(runs))
        if empty := [f'"{region.name}"' for region in regions if not region.instructions]:
            yield wording.empty(empty)
        if varying := _varying(runs):
            yield (
                f"The counts of {some(varying)} differ from run to run. "
                f"Each is the mean of {len(runs)} runs on random inputs."
            )
        if self.varies and len(runs) < self.most_runs:
            yield f"The cycles metric is of {self.most_runs} runs, and these are of {len(runs)}."
        if unsure := sorted(set[str]().union(*(run.unsure for run in runs))):
            yield wording.unsure(unsure, "cycles and instructions")


def _varying(runs: Sequence[Tally]) -> list[str]:
    first, names = runs[0], dict.fromkeys(name for run in runs for name in run.regions)
    window = ["the window"] if any(run.window != first.window for run in runs) else []
    differ = (n for n in names if any(run.regions.get(n) != first.regions.get(n) for run in runs))
    return [*window, *(f'"{name}"' for name in differ)]


def _mean(name: str, totals: Sequence[Total]) -> Region:
    whole, runs = Total(), len(totals)
    for total in totals:
        whole.add(total)
    counts = zip(CLASSES, whole.classes, strict=True)
    return Region(
        name=name,
        calls=whole.calls / runs,
        cycles=whole.cycles / runs,
        instructions=sum(whole.classes) / runs,
        classes={kind: count / runs for kind, count in counts if count},
    )
