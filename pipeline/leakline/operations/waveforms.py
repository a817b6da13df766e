"""Other simulators' waveforms: ``leakline traces``."""

import contextlib
import dataclasses
import os
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal, SupportsInt, TypeVar

from leakline.errors import InputError, suggest
from leakline.operations.arguments import Location, Names, check_writable, names, whole
from leakline.operations.trace_set import TraceSet
from leakline.waveforms.export import Exported, Exporter
from leakline.waveforms.files import expand
from leakline.waveforms.labels import Labels
from leakline.waveforms.reading import Sampling, Trace, Waveforms

if TYPE_CHECKING:
    from leakline.operations.outcome import Outcome
    from leakline.result import Result

__all__ = ["Recording", "assess_waveforms", "read_waveforms"]

_Group = TypeVar("_Group", bound=int | None)
_Files = Location | Iterable[Location]
_Labels = Location | Iterable[SupportsInt | str]
_Granularity = Literal["design", "module", "signal"]

_GRANULARITIES = ("design", "module", "signal")


def read_waveforms(
    files: _Files,
    *,
    labels: _Labels | None = None,
    clock: str | None = None,
    scope: Names = (),
    trigger: str | None = None,
    while_high: bool = False,
    weight: bool = False,
) -> TraceSet:
    """The power traces of VCD or FST files, or of folders of them, as ``leakline traces`` counts.

    ``labels`` is a file, or each trace's group: 0 or "fixed", 1 or "random".
    """
    sampling = Sampling(clock, trigger, while_high, tuple(names(scope)), weight=weight)
    with _warned(Recording(files, sampling, labels)) as recording:
        return TraceSet.of(recording.traces())


def assess_waveforms(
    files: _Files,
    *,
    labels: _Labels,
    clock: str | None = None,
    scope: Names = (),
    trigger: str | None = None,
    while_high: bool = False,
    weight: bool = False,
    order: int = 1,
    points: Literal[1, 2] = 1,
    granularity: _Granularity = "module",
    exclude: Iterable[tuple[int, int]] = (),
    out: Location | None = None,
) -> "Outcome":
    """Test waveforms for leakage, as ``leakline traces --labels`` does. No trace is kept.

    ``exclude`` has the first and the last cycle of each window that is left out.
    """
    from leakline.comparison import compare
    from leakline.operations.outcome import Outcome, write_beside_waveforms

    if out is not None:
        check_writable(Path(out))
    sampling = Sampling(clock, trigger, while_high, tuple(names(scope)), weight=weight)
    with _warned(Recording(files, sampling, labels)) as recording:
        result = recording.assess(order, points, granularity, exclude)
    outcome = Outcome(result, compare(result))
    if out is not None:
        write_beside_waveforms(outcome, Path(out))
    return outcome


class Recording:
    """Waveforms with their labels, which are read once. ``export`` gets each trace meanwhile."""

    def __init__(
        self, files: _Files, sampling: Sampling, labels: _Labels | None, export: Path | None = None
    ) -> None:
        if sampling.while_high and sampling.trigger is None:
            raise InputError("--while-high needs --trigger.")
        given = [files] if isinstance(files, str | os.PathLike) else files
        if not (paths := expand([Path(file) for file in given])):
            raise InputError("No waveform is given.")
        self.waveforms, self._export = Waveforms(paths, sampling), export
        self._labels: Labels | None = None
        if isinstance(labels, str | os.PathLike):
            self._labels = Labels.read(Path(labels), paths, sampling.trigger is None)
        elif labels is not None:
            self._labels = Labels.listed(labels, paths, sampling.trigger is None)

    def traces(self) -> Iterator[Exported]:
        labelled: Iterable[tuple[int | None, Trace]] = ((None, it) for it in self.waveforms)
        if self._labels:
            labelled = self._labels.attach(self.waveforms)
        with self._exporter() as exporter:
            for group, trace in _exported(labelled, exporter):
                yield Exported(trace.samples[:, 0], group)

    def assess(
        self, order: int, points: int, granularity: _Granularity, exclude: Iterable[tuple[int, int]]
    ) -> "Result":
        from leakline.waveforms.verdict import MOST_SAMPLES, Halves, Test, assess

        if self._labels is None:
            raise InputError("A leakage test needs labels.")
        if granularity not in _GRANULARITIES:
            hint = suggest(granularity, _GRANULARITIES)
            raise InputError(f'There is no granularity "{granularity}".{hint}')
        windows = [(whole("exclude", a), whole("exclude", b, least=a)) for a, b in exclude]
        test = Test(whole("order", order, 1, 4), whole("points", points, 1, 2), windows)
        self.waveforms.sampling = dataclasses.replace(
            self.waveforms.sampling, granularity=granularity, most_samples=MOST_SAMPLES
        )
        with self._exporter() as exporter:
            halves = Halves.of(_exported(self._labels.attach(self.waveforms), exporter), test)
        return assess(self.waveforms, halves, test)

    @contextlib.contextmanager
    def _exporter(self) -> Iterator[Exporter | None]:
        with Exporter(self._export) if self._export else contextlib.nullcontext() as exporter:
            yield exporter
        self.waveforms.summary.warnings += exporter.warnings if exporter else []


def _exported(
    labelled: Iterable[tuple[_Group, Trace]], exporter: Exporter | None
) -> Iterator[tuple[_Group, Trace]]:
    for group, trace in labelled:
        if exporter:
            exporter.add(Exported(trace.samples[:, 0], group))
        yield group, trace


@contextlib.contextmanager
def _warned(recording: Recording) -> Iterator[Recording]:
    """Warnings are given even after an error, which they may explain."""
    try:
        yield recording
    finally:
        for warning in recording.waveforms.summary.warnings:
            warnings.warn(warning, stacklevel=4)
