"""Evaluates one variant by itself. Whatever was measured before a failure is kept."""

import contextlib
import functools
import hashlib
import json
import logging
import statistics
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace

from leakline.errors import InputError, LeaklineError, ToolError
from leakline.evaluation import budgets, inputs
from leakline.evaluation.steps import Steps, side_by_side
from leakline.leakage.experiment import Experiment, inconclusive, obstacle
from leakline.leakage.shards import Shard
from leakline.manifest.load import Repository
from leakline.manifest.schema import Firmware
from leakline.project.checkout import Checkout
from leakline.project.gather import Gatherer
from leakline.result import LeakageResult, Problem
from leakline.sim.elf import ELF, Image
from leakline.sim.processor import compile_processor
from leakline.sim.program import Program
from leakline.sim.session import Simulator
from leakline.sim.steps import compile_block
from leakline.sim.stimulus import Stimulus
from leakline.sim.wiring import Wiring
from leakline.stages.check import Check, FindOutputs
from leakline.stages.compile import Link, units
from leakline.stages.firmware import BuildFirmware
from leakline.stages.sources import Design
from leakline.stages.synthesis import Synthesize
from leakline.stages.timing import Time
from leakline.stages.verilate import Verilate, Verilated
from leakline.store import Tree

__all__ = ["Findings", "VariantEvaluation"]

_log = logging.getLogger(__name__)


@dataclass
class Findings:
    metrics: dict[str, int | float] = field(default_factory=dict)
    leakage: dict[str, LeakageResult] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    outputs_checked: int = 0
    unobserved: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    inputs: dict[str, str] = field(default_factory=dict)


class VariantEvaluation:
    def __init__(
        self, steps: Steps, repository: Repository, skip: Collection[str], seed: int
    ) -> None:
        self._steps, self._repository, self._skip, self._seed = steps, repository, skip, seed
        self._variant, self._spec = steps.variant, steps.variant.spec
        self._store = steps.cluster.store
        self._found = Findings()

    def run(self) -> Findings:
        described = json.dumps(self._spec.model_dump(exclude_defaults=True), sort_keys=True)
        self._found.inputs["variant"] = hashlib.sha256(described.encode()).hexdigest()
        with self._recording_problems():
            self._build_and_measure()
        for name, test in () if "leakage" in self._skip else self._spec.leakage.items():
            reason = obstacle(test) or "the test could not run, for the problem that is reported."
            self._found.leakage.setdefault(name, inconclusive(name, test, reason))
        return self._found

    @contextlib.contextmanager
    def _recording_problems(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if isinstance(error, OSError):
                error = ToolError(str(error))
            elif not isinstance(error, LeaklineError):
                _log.debug("variant %s", self._variant.name, exc_info=True)
                error = ToolError(f"leakline itself failed: {type(error).__name__}: {error}")
            self._found.problems.append(Problem.of(self._variant.locate(error)))

    def _build_and_measure(self) -> None:
        spec = self._spec
        budgets.validate(spec.budgets)
        with self._steps.step("resolve") as step:
            checkout = Checkout(self._variant, self._repository)
            gatherer = Gatherer(self._variant, checkout, self._store, step.run)
            design = gatherer.design()
            firmware = spec.firmware and self._firmware_source(spec.firmware, checkout, gatherer)
        self._found.inputs["rtl"] = design.sources.tree.digest
        verilated = self._steps.run("verilate", Verilate(design))
        self._found.unobserved = list(verilated.unobserved)
        wiring = Wiring(design.top, verilated.ports, spec.drive)

        def simulate() -> None:
            with self._recording_problems():
                self._simulate(design, verilated, wiring, firmware, checkout)

        def synthesise() -> None:
            with self._recording_problems():
                self._synthesise(design)

        side_by_side([simulate] if "ppa" in self._skip else [simulate, synthesise])

    def _firmware_source(
        self, firmware: Firmware, checkout: Checkout, gatherer: Gatherer
    ) -> Tree | BuildFirmware:
        if firmware.elf is None:
            memory = firmware.memory
            return BuildFirmware(
                gatherer.firmware(firmware), firmware.march or "", memory.base, memory.size
            )
        path = checkout.find(checkout.name(self._variant.find("firmware", "elf"), firmware.elf))
        if path is None or not path.is_file():
            raise InputError(
                f'has the elf "{firmware.elf}", which is no file.', ("firmware", "elf")
            )
        return self._store.add_files({ELF: path})

    def _synthesise(self, design: Design) -> None:
        drive, metrics = self._spec.drive, self._found.metrics
        netlist = self._steps.run("area", Synthesize(design))
        metrics |= {
            "area_um2": netlist.area_um2,
            "cells": netlist.cells,
            "flip_flops": netlist.flip_flops,
        }
        clock = drive.clock if isinstance(drive.clock, str) else None
        timing = self._steps.run("timing", Time(netlist, clock, tuple(drive.reset)))
        if timing.critical_path_ns is not None:
            metrics["critical_path_ns"] = timing.critical_path_ns

    def _simulate(
        self,
        design: Design,
        verilated: Verilated,
        wiring: Wiring,
        firmware: Tree | BuildFirmware | None,
        checkout: Checkout,
    ) -> None:
        spec = self._spec

        @functools.cache
        def model() -> Tree:
            with self._steps.step("compile") as step:
                objects = step.run_all(units(verilated, self._store))
                return step.run(Link(tuple(objects), design.sources.tree))

        # The manifest's mistakes are found before the long compilation where they can be.
        if spec.firmware is None or firmware is None:
            program = compile_block(spec, wiring)
        else:
            program = self._load(spec.firmware, firmware, wiring, model)
        vectors = inputs.vectors(spec, program)
        reference = inputs.reference(self._variant, program, checkout, self._store)
        stimuli = {
            n: inputs.stimulus(n, t, spec, program, self._seed) for n, t in spec.leakage.items()
        }

        check = Check(Simulator(model(), program), Stimulus(self._seed), vectors, reference)
        checked = self._steps.run("check", check)
        self._found.outputs_checked = checked.agreed
        self._count_cycles(checked.cycles)
        if not checked.agreed:
            self._found.notes.append(
                "Outputs were not checked: there are no vectors and no reference."
            )
        if "leakage" not in self._skip:
            side_by_side([functools.partial(self._test, n, s, check) for n, s in stimuli.items()])

    def _load(
        self,
        firmware: Firmware,
        source: Tree | BuildFirmware,
        wiring: Wiring,
        model: Callable[[], Tree],
    ) -> Program:
        tree = source if isinstance(source, Tree) else self._steps.run("firmware", source)
        image, values = Image.read(self._store, tree), self._spec.values
        self._found.inputs["firmware"] = tree.digest
        self._found.metrics["code_bytes"] = image.code_bytes
        connect = functools.partial(compile_processor, self._spec, firmware, wiring, image)
        read = {name for name, value in values.items() if value.output}
        if undecided := {name for name, value in values.items() if value.output is None}:
            trial = connect([name for name in values if name not in read], values)
            found = self._steps.run("find outputs", FindOutputs(Simulator(model(), trial)))
            read |= undecided.intersection(found.names)
        return connect([n for n in values if n not in read], [n for n in values if n in read])

    def _count_cycles(self, cycles: tuple[int, ...]) -> None:
        self._found.metrics["cycles"] = statistics.mean(cycles)
        if min(cycles) != max(cycles):
            self._found.notes.append(
                f"Cycles range from {min(cycles):,} to {max(cycles):,}. "
                f"The metric is the mean of {len(cycles)} runs on random inputs."
            )

    def _test(self, name: str, stimulus: Stimulus, check: Check) -> None:
        test = self._spec.leakage[name]
        if obstacle(test):
            return
        blank = inconclusive(name, test, None)
        experiment = Experiment(
            blank, Shard(check.simulator, stimulus, test.granularity), test.traces
        )
        with self._recording_problems(), self._steps.step(f"leakage {name}") as step:
            result = experiment.run(self._steps.cluster, step.progress)
            if result.verdict == "no-leak":
                # A design that goes wrong on this test's inputs, or without randomness, may be idle.
                step.run(replace(check, stimulus=stimulus))
                note = "One fixed value was tried, and a leak can hide behind a single value."
                result = result.model_copy(update={"notes": [*result.notes, note]})
            if result.verdict == "leak" and self._spec.waivers:
                reason = "there is a leak, and this version of leakline does not support waivers."
                result = result.model_copy(update={"verdict": "inconclusive", "reason": reason})
            self._found.leakage[name] = result
