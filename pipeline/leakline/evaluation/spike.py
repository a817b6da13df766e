"""Builds a variant's firmware and plug-ins, and checks and counts it on Spike."""

import functools
import itertools
from collections.abc import Collection
from dataclasses import dataclass, replace

from leakline.evaluation import inputs
from leakline.evaluation.firmware import directions, gather_firmware, has_undecided, read_image
from leakline.evaluation.steps import Steps, side_by_side
from leakline.manifest.bounds import given_bytes
from leakline.manifest.load import Repository
from leakline.manifest.schema import Firmware
from leakline.manifest.spike import Spike
from leakline.performance.markers import read_markers
from leakline.performance.results import PerformanceResult
from leakline.project.checkout import Checkout
from leakline.project.gather import Gatherer
from leakline.sim.program import Program
from leakline.sim.stimulus import Stimulus
from leakline.sim.symbols import symbol_table
from leakline.sim.values import Layout
from leakline.spike.build import BuildBench, BuildPlugin
from leakline.spike.machine import Machine
from leakline.spike.setup import Setup
from leakline.spike.stages import CheckVector, Count, FindOutputs
from leakline.spike.summary import summarise
from leakline.store import Tree

__all__ = ["Measured", "OnSpike"]

_JOB_INSTRUCTIONS = 2_000_000_000
_MOST_JOBS = 64


@dataclass(frozen=True)
class Measured:
    performance: PerformanceResult
    agreed: int
    """Runs whose outputs were compared with a vector or the reference."""


class OnSpike:
    """Making one builds the firmware, which finds most mistakes in seconds."""

    def __init__(
        self, steps: Steps, repository: Repository, spike: Spike, firmware: Firmware
    ) -> None:
        self._steps, self._spec, self._firmware = steps, steps.variant.spec, firmware
        self._setup, store = Setup.of(spike, firmware), steps.cluster.store
        steps.spend(given_bytes(self._spec) // 8)
        with steps.step("resolve") as step:
            self._checkout = Checkout(steps.variant, repository, store)
            gatherer = Gatherer(steps.variant, self._checkout, store, step.run)
            found = gather_firmware(firmware, steps.variant, gatherer, self._checkout, store)
            self.plugins = [BuildPlugin(n, gatherer.plugin(n, f)) for n, f in spike.plugins.items()]
        self.notes = gatherer.notes
        if not isinstance(found, Tree):
            found = replace(found, hard_float=True)
        self.image = read_image(steps, found)
        self._setup.check_width(self.image.xlen)
        steps.spend(sum(len(content) for _, content in self.image.segments) // 8)
        read_markers(self.image.markers)

    def measure(self, seed: int) -> Measured:
        steps, spec, stimulus = self._steps, self._spec, Stimulus(seed)
        machine = self._machine()
        vectors = inputs.vectors(spec, machine.program)
        store = steps.cluster.store
        reference = inputs.reference(steps.variant, machine.program, self._checkout, store)
        with steps.step("spike") as step:
            # One run tells how many make a job that is worth a worker.
            first = step.run(Count(machine, stimulus, 0, 1, reference))
            size = max(_JOB_INSTRUCTIONS // max(1, first.longest), spec.check_runs // _MOST_JOBS, 1)
            bounds = itertools.pairwise([*range(1, spec.check_runs, size), spec.check_runs])
            known = [CheckVector(machine, stimulus, each, n) for n, each in enumerate(vectors)]
            checked = side_by_side([functools.partial(step.run, stage) for stage in known])
            rest = step.run_all([Count(machine, stimulus, *span, reference) for span in bounds])
        agreed = sum(each.runs for each in checked) + (spec.check_runs if reference else 0)
        return Measured(summarise([first, *rest]), agreed)

    def _machine(self) -> Machine:
        written, _ = directions(self._spec)
        trial = self._program(written, self._spec.values)
        with self._steps.step("compile") as step:
            bench, *plugins = step.run_all([BuildBench(), *self.plugins])
        machine = Machine(self._setup, bench, tuple(plugins), self.image.tree, trial)
        overwritten: Collection[str] = ()
        if has_undecided(self._spec):
            overwritten = self._steps.run("find outputs", FindOutputs(machine)).names
        return replace(machine, program=self._program(*directions(self._spec, overwritten)))

    def _program(self, written: Collection[str], read: Collection[str]) -> Program:
        given, taken = (Layout.of(self._spec.values, n, in_memory=True) for n in (written, read))
        places = b"".join(symbol_table(it, self.image, self._firmware) for it in (given, taken))
        return Program(b"", places, given, taken, firmware=self.image.tree)
