"""The ways in which an evaluation goes wrong, each with its exit status."""

import difflib
import heapq
from collections.abc import Iterable, Sequence
from typing import ClassVar, Literal

__all__ = [
    "EXIT_STATUS",
    "CancelledError",
    "CheckError",
    "DiskFullError",
    "ErrorKind",
    "InputError",
    "Key",
    "LeaklineError",
    "ToolError",
    "some",
    "storable",
    "suggest",
]

Key = str | int

ErrorKind = Literal["check", "input", "tool"]

EXIT_STATUS: dict[ErrorKind, int] = {"check": 1, "input": 2, "tool": 3}

_LONGEST_WORD = 120
_LONGEST_MESSAGE = 20_000
"""Messages quote what a design printed, and are stored and shown."""


class LeaklineError(Exception):
    """A failure whose message is written for the user, so no traceback is shown."""

    kind: ClassVar[ErrorKind]

    def __init__(self, message: str, at: tuple[Key, ...] | None = None) -> None:
        """``at`` is the path to the key of a variant that is to blame.

        Stages know no line numbers, so that moving a line rebuilds nothing. The variant adds them.
        """
        too_long = len(message) > _LONGEST_MESSAGE
        super().__init__(f"{message[: _LONGEST_MESSAGE - 1]}…" if too_long else message)
        self.at = at

    @property
    def exit_status(self) -> int:
        return EXIT_STATUS[self.kind]


class CheckError(LeaklineError):
    """The design was built and misbehaved: a wrong output, a hang or a trap."""

    kind = "check"


class InputError(LeaklineError):
    """The manifest, the sources or the arguments are at fault."""

    kind = "input"


class ToolError(LeaklineError):
    """A tool, a download or a worker failed on input that may well be sound."""

    kind = "tool"


class DiskFullError(ToolError):
    """A disk is full. It says nothing about the design."""


class CancelledError(LeaklineError):
    """The caller called the evaluation off. It says nothing about the design."""

    kind = "tool"

    def __init__(self, message: str = "the evaluation was cancelled") -> None:
        super().__init__(message)


def some(names: Sequence[str], most: int = 5) -> str:
    """The first few, and how many more there are."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def storable(text: str) -> str:
    """Without NUL and lone surrogates, which a design can print and Postgres refuses."""
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")


def _nearest(word: str, choices: Iterable[str]) -> list[str]:
    """Only the likeliest are compared in full, which takes up to cubic time in their length."""
    matcher = difflib.SequenceMatcher(b=word)

    def likeness(choice: str) -> float:
        matcher.set_seq1(choice)
        return matcher.quick_ratio()

    return difflib.get_close_matches(word, heapq.nlargest(20, choices, key=likeness), n=1)


def suggest(word: str, choices: Iterable[str]) -> str:
    """A line to append to an error: the nearest valid spelling, or else the choices."""
    known = sorted(choices)
    by_lower = {choice.lower(): choice for choice in known if len(choice) <= _LONGEST_WORD}
    if nearest := _nearest(word.lower()[: _LONGEST_WORD + 1], by_lower):
        return f'\nDid you mean "{by_lower[nearest[0]]}"?'
    if not known:
        return ""
    more = f" and {len(known) - 20} more" if len(known) > 20 else ""
    return f"\nChoose from: {', '.join(known[:20])}{more}."
