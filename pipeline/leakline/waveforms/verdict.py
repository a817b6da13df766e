"""A leakage test on labelled traces from waveforms."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from leakline._native import Sums
from leakline.errors import InputError
from leakline.leakage.recorded import judge_recorded
from leakline.leakage.verdict import FEWEST_TRACES
from leakline.result import LeakageResult, Result, VariantResult
from leakline.waveforms.reading import Trace, Waveforms

__all__ = ["MOST_SAMPLES", "Halves", "Test", "assess"]

MOST_SAMPLES = 1 << 25
"""In one trace. No sums of more would fit in memory, so reading stops there."""

_GROUPS = ("fixed", "random")
_FEWEST_IN_GROUP = 100
_WARNINGS_SHOWN = 10
_NARROW = "Narrow it with --clock, --while-high, --scope, a coarser --granularity or --points 1."


@dataclass(frozen=True)
class Test:
    order: int = 1
    points: int = 1
    excluded: Sequence[tuple[int, int]] = ()
    """The first and the last cycle of each window."""


@dataclass(frozen=True)
class Halves:
    """A group's even-numbered traces are in one half, and its odd-numbered ones in the other."""

    sums: tuple[Sums, Sums]
    counts: list[int]
    """By group."""

    @classmethod
    def of(cls, labelled: Iterable[tuple[int, Trace]], test: Test) -> "Halves":
        sums: list[Sums] = []
        counts = [0, 0]
        for group, trace in labelled:
            samples = trace.samples.copy()
            for first, last in test.excluded:
                samples[first : last + 1] = 0
            try:
                if not sums:
                    sums = [Sums(samples.shape[1], test.order, test.points == 2) for _ in range(2)]
                sums[counts[group] % 2].add(group, samples.ravel())
            except MemoryError as error:
                raise InputError(f"The test is too large for memory: {error}.\n{_NARROW}") from None
            counts[group] += 1
        if not sums:
            raise InputError("The waveforms hold no trace.")
        return cls((sums[0], sums[1]), counts)


def assess(waveforms: Waveforms, halves: Halves, test: Test) -> Result:
    """For waveforms that have been read into ``halves``. The result has one variant."""
    sampling, summary = waveforms.sampling, waveforms.summary
    if waveforms.unclocked:
        raise InputError(f"{waveforms.unclocked[0]}: the clock {summary.clock} never rises.")
    longest = max(max(half.lengths(group), default=0) for half in halves.sums for group in (0, 1))
    for first, last in test.excluded:
        if first >= longest:
            raise InputError(f"--exclude {first}-{last}: the last cycle is {longest - 1}.")
    blank = LeakageResult(
        name="fixed-versus-random",
        verdict="inconclusive",
        granularity=sampling.granularity,
        power="hamming-weight" if sampling.weight else "hamming-distance",
        scope=list(sampling.scope),
        excluded=list(test.excluded),
        order=test.order,
        points=test.points,
        notes=_notes(waveforms),
    )
    try:
        _require_both_groups(halves.counts)
        judged = judge_recorded(blank, halves.sums, waveforms.observers)
    except InputError as error:
        raise InputError(f"There is no verdict: {error}") from None
    if judged.detectable_effect is not None:
        # The formula is for groups of one size, and here the user chose them.
        fixed, random = halves.counts
        effect = judged.detectable_effect * (fixed + random) / (2 * (fixed * random) ** 0.5)
        judged = judged.model_copy(update={"detectable_effect": effect})
    warnings = summary.warnings[:_WARNINGS_SHOWN]
    if more := len(summary.warnings) - len(warnings):
        warnings.append(f"There are {more:,} more warnings.")
    variant = VariantResult(
        status="pass" if judged.passed else "fail", leakage=[judged], notes=warnings
    )
    return Result(project="waveforms", seed=0, variants={waveforms.observers[0]: variant})


def _require_both_groups(counts: list[int]) -> None:
    for name, count in zip(_GROUPS, counts, strict=True):
        if count < _FEWEST_IN_GROUP:
            raise InputError(
                f"a test needs {FEWEST_TRACES:,} traces, with {_FEWEST_IN_GROUP} in each group. "
                f"There are {sum(counts):,}, with {count:,} in the {name} group."
            )


def _notes(waveforms: Waveforms) -> list[str]:
    summary = waveforms.summary
    notes = [
        "The traces come from another simulator. Outputs were not checked, and only what it "
        f"dumped was observed: {summary.signals:,} signals."
    ]
    if summary.clock is None:
        notes.append(
            "No clock was named, so a cycle is one time step. "
            "Traces line up only if the waveform lists the same steps for each."
        )
    if summary.unknown_bits:
        notes.append(
            f"{summary.unknown_bits:,} bits were neither 0 nor 1. "
            "A change to or from such a bit is not a toggle, and was not assessed."
        )
    if summary.toggles_outside:
        notes.append(
            f"{summary.toggles_outside:,} of {summary.toggles:,} toggles lie outside the traces "
            "that the trigger marks, and were not assessed."
        )
    return notes
