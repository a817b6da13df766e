"""Tells Spike's speedups from those of RTL, where only the metrics are at hand."""

from collections.abc import Mapping
from typing import Literal

__all__ = ["speedup_in"]


def speedup_in(metrics: Mapping[str, float]) -> Literal["cycles", "instructions"] | None:
    """What a variant's speedup is a ratio of, if it has one."""
    if "speedup" not in metrics:
        return None
    return "instructions" if "instructions" in metrics and "cycles" not in metrics else "cycles"
