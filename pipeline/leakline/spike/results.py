"""Tells Spike's figures from those of RTL, where only the metrics are at hand."""

from collections.abc import Collection, Mapping
from typing import Literal

__all__ = ["counts_instructions", "speedup_in"]


def counts_instructions(metrics: Collection[str]) -> bool:
    """Whether a variant with these metrics has instructions in place of cycles."""
    return "instructions" in metrics and "cycles" not in metrics


def speedup_in(metrics: Mapping[str, float]) -> Literal["cycles", "instructions"] | None:
    """What a variant's speedup is a ratio of, if it has one."""
    if "speedup" not in metrics:
        return None
    return "instructions" if counts_instructions(metrics) else "cycles"
