"""Waveform files as one stream of traces. ``native/core/src/waveform`` does the counting."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from leakline import _native
from leakline.errors import InputError
from leakline.waveforms.fst import FstDecoder
from leakline.waveforms.names import Name, dotted, find_bit, nearest
from leakline.waveforms.stream import Stream

__all__ = ["Sampling", "Summary", "Trace", "Waveforms"]

_MOST_SAMPLES = 1 << 28
_SYNTAX = " of the waveform: "


@dataclass(frozen=True)
class Sampling:
    """How a waveform becomes traces."""

    clock: str | None = None
    trigger: str | None = None
    while_high: bool = False
    """A trace ends when the trigger falls, not when it next rises."""
    scope: tuple[str, ...] = ()
    granularity: Literal["design", "module", "signal"] = "design"
    weight: bool = False
    """Hamming weight, not distance."""
    most_samples: int = _MOST_SAMPLES
    """In one trace."""


@dataclass(frozen=True)
class Trace:
    file: Path
    samples: NDArray[np.uint32]
    """By cycle and observer. The first observer is the whole scope."""


@dataclass
class Summary:
    """Of all that has been read."""

    signals: int = 0
    """In the scope, with names that share an identifier counted once."""
    samples: int = 0
    toggles: int = 0
    """Of the signals in the scope."""
    toggles_outside: int = 0
    """Those of them that the trigger leaves in no trace."""
    unknown_bits: int = 0
    """Bits that were neither 0 nor 1, in the changes of every signal."""
    traces: int = 0
    clock: str | None = None
    trigger: str | None = None
    """The paths that were found."""
    warnings: list[str] = field(default_factory=list)


class Waveforms:
    """Files of one design. Iterate once; :attr:`observers` is set by the first trace."""

    def __init__(self, files: Sequence[Path], sampling: Sampling) -> None:
        self.files, self.sampling = files, sampling
        self.summary = Summary()
        self.observers: list[str] = []
        self.unclocked: list[Path] = []
        """Files in which the clock never rises."""
        self._names: list[tuple[str, int, int]] = []
        self._probes: tuple[int | None, int | None] | None = None

    def __iter__(self) -> Iterator[Trace]:
        with FstDecoder() as decoder:
            for file in self.files:
                with Stream(file, decoder) as stream, _explained(file, stream):
                    yield from self._read(file, stream)

    def _read(self, file: Path, stream: Stream) -> Iterator[Trace]:
        waveform, before = self._start(file, stream), self.summary.traces
        while (words := waveform.next_trace()) is not None:
            samples = np.frombuffer(words, np.uint32).reshape(-1, len(self.observers))
            self.summary.traces += 1
            self.summary.samples += len(samples)
            yield Trace(file, samples)
        self._finish(file, stream, waveform, empty=self.summary.traces == before)

    def _start(self, file: Path, stream: Stream) -> _native.Waveform:
        waveform, sampling = _declarations(file, stream), self.sampling
        names = waveform.names()
        if self._probes is None or names != self._names:
            if self._probes is not None:
                self._require_same_signals(file, names)
            self._names, self._probes = names, self._find_probes(file, list(map(Name._make, names)))
        waveform.start(
            granularity=sampling.granularity,
            scope=[dotted(pattern) for pattern in sampling.scope],
            clock=self._probes[0],
            trigger=self._probes[1],
            while_high=sampling.while_high,
            weight=sampling.weight,
            most_samples=sampling.most_samples,
        )
        for pattern in waveform.unmatched():
            if any(scope == pattern or scope.endswith(f".{pattern}") for scope in _empty(waveform)):
                raise InputError(f'{file} has no signal in the scope "{pattern}".')
            hint = nearest(pattern, waveform.scopes())
            raise InputError(f'{file} has no scope "{pattern}".{hint}')
        if self.observers and waveform.observers() != self.observers:
            raise InputError(
                f"{file} and {self.files[0]} order or join their signals differently.\n"
                "Write them with one simulator, or use --granularity design."
            )
        self.observers, self.summary.signals = waveform.observers(), waveform.observed_signals()
        return waveform

    def _find_probes(self, file: Path, names: list[Name]) -> tuple[int | None, int | None]:
        clock, trigger = (
            None if wanted is None else find_bit(file, role, wanted, names)
            for role, wanted in (("clock", self.sampling.clock), ("trigger", self.sampling.trigger))
        )
        if clock and trigger and clock.signal == trigger.signal:
            raise InputError(f"{file}: {clock.path} cannot be both the clock and the trigger.")
        self.summary.clock = clock.path if clock else None
        self.summary.trigger = trigger.path if trigger else None
        return clock.signal if clock else None, trigger.signal if trigger else None

    def _require_same_signals(self, file: Path, names: list[tuple[str, int, int]]) -> None:
        ours, theirs = ({(p, width) for p, _, width in each} for each in (names, self._names))
        if ours != theirs:
            path, width = odd = min(ours ^ theirs)
            has, lacks = (file, self.files[0]) if odd in ours else (self.files[0], file)
            raise InputError(
                f"The waveforms differ in their signals: {has} has {path} of width {width}, "
                f"and {lacks} does not."
            )
        if len({name[1] for name in names}) != len({name[1] for name in self._names}):
            raise InputError(
                f"The waveforms differ in their signals: {file} and {self.files[0]} "
                "do not give the same names one identifier."
            )

    def _finish(self, file: Path, stream: Stream, waveform: _native.Waveform, empty: bool) -> None:
        summary, warn = self.summary, self.summary.warnings.append
        toggles, outside, edges, unknown_bits = waveform.tally()
        summary.toggles += toggles
        summary.toggles_outside += outside
        summary.unknown_bits += unknown_bits
        if line := waveform.cut_at_line():
            warn(
                f"{file}:{line}: ends in mid-line as if cut short, and was read as far as it goes."
            )
        elif stream.cut_short:
            warn(f"{file}: is cut short, and was read as far as it goes.")
        if backwards := waveform.backwards():
            line, before, after = backwards
            warn(
                f"{_place(file, stream, line)}: time runs backwards, from {before} to {after}. "
                "The changes were taken in the order of the file."
            )
        if summary.clock and not edges:
            self.unclocked.append(file)
            warn(f"{file}: the clock {summary.clock} never rises.")
        if empty and summary.trigger:
            raise InputError(f"{file}: the trigger {summary.trigger} never rises.")
        if empty:
            if len(self.files) > 1:
                raise InputError(f"{file} ends after its declarations, so it holds no trace.")
            warn(f"{file}: ends after its declarations.")


def _declarations(file: Path, stream: Stream) -> _native.Waveform:
    newlines, size = 0, 0

    def read(most: int) -> bytes:
        nonlocal newlines, size
        content = stream.read(most)
        if counting:
            newlines, size = newlines + content.count(b"\n"), size + len(content)
        return content

    counting = True
    try:
        return _native.Waveform(read)
    except EOFError:
        what = "ends before $enddefinitions" if size or stream.cut_short else "is empty"
        place = _place(file, stream, newlines + 1)
        raise InputError(f"{place}: {what}, so it is cut short or not a waveform.") from None
    finally:
        counting = False


def _empty(waveform: _native.Waveform) -> list[str]:
    paths = [name[0] for name in waveform.names()]
    return [s for s in waveform.scopes() if not any(path.startswith(f"{s}.") for path in paths)]


def _place(file: Path, stream: Stream, line: int | str) -> str:
    return str(file) if stream.format == "FST" else f"{file}:{line}"


@contextlib.contextmanager
def _explained(file: Path, stream: Stream) -> Iterator[None]:
    try:
        yield
    except MemoryError as error:
        raise InputError(
            f"{file} is too large for memory: {error}.\n"
            "Narrow it with --clock, --trigger, --scope or a coarser --granularity."
        ) from None
    except ValueError as error:
        line, _, cause = str(error).removeprefix("line ").partition(_SYNTAX)
        if stream.format == "FST":
            raise stream.unreadable(f"it is damaged ({cause})") from None
        if cause.startswith("expected a declaration"):
            cause = f"is not a VCD, a gzipped VCD or an FST: {cause}"
        raise InputError(f"{file}:{line}: {cause}.") from None
