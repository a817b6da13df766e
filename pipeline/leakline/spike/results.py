"""Tells the results of Spike from those of RTL."""

from collections.abc import Mapping
from typing import Literal

from leakline.result import VariantResult

__all__ = ["on_spike", "speedup_in"]


def on_spike(variant: VariantResult) -> bool:
    return "spike" in (variant.definition or {})


def speedup_in(metrics: Mapping[str, float]) -> Literal["cycles", "instructions"] | None:
    """What a variant's speedup is a ratio of, if it has one."""
    if "speedup" not in metrics:
        return None
    return "instructions" if "instructions" in metrics and "cycles" not in metrics else "cycles"
