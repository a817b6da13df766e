"""``make calibration``: how often the verdict is wrong, over 200 seeds.

Exits with 1 if a sound design fails, or if a leak of the size that a pass claims to have been able
to see is found fewer than 145 times.
"""

import collections
import functools
import math
import sys
from dataclasses import replace
from pathlib import Path

from leakline import Cluster, manifest
from leakline.evaluation.build import Build
from leakline.evaluation.plan import inconclusive, plan
from leakline.evaluation.steps import Steps
from leakline.leakage.experiment import Experiment
from leakline.leakage.shards import Shard
from leakline.progress import ignore
from leakline.result import LeakageResult

SEEDS = range(1, 201)
FEWEST_FOUND = 145

# A random byte toggles 4 bits on average, with a variance of 2, and the fixed value toggles none.
DIFFERENCE = 4
OWN_VARIANCE = (2 + 0) / 2
ROUNDING_VARIANCE = 1 / 12


@functools.cache
def built(name: str, cluster: Cluster) -> Build:
    loaded = manifest.load(Path(__file__).with_suffix(".yml"))
    variant = loaded.variants[name]
    if not isinstance(variant, manifest.Variant):
        raise variant
    return Build(Steps(variant, cluster, ignore), loaded.repository)


def run(name: str, cluster: Cluster, seed: int, noise: float = 0) -> LeakageResult:
    build = built(name, cluster)
    [(title, test)] = build.spec.leakage.items()
    planned = plan(title, build.spec, build.program(), seed)
    view = replace(planned.view, noise=noise)
    shard = Shard(build.simulator(), planned.stimuli[0], view, test.order, test.points == 2)
    experiment = Experiment(inconclusive(title, test, None), shard, test.traces)
    return experiment.run(cluster, lambda done, total: None).result


def tally(name: str, cluster: Cluster, noise: float = 0) -> collections.Counter[str]:
    results = [run(name, cluster, seed, noise) for seed in SEEDS]
    verdicts = collections.Counter(str(result.verdict) for result in results)
    full = max(results, key=lambda result: result.traces)
    print(
        f"{name:12} {full.traces:,} traces, {full.comparisons:,} comparisons, "
        f"threshold {full.threshold:.2f}, largest |t| {max(r.max_t or 0 for r in results):.2f}: "
        + ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common()),
        flush=True,
    )
    return verdicts


def main() -> int:
    with Cluster.local() as cluster:
        sound = [tally(name, cluster)["no-leak"] for name in ("dom-and", "five-shares")]
        # Under this much noise the test passes, and says what it could have seen.
        effect = run("known-leak", cluster, 0, noise=1e5).detectable_effect or math.nan
        noise = math.sqrt((DIFFERENCE / effect) ** 2 - OWN_VARIANCE - ROUNDING_VARIANCE)
        print(f"The stated effect is {effect:.4f} σ, which noise of {noise:.2f} gives.")
        found = tally("known-leak", cluster, noise)["leak"]
    return int(sound != [len(SEEDS)] * 2 or found < FEWEST_FOUND)


if __name__ == "__main__":
    sys.exit(main())
