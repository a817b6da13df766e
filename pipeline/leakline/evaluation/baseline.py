"""The metrics that set a variant against its baseline."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from leakline import parts
from leakline.errors import some
from leakline.evaluation.figures import figures
from leakline.evaluation.variant import Findings
from leakline.manifest.schema import VariantSpec
from leakline.performance.results import PerformanceResult, Region

__all__ = ["Side", "areas", "caveats", "ratios", "with_speedups"]


@dataclass(frozen=True)
class Side:
    spec: VariantSpec
    found: Findings
    digests: Mapping[str, str]

    def terms(self, view: str) -> tuple[object, ...]:
        """Views are alike if these are, whatever they and their files are called."""
        at, files = f"ppa.views.{view}", self.digests
        return (
            self.spec.ppa.all_views[view].mhz,
            files.get("liberty"),
            files.get(f"{at}.liberty", files.get("liberty")),
            files.get(f"{at}.constraints", files.get("ppa.constraints")),
        )

    @property
    def varies(self) -> bool:
        """Whether a count on Spike differs from run to run."""
        counted = self.found.performance
        regions = [counted.window, *counted.regions] if counted else []
        return any(region.instructions_range for region in regions)

    @property
    def runs(self) -> tuple[object, ...]:
        """Variants that agree in these are run on the same inputs."""
        given = [(name, value) for name, value in self.spec.values.items() if not value.output]
        return self.spec.check_runs, given

    @property
    def energies(self) -> dict[str, float]:
        return {view.name: view.power.energy_nj for view in self.found.views if view.power}

    @property
    def black_boxes(self) -> set[str]:
        area = self.found.area
        return {parts.inner_path(box.path, area) for box in area.black_boxes} if area else set()


def ratios(ours: Side, baseline: Side) -> dict[str, float]:
    own, theirs = (figures(side.found, side.spec) for side in (ours, baseline))
    compared = {}
    cost = "instructions" if ours.spec.spike else "cycles"
    if speedup := _speedup(ours, baseline, own.get(cost), theirs.get(cost)):
        compared["speedup"] = speedup
    if "area_um2" in own and theirs.get("area_um2"):
        compared["area_overhead_pct"] = 100 * (own["area_um2"] / theirs["area_um2"] - 1)
    for view, energy in ours.energies.items():
        if reference := _like(view, ours, baseline):
            compared[f"energy_ratio@{view}"] = energy / reference
    return compared


def with_speedups(ours: Side, baseline: Side) -> PerformanceResult | None:
    """Our counts. On Spike, each region that the baseline has too is set against it."""
    own, theirs = ours.found.performance, baseline.found.performance
    if own is None or theirs is None or not ours.spec.spike:
        return own

    def against(region: Region, other: Region | None) -> Region:
        speedup = other and _speedup(ours, baseline, region.instructions, other.instructions)
        return region.model_copy(update={"instruction_speedup": speedup})

    named = {region.name: region for region in theirs.regions}
    regions = [against(region, named.get(region.name)) for region in own.regions]
    return own.model_copy(update={"window": against(own.window, theirs.window), "regions": regions})


def _speedup(ours: Side, baseline: Side, own: float | None, theirs: float | None) -> float | None:
    if not (own and theirs) or bool(ours.spec.spike) != bool(baseline.spec.spike):
        return None
    return ours.spec.operations / baseline.spec.operations * theirs / own


def areas(ours: Side, baseline: Side) -> dict[str, float]:
    """The baseline's area of each of our modules, where that is known."""
    own, theirs = ours.found.area, baseline.found.area
    if own is None or theirs is None:
        return {}
    sizes = {parts.inner_path(module.path, theirs): module.area_um2 for module in theirs.modules}
    paths = {module.path: parts.inner_path(module.path, own) for module in own.modules}
    return {
        path: sizes.get(inner, 0)
        for path, inner in paths.items()
        if inner in sizes or not theirs.modules_left_out
    }


def caveats(ours: Side, baseline: Side) -> Iterator[str]:
    name = f'the baseline "{ours.spec.baseline}"'
    if bool(ours.spec.spike) != bool(baseline.spec.spike):
        yield (
            f"There is no speedup, as only one of this variant and {name} runs on Spike. "
            "Instructions cannot be set against cycles."
        )
    elif (ours.varies or baseline.varies) and ours.runs != baseline.runs:
        yield (
            f"The counts vary with the input, and {name} has other values or check_runs. "
            "So the speedup is of means over different inputs."
        )
    if ours.found.area and baseline.found.area:
        if ours.digests.get("liberty") != baseline.digests.get("liberty"):
            yield f"The area overhead is against another cell library, that of {name}."
        if apart := sorted(ours.black_boxes ^ baseline.black_boxes):
            yield f"Only one of this variant and {name} leaves out {some(apart)}."
    unlike = [view for view in ours.energies if _like(view, ours, baseline) is None]
    if unlike and baseline.energies:
        yield (
            f"Energy is not compared in {some(unlike)}, as {name} has no view with the same "
            "libraries, frequency and constraints."
        )


def _like(view: str, ours: Side, baseline: Side) -> float | None:
    """The baseline's energy in a view like ours."""
    terms = ours.terms(view)
    alike = (energy for name, energy in baseline.energies.items() if baseline.terms(name) == terms)
    return next(alike, None)
