"""Evaluates the variants of a manifest side by side, and compares them with their baselines."""

import functools
import os
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Literal

from leakline import manifest as manifests
from leakline import paths, usage
from leakline.cluster import Cluster
from leakline.comparison.definition import define
from leakline.errors import InputError, suggest
from leakline.evaluation import budgets, selection
from leakline.evaluation.baseline import Side, areas, caveats, ratios, with_speedups
from leakline.evaluation.digests import digests
from leakline.evaluation.figures import figures, kept
from leakline.evaluation.quota import Quota
from leakline.evaluation.steps import Steps, side_by_side
from leakline.evaluation.variant import Findings, VariantEvaluation
from leakline.manifest import Manifest, Variant, overrides, sweep
from leakline.manifest.simulated import ENGINES, EngineName
from leakline.progress import Line, Listener, ignore
from leakline.result import Problem, Result, Status, VariantResult
from leakline.store import Store
from leakline.tools import runner, sandbox, toolchain

__all__ = ["DEFAULT_SEED", "SKIPPABLE", "evaluate"]

DEFAULT_SEED = 1
"""Fixed, so that an unchanged design never changes its verdict."""

SKIPPABLE: tuple[Literal["ppa", "leakage"], ...] = ("ppa", "leakage")


def evaluate(
    manifest: str | os.PathLike[str],
    cluster: Cluster,
    *,
    variants: Collection[str] = (),
    skip: Collection[str] = (),
    seed: int = DEFAULT_SEED,
    root: Path | None = None,
    listener: Listener = ignore,
    parameters: Mapping[str, Sequence[str]] = {},
    cancel: threading.Event | None = None,
    log: Callable[[Line], None] | None = None,
    quota: Quota | None = None,
    policy: sandbox.Policy | None = None,
    engine: EngineName | None = None,
    tests: Collection[str] = (),
) -> Result:
    """Evaluate ``variants``, or else all, of a manifest or of the leakline.yml in a folder.

    A variant's own problems are in its result. :class:`~leakline.errors.InputError` is raised
    only when the manifest as a whole is unusable. No path may lead out of ``root``, which is by
    default the git repository that the manifest is in.

    With ``tests``, only those leakage tests and attacks run, and the result names the others. A
    name there or in ``variants`` may have ``*`` and ``?``.

    With ``parameters``, each variant is evaluated at every combination of their values, under a
    name such as ``masked[Width=4]``. Once ``cancel`` is set, the evaluation's programs are killed
    and :class:`~leakline.errors.CancelledError` is raised. ``log`` is called from several threads,
    one at a time. An evaluation that exceeds ``quota`` is bad input. ``policy`` says how the
    design's programs are confined and limited. With ``engine``, every test and attack that either
    engine can run is taken as if the manifest named that one.
    """
    parameters = sweep.listed(parameters)
    for part in set(skip).difference(SKIPPABLE):
        raise InputError(f'"{part}" cannot be skipped.{suggest(part, SKIPPABLE)}')
    if engine is not None and engine not in ENGINES:
        raise InputError(f'there is no engine "{engine}".{suggest(engine, ENGINES)}')
    if tests and "leakage" in skip:
        raise InputError("tests cannot be selected while leakage is skipped.")
    loaded = manifests.load(Path(manifest), root)
    chosen = selection.chosen_variants(loaded, variants)
    selection.check_tests(loaded, chosen, tests)
    loaded, chosen = overrides.swept(loaded, chosen, parameters)
    loaded = overrides.on_engine(loaded, engine)
    if quota is not None and "leakage" not in skip:
        asked = (loaded.variants[name] for name in chosen)
        quota.check_traces(variant for variant in asked if isinstance(variant, Variant))
    policy = policy or cluster.scope.policy
    if policy.confined and not policy.required and (why := runner.why_unconfined()):
        sandbox.warn_once(why)
    meter = quota.meter() if quota else None
    turns = threading.Semaphore(2 + cluster.worker_count() // 8)
    # A baseline that was not asked for is measured only as far as the comparison needs.
    baselines = (_baseline(loaded, name) for name in chosen)
    skips = {name: {*skip, "leakage"} for name in baselines if name}
    skips |= {name: {*skip} for name in chosen}

    def measure(view: Cluster, name: str) -> Findings:
        if isinstance(variant := loaded.variants[name], InputError):
            return Findings(problems=[Problem.of(variant)])
        try:
            budgets.validate_views(variant.spec)
        except InputError as error:
            return Findings(problems=[Problem.of(variant.locate(error))])
        steps = Steps(variant, view, listener, meter=meter, turns=turns)
        left = selection.unselected(variant.spec, tests)
        return VariantEvaluation(steps, loaded.repository, skips[name], seed, left).run()

    with (
        usage.hold(paths.cache_dir()),
        cluster.scoped(cancel=cancel, log=log, policy=policy) as view,
    ):
        tasks = [functools.partial(measure, view, name) for name in skips]
        measured = view.scope.result(view.scope.submit(lambda: side_by_side(tasks)))
    found = dict(zip(skips, measured, strict=True))
    results = {name: _conclude(name, loaded, found, skip, cluster.store) for name in chosen}
    result = Result(project=loaded.project, seed=seed, tools=toolchain.versions(), variants=results)
    if quota is not None:
        quota.check_result(result)
    return result


def _baseline(manifest: Manifest, name: str) -> str | None:
    variant = manifest.variants[name]
    return variant.spec.baseline if isinstance(variant, Variant) else None


def _side(variant: Variant, found: Findings, manifest: Manifest, store: Store) -> Side:
    built = found.top is not None
    return Side(variant.spec, found, digests(variant, manifest.repository, store) if built else {})


def _conclude(
    name: str,
    manifest: Manifest,
    found: Mapping[str, Findings],
    skip: Collection[str],
    store: Store,
) -> VariantResult:
    variant, own = manifest.variants[name], found[name]
    if isinstance(variant, InputError):
        return VariantResult(status="error", problems=own.problems)
    spec, notes = variant.spec, list(own.notes)
    ours = _side(variant, own, manifest, store)
    metrics, baseline_areas, performance = figures(own, spec), {}, own.performance
    if spec.baseline is not None:
        other, theirs = manifest.variants[spec.baseline], found[spec.baseline]
        if isinstance(other, Variant):
            baseline = _side(other, theirs, manifest, store)
            metrics |= ratios(ours, baseline)
            baseline_areas = areas(ours, baseline)
            performance = with_speedups(ours, baseline)
            notes += caveats(ours, baseline)
        if theirs.problems:
            why = theirs.problems[0].message.splitlines()[0]
            notes.append(f'The baseline "{spec.baseline}" was not measured in full: {why}')
    metrics = kept(metrics, own, spec)
    tests = [own.leakage[test] for test in spec.leakage if test in own.leakage]
    attacks = [own.attacks[attack] for attack in spec.attacks if attack in own.attacks]
    measured = not own.problems
    limits = budgets.judge_all(spec, own, metrics, skip) if measured else []
    held = all(test.passed for test in tests) and all(limit.state != "broken" for limit in limits)
    held &= all(attack.passed for attack in attacks)
    status: Status = "pass" if held and not own.problems else "fail"
    return VariantResult(
        status="error" if any(problem.kind != "check" for problem in own.problems) else status,
        on_spike=spec.spike is not None,
        baseline=spec.baseline,
        metrics=metrics,
        area=own.area,
        baseline_areas=baseline_areas,
        fpga=own.fpga,
        views=own.views,
        performance=performance,
        leakage=tests,
        attacks=attacks,
        budgets=limits,
        problems=sorted(set(own.problems), key=lambda problem: problem.message),
        outputs_checked=own.outputs_checked,
        skipped=[part for part in SKIPPABLE if part in skip],
        unselected=own.unselected,
        unobserved=own.unobserved,
        notes=notes,
        inputs=dict(sorted(own.inputs.items())),
        definition=define(spec, own.top, ours.digests),
    )
