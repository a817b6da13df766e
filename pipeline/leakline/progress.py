"""How an evaluation tells its caller what it is doing."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

__all__ = ["Event", "Listener", "State", "ignore"]

State = Literal["running", "done", "cached", "failed"]


@dataclass(frozen=True)
class Event:
    """The latest state of one step of one variant. ``variant`` is empty for shared steps."""

    variant: str
    step: str
    state: State
    done: int = 0
    total: int = 0
    """Traces to run, or 0 for a step whose length is unknown."""
    message: str = ""
    """Why the step failed."""


Listener = Callable[[Event], None]
"""Called from several threads."""


def ignore(event: Event) -> None:
    """The listener for callers that show no progress."""
