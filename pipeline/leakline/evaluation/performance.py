"""Counts the cycles and instructions of a variant's firmware."""

import statistics

from leakline.evaluation.build import Build
from leakline.performance.markers import read_markers
from leakline.performance.results import PerformanceResult, Region
from leakline.performance.stage import WINDOW, Profile
from leakline.sim.elf import Image
from leakline.stages.check import Check

__all__ = ["measure", "sizes"]


def sizes(image: Image) -> dict[str, int]:
    """The metrics of the firmware's image."""
    return {"code_bytes": image.code_bytes, "data_bytes": image.data_bytes}


def measure(build: Build, check: Check) -> PerformanceResult | None:
    """None for a block, and for firmware that has nothing to count but its window's cycles."""
    image, ports = build.image(), tuple(build.spec.drive.retire)
    if image is None or not (ports or image.markers):
        return None
    with build.steps.step("instructions") as step:
        read_markers(image.markers)
        cycles = step.run(check).cycles
        if ports:
            varies = min(cycles) != max(cycles)
            stage = Profile(check.simulator, image.tree, ports, check.stimulus, len(cycles), varies)
            return step.run(stage).result
    return PerformanceResult(
        window=Region(name=WINDOW, calls=1, cycles=statistics.mean(cycles)),
        runs=len(cycles),
        notes=["The firmware's regions are not counted, as the manifest has no drive.retire."],
    )
