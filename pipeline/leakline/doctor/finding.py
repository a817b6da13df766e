"""The outcome of one check."""

from dataclasses import dataclass
from typing import Literal, Self

__all__ = ["Finding", "State"]

State = Literal["ok", "pending", "warning", "problem"]
"""``pending`` is fetched on first use. With a ``warning`` runs work, but less well."""


@dataclass(frozen=True)
class Finding:
    name: str
    state: State
    detail: str
    remedy: str = ""

    @classmethod
    def problem(cls, name: str, error: object) -> Self:
        """From one of our messages, whose last line is the remedy."""
        detail, _, remedy = str(error).rpartition("\n")
        return cls(name, "problem", detail or remedy, remedy if detail else "")
