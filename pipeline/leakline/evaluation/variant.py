"""Evaluates one variant by itself. Whatever was measured before a failure is kept."""

import contextlib
import functools
import hashlib
import json
import logging
import statistics
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

from leakline import disks
from leakline.errors import CancelledError, LeaklineError, ToolError, some
from leakline.evaluation import budgets, fpga, inputs, performance, power, spellings, timing
from leakline.evaluation.attacks import reject_suspect, run_attack
from leakline.evaluation.build import Build
from leakline.evaluation.implementation import Implementation
from leakline.evaluation.leakage import LeakageRun
from leakline.evaluation.plan import Plan, inconclusive, plan
from leakline.evaluation.probing import ProbingRun
from leakline.evaluation.spike import OnSpike
from leakline.evaluation.steps import Steps, side_by_side
from leakline.manifest.load import Repository
from leakline.manifest.schema import Firmware
from leakline.manifest.spike import Spike
from leakline.performance.results import PerformanceResult
from leakline.ppa.fpga.results import FpgaResult
from leakline.ppa.power.results import PowerResult
from leakline.ppa.results import AreaResult, ViewResult
from leakline.ppa.timing.results import TimingResult
from leakline.ppa.views import View
from leakline.result import AttackResult, LeakageResult, Problem, Unselected
from leakline.sim.stimulus import Stimulus
from leakline.stages.check import Check

__all__ = ["Findings", "VariantEvaluation"]

_log = logging.getLogger(__name__)

_UNCHECKED = "Outputs were not checked: there is no vector or reference."


@dataclass
class Findings:
    metrics: dict[str, int | float] = field(default_factory=dict)
    area: AreaResult | None = None
    fpga: FpgaResult | None = None
    views: list[ViewResult] = field(default_factory=list)
    performance: PerformanceResult | None = None
    leakage: dict[str, LeakageResult] = field(default_factory=dict)
    attacks: dict[str, AttackResult] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    top: str | None = None
    outputs_checked: int = 0
    unselected: Unselected | None = None
    unobserved: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    inputs: dict[str, str] = field(default_factory=dict)


class VariantEvaluation:
    def __init__(
        self,
        steps: Steps,
        repository: Repository,
        skip: Collection[str],
        seed: int,
        unselected: Unselected | None = None,
    ) -> None:
        self._steps, self._repository, self._skip, self._seed = steps, repository, skip, seed
        self._variant, self._spec = steps.variant, steps.variant.spec
        self._found = Findings(unselected=unselected)
        left, testing = unselected or Unselected(), "leakage" not in skip
        self._tests = [name for name in self._spec.leakage if testing and name not in left.leakage]
        self._attacks = [it for it in self._spec.attacks if testing and it not in left.attacks]
        self._timings: dict[str, TimingResult | None] = {}
        self._powers: dict[str, PowerResult] = {}

    def run(self) -> Findings:
        described = json.dumps(
            self._spec.model_dump(mode="json", exclude_defaults=True), sort_keys=True
        )
        self._found.inputs["variant"] = hashlib.sha256(described.encode()).hexdigest()
        self._found.notes += spellings.padded_numbers(self._variant)
        with self._recording_problems():
            budgets.validate(self._spec.budgets)
            if self._spec.spike and self._spec.firmware:
                self._on_spike(self._spec.spike, self._spec.firmware)
            else:
                self._on_rtl()
        self._found.views = self._views() if self._found.area else []
        for name in self._tests:
            reason = "the test could not run, for the problem that is reported."
            self._found.leakage.setdefault(
                name, inconclusive(name, self._spec.leakage[name], reason)
            )
        return self._found

    def _on_rtl(self) -> None:
        build = Build(self._steps, self._repository)
        self._found.notes += build.notes
        self._found.top = build.design.top
        self._found.inputs["rtl"] = build.design.sources.tree.digest
        self._found.unobserved = list(build.verilated.unobserved)
        made = Implementation(build)
        parts = [self._simulate] if "ppa" in self._skip else [self._simulate, self._synthesise]
        self._each([functools.partial(part, made) for part in parts])

    def _on_spike(self, spike: Spike, firmware: Firmware) -> None:
        found, built = self._found, OnSpike(self._steps, self._repository, spike, firmware)
        found.notes += built.notes
        found.inputs["firmware"] = built.image.tree.digest
        found.inputs |= {f"plugin {each.name}": each.sources.tree.digest for each in built.plugins}
        found.metrics |= performance.sizes(built.image)
        measured = built.measure(self._seed)
        found.performance, found.outputs_checked = measured.performance, measured.agreed
        if not measured.agreed:
            found.notes.append(_UNCHECKED)

    @contextlib.contextmanager
    def _recording_problems(self) -> Iterator[None]:
        try:
            yield
        except CancelledError:
            raise
        except LeaklineError as error:
            self._found.problems.append(Problem.of(self._variant.locate(error)))
        except OSError as error:
            self._found.problems.append(Problem.of(disks.explain(error) or ToolError(str(error))))
        except Exception as error:
            _log.debug("variant %s", self._variant.name, exc_info=True)
            message = f"leakline itself failed: {type(error).__name__}: {error}"
            self._found.problems.append(Problem.of(ToolError(message)))

    def _each(self, tasks: list[Callable[[], None]]) -> None:
        """Side by side, and each to its end whatever happens to the others."""
        side_by_side([self._recording_problems()(task) for task in tasks])

    def _synthesise(self, made: Implementation) -> None:
        self._found.area = made.synthesis.area
        if self._found.area is None:
            self._found.notes.append(
                "Nothing but wires is left after synthesis, so there is no area, timing or power."
            )
            return
        if undriven := self._found.area.undriven:
            self._found.notes.append(
                f"Nothing drives all of {some(undriven)}. Synthesis takes such bits as 0, which "
                "may save logic. A module with no body belongs in ppa.black_boxes."
            )
        parts = [functools.partial(self._time, made, view) for view in made.build.netlists.views]
        fitting = [] if self._spec.ppa.skip_fpga else [functools.partial(self._fit, made)]
        self._each([*parts, *fitting])

    def _time(self, made: Implementation, view: View) -> None:
        self._timings[view.name] = timing.measure(made, view)

    def _fit(self, made: Implementation) -> None:
        self._found.fpga = fpga.measure(made)

    def _draw(self, made: Implementation, check: Check) -> None:
        drawn = power.measure(made, check) if made.synthesis.area else {}
        if isinstance(drawn, str):
            self._found.notes.append(drawn)
        else:
            self._powers = drawn

    def _profile(self, build: Build, check: Check) -> None:
        self._found.performance = performance.measure(build, check)

    def _views(self) -> list[ViewResult]:
        return [
            ViewResult(
                name=name,
                liberty=view.liberty or self._spec.liberty,
                mhz=float(view.mhz),
                timing=self._timings.get(name),
                power=self._powers.get(name),
            )
            for name, view in self._spec.ppa.all_views.items()
        ]

    def _simulate(self, made: Implementation) -> None:
        spec, build = made.build.spec, made.build
        if image := build.image():
            self._found.inputs["firmware"] = image.tree.digest
            self._found.metrics |= performance.sizes(image)
        # The manifest's mistakes are found before the long compilation where they can be.
        program = build.program()
        vectors = inputs.vectors(spec, program)
        reference = inputs.reference(self._variant, program, build.checkout, build.store)
        plans: dict[str, Plan] = {}
        for name in self._tests:
            with self._recording_problems():
                plans[name] = plan(name, spec, build.program(name), self._seed)

        check = Check(build.simulator(), Stimulus(self._seed), vectors, reference, spec.check_runs)
        checked = self._steps.run("check", check)
        self._found.outputs_checked = checked.agreed
        self._count_cycles(checked.cycles)
        if not checked.agreed:
            self._found.notes.append(_UNCHECKED)
        testing = [functools.partial(self._test, *test, build, check) for test in plans.items()]
        attacking = [functools.partial(self._attack, name, build, check) for name in self._attacks]
        measuring = [functools.partial(self._profile, build, check)]
        if "ppa" not in self._skip and not spec.ppa.skip_power:
            measuring.append(functools.partial(self._draw, made, check))
        self._each([*testing, *attacking, *measuring])

    def _attack(self, name: str, build: Build, check: Check) -> None:
        self._found.attacks[name] = result = run_attack(name, build, check)
        reject_suspect(result)

    def _count_cycles(self, cycles: tuple[int, ...]) -> None:
        self._found.metrics["cycles"] = statistics.mean(cycles)
        if min(cycles) != max(cycles):
            self._found.notes.append(
                f"Cycles range from {min(cycles):,} to {max(cycles):,}. "
                f"The metric is the mean of {len(cycles)} runs on random inputs."
            )

    def _test(self, name: str, planned: Plan, build: Build, check: Check) -> None:
        kind = ProbingRun if self._spec.leakage[name].model == "probing" else LeakageRun
        run = kind(name, planned, build, check)
        result = run.verdict()
        self._found.leakage[result.name] = result  # It stands even if its cause cannot be found.
        self._found.leakage[result.name] = run.explain(result)
