"""One test of one variant, built and ready to simulate."""

from dataclasses import dataclass
from pathlib import Path

from leakline import manifest as manifests
from leakline.cluster import Cluster
from leakline.errors import InputError, LeaklineError, suggest
from leakline.evaluation import DEFAULT_SEED
from leakline.evaluation.build import Build
from leakline.evaluation.engine import Engine
from leakline.evaluation.plan import plan
from leakline.evaluation.steps import Steps
from leakline.manifest import overrides
from leakline.manifest.simulated import ENGINES, EngineName, Simulated
from leakline.operations.arguments import choose, listening
from leakline.progress import Listener
from leakline.sim.session import Simulator
from leakline.sim.stimulus import Stimulus
from leakline.sim.view import View

__all__ = ["Choice", "Selected", "select"]


@dataclass(frozen=True)
class Choice:
    manifest: Path
    variant: str | None = None
    test: str | None = None
    """By default the first, or else random inputs."""
    fixed: int = 0
    seed: int = DEFAULT_SEED
    root: Path | None = None
    engine: EngineName | None = None
    """As for an evaluation."""


@dataclass(frozen=True)
class Selected:
    simulator: Simulator
    stimulus: Stimulus
    view: View


def select(
    choice: Choice, cluster: Cluster, progress: bool | Listener, *, rtl: bool = False
) -> Selected:
    """Builds what is missing. With ``rtl``, no test gets its netlist."""
    engine, seed = choice.engine, choice.seed
    if engine is not None:
        choose("engine", engine, dict.fromkeys(ENGINES))
    loaded = overrides.on_engine(manifests.load(choice.manifest, choice.root), engine)
    if choice.variant is None and len(loaded.variants) > 1:
        hint = suggest("", loaded.variants)
        raise InputError(f"name a variant with -v, or in Python with variant=.{hint}")
    variant = choose("variant", choice.variant, loaded.variants)
    if isinstance(variant, InputError):
        raise variant
    tests = variant.spec.leakage
    name = next(iter(tests), None) if choice.test is None else choice.test
    test = None if name is None else choose("test", name, tests)
    try:
        with listening(progress) as listener:
            build = Build(Steps(variant, cluster, listener), loaded.repository)
            if name is None or test is None:
                chosen = Engine.of(build, Simulated(engine=engine), (), build.program())
                return Selected(chosen.simulator, Stimulus(seed), View())
            planned = plan(name, build.spec, build.program(name), seed)
            keys = Simulated() if rtl else test
            if keys.model == "probing":
                message = "has a test of probing, which makes no power traces. Choose another."
                raise InputError(message, ("leakage", name, "model"))
            simulator = Engine.of(build, keys, ("leakage", name), planned.program).simulator
    except LeaklineError as error:
        raise variant.locate(error) from None
    if choice.fixed >= len(planned.stimuli):
        raise InputError(
            f'--fixed {choice.fixed}: "{name}" has values 0 to {len(planned.stimuli) - 1}'
        )
    return Selected(simulator, planned.stimuli[choice.fixed], planned.view)
