"""One attack of a manifest, from its keys to its result."""

from dataclasses import replace

from leakline.attacks.plan import Planner
from leakline.attacks.shards import MOST_BYTES, too_large
from leakline.errors import CheckError, InputError, Key
from leakline.evaluation import inputs
from leakline.evaluation.build import Build
from leakline.references import Script
from leakline.result import AttackResult
from leakline.stages.check import Check

__all__ = ["reject_suspect", "run_attack"]


def run_attack(name: str, build: Build, check: Check) -> AttackResult:
    attack, steps = build.spec.attacks[name], build.steps

    def load(text: str, at: tuple[Key, ...]) -> Script:
        return inputs.script(steps.variant, text, "function", at, build.checkout, build.store)

    with steps.step(f"attack {name}") as step:
        analysis = Planner(name, attack, check.simulator, check.stimulus.seed, load).analysis()
        traces, longest = analysis.shard.traces, max(step.run(check).cycles)
        kept = sum(len(range(longest)[a:b]) for a, b in traces.window) if traces.window else longest
        if (size := 8 * analysis.shard.width * kept) > MOST_BYTES:
            raise too_large(size, traces.at)
        result = analysis.run(steps.cluster, step.progress)
        if not result.found:
            # A design that goes wrong on this attack's own inputs may have done nothing at all.
            checked = step.run(replace(check, stimulus=traces.stimulus))
            for unread in sorted(attack.fixed.keys() & checked.unread):
                raise InputError(
                    f'has an attack that fixes "{unread}", which the firmware does not read in '
                    "all its shares before the window closes.",
                    (*traces.at, "fixed"),
                )
    expect = None if attack.expect is None else attack.expect == "leak"
    return result.model_copy(update={"expect": expect})


def reject_suspect(result: AttackResult) -> None:
    """Fifteen bytes of a key are no recovery, and no pass either."""
    if result.suspect and result.expect is False:
        sign = "part of the key" if result.kind == "cpa" else "a crossing that did not recur"
        raise CheckError(
            f'expects no leak of the attack "{result.name}", which found {sign}.',
            ("attacks", result.name, "expect"),
        )
