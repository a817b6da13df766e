"""What a commit did, against another. Its JSON form is stored and published."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue

from leakline.comparison.spelling import stem
from leakline.metrics import find
from leakline.result import BudgetResult, Status, Verdict

__all__ = [
    "Comparison",
    "LeakageChange",
    "LeakageOutcome",
    "MetricChange",
    "ModuleChange",
    "Objection",
    "ObjectionKind",
    "Standard",
    "VariantComparison",
    "VariantStandard",
]

ObjectionKind = Literal[
    "problem", "leak", "inconclusive", "control", "attack", "budget", "missing-metric", "weakened"
]
"""``control`` is a test that expects a leak and found none."""


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)


class MetricChange(_Model):
    base: int | float | None = None
    value: int | float | None = None

    @property
    def delta(self) -> float | None:
        return None if self.base is None or self.value is None else self.value - self.base

    @property
    def percent(self) -> float | None:
        return None if self.delta is None or not self.base else 100 * self.delta / abs(self.base)

    def direction(self, metric: str) -> Literal["better", "worse", "same"] | None:
        if self.delta is None or (known := find(metric)) is None:
            return None
        if self.delta == 0:
            return "same"
        return "better" if (self.delta < 0) == (known.better == "lower") else "worse"


class ModuleChange(_Model):
    """Of one instance without those inside it, so that the changes add up."""

    path: str
    area_um2: MetricChange
    power_mw: MetricChange
    """In the first view."""


class LeakageOutcome(_Model):
    verdict: Verdict
    expect: Literal["leak", "no-leak"]
    waived: bool = False
    timing_leak: bool = False
    traces: int = 0
    max_t: float | None = None
    threshold: float | None = None


class LeakageChange(_Model):
    base: LeakageOutcome | None = None
    head: LeakageOutcome | None = None


class VariantComparison(_Model):
    status: Status
    """With the objections to this variant counted."""
    presence: Literal["kept", "added", "removed"] = "kept"
    """``kept`` too if there is no base."""
    metrics: dict[str, MetricChange] = {}
    modules: list[ModuleChange] = []
    """The few that moved most, the largest change first."""
    leakage: dict[str, LeakageChange] = {}
    unselected: int = 0
    """How many of its tests and attacks did not run, as only others were asked for."""
    budgets: list[BudgetResult] = []
    """With the relative ones judged."""


class Objection(_Model):
    """One reason to fail."""

    kind: ObjectionKind
    variant: str
    subject: str = ""
    """The test, attack or metric, or the key of the manifest."""
    message: str
    """One line of plain text that stands by itself, with the variant and any guilty line."""
    file: str | None = None
    """From the top of the repository, or ``library:path``."""
    line: int | None = None
    new: bool | None = None
    """Whether the base was free of it. None if there is no base."""
    id: str | None = None
    """Set if a maintainer may accept it. The same change to the same standard has the same id."""
    accepted: bool = False

    def concerns(self, variant: str) -> bool:
        """One that can be accepted is told once for a whole sweep."""
        return stem(variant) == stem(self.variant) if self.id else variant == self.variant


class Comparison(_Model):
    format: Literal[1] = 1
    status: Status
    """The gate's verdict: ``pass`` only if every objection was accepted."""
    has_base: bool
    variants: dict[str, VariantComparison]
    objections: list[Objection] = []
    """The gravest first."""
    notes: list[str] = []
    """What could not be compared, or was compared under other tools or another seed."""

    @property
    def open(self) -> list[Objection]:
        return [objection for objection in self.objections if not objection.accepted]


class VariantStandard(_Model):
    definition: dict[str, JsonValue] | None = None
    """As :attr:`leakline.result.VariantResult.definition`."""
    metrics: list[str] = []
    since: str = ""
    """Names the result that set it, so that an acceptance does not outlive what it was for."""
    origins: dict[str, str] = {}
    """Likewise for each key that has changed, and under ``""`` for the rest. Ids are made from
    these, so that an objection keeps its id while other keys change."""
    skipped: list[Literal["ppa", "leakage"]] = []
    """What need not be run."""
    unobserved: list[str] | None = None
    """The signals that may be missing from the waveform, or None if that is not known."""
    black_boxes: list[str] | None = None
    """The instances and memories that PPA may leave out, or None if that is not known."""
    outline: dict[str, JsonValue] | None = None
    """What a result with no definition showed of its checks."""


class Standard(_Model):
    """The checks that a commit must keep: its base's, less no weakening that was not accepted."""

    variants: dict[str, VariantStandard] = {}
    values: dict[str, dict[str, int | float]] = {}
    """The last value of each variant's metrics, for a relative budget whose base lacks one."""

    def of(self, variant: str) -> VariantStandard | None:
        """A point of a sweep that has none of its own takes its variant's, or another point's."""
        alike = (name for name in self.variants if stem(name) == stem(variant))
        for name in (variant, stem(variant), *alike):
            if name in self.variants:
                return self.variants[name]
        return None
