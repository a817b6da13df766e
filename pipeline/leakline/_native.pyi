"""Types of the Rust extension in pipeline/native. Group 0 is fixed and group 1 is random.

Reading raises EOFError when the stream ends early, TimeoutError when it goes silent, MemoryError
when it is too large and ValueError when it is malformed.
"""

from collections.abc import Sequence
from datetime import timedelta
from typing import final

from leakline.sim.stimulus import Field
from leakline.sim.view import View

@final
class Stimulus:
    def __init__(
        self,
        keys: Sequence[bytes],
        fields: Sequence[Field],
        warmup: int,
        back_to_back: bool,
        randomness: bool,
    ) -> None: ...
    def groups(self, start: int, stop: int) -> bytes: ...
    def frames(self, start: int, stop: int) -> bytes: ...

@final
class Sums:
    def __init__(self, observers: int) -> None: ...
    @staticmethod
    def from_bytes(bytes: bytes) -> Sums: ...
    def to_bytes(self) -> bytes: ...
    def add(self, group: int, samples: Sequence[int]) -> None: ...
    def merge(self, other: Sums) -> None: ...
    def lengths(self, group: int) -> dict[int, int]: ...
    def reach(self, group: int) -> list[int]: ...
    def varies(self) -> bool: ...
    def welch_t(self) -> bytes:
        """Native doubles, cycle after cycle."""

@final
class Recorder:
    def __init__(
        self, descriptor: int, view: View, most_samples: int, patience: timedelta
    ) -> None: ...
    @property
    def observers(self) -> list[str]: ...
    @property
    def unmatched(self) -> list[str]: ...
    @property
    def excluded(self) -> list[tuple[int, int]]: ...
    def paths(self) -> list[str]: ...
    def sole_signals(self) -> list[tuple[list[str], int] | None]:
        """For each observer of one signal, that signal's names and width."""
    def record(self, number: int) -> bytes | None:
        """The next trace as native 32-bit words, or None if the simulator reports a fault."""
    def accumulate(self, sums: Sums, first: int, groups: bytes) -> None:
        """Add one trace for each byte of ``groups``, or fewer if the simulator reports a fault."""
