"""What an evaluation found. Its JSON form is the stored and published format."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from leakline.errors import EXIT_STATUS, ErrorKind, LeaklineError

__all__ = [
    "FORMAT",
    "T_LIMIT",
    "BudgetResult",
    "Checkpoint",
    "LeakageResult",
    "Peak",
    "Problem",
    "Result",
    "Source",
    "Status",
    "TTrace",
    "VariantResult",
    "Verdict",
]

FORMAT = 1

T_LIMIT = 1e6
"""Stands for the infinite t of a column that holds a different constant in each group."""

Status = Literal["pass", "fail", "error"]
Verdict = Literal["leak", "no-leak", "inconclusive"]


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)


class Problem(_Model):
    """Why a variant could not be evaluated in full."""

    kind: ErrorKind
    message: str

    @classmethod
    def of(cls, error: LeaklineError) -> "Problem":
        # Tools quote their input, and Postgres stores neither NUL nor lone surrogates.
        text = str(error).encode(errors="replace").decode().replace("\0", "\ufffd")
        return cls(kind=error.kind, message=text)


class Source(_Model):
    """A signal to blame for a leak."""

    signal: str
    cycle: int
    t: float
    file: str | None = None
    line: int | None = None


class Peak(_Model):
    """The largest confirmed crossing of one module or signal."""

    where: str
    cycle: int
    t: float


class Checkpoint(_Model):
    traces: int
    max_t: float
    threshold: float


class TTrace(_Model):
    """Welch's t against the cycle. A point of a long trace is the extreme of several cycles."""

    cycles_per_point: int = 1
    design: list[float]
    """For the toggles of the whole design."""
    strongest: list[float]
    """For whichever module or signal has the largest |t| in that cycle."""


class LeakageResult(_Model):
    name: str
    verdict: Verdict
    expect: Literal["leak", "no-leak"] = "no-leak"
    reason: str | None = None
    """Why the verdict is ``inconclusive``."""
    model: str = "toggles"
    granularity: str = "module"
    randomness: Literal["on", "off"] = "on"
    order: int = 1
    traces: int = 0
    """The traces behind ``max_t``. A leak was confirmed on as many again."""
    max_t: float | None = None
    threshold: float | None = None
    comparisons: int = 0
    timing_leak: bool = False
    detectable_effect: float | None = None
    """The smallest difference of means, in standard deviations, seen nine times in ten."""
    peaks: list[Peak] = []
    sources: list[Source] = []
    checkpoints: list[Checkpoint] = []
    t_trace: TTrace | None = None
    notes: list[str] = []
    """What the verdict does not cover."""

    @property
    def passed(self) -> bool:
        return self.verdict == self.expect


class BudgetResult(_Model):
    metric: str
    limit: str
    """As the manifest has it."""
    state: Literal["held", "broken", "skipped"]
    detail: str


class VariantResult(_Model):
    status: Status
    baseline: str | None = None
    metrics: dict[str, int | float] = {}
    """By the names in :data:`leakline.metrics.METRICS`."""
    leakage: list[LeakageResult] = []
    budgets: list[BudgetResult] = []
    problems: list[Problem] = []
    outputs_checked: int = 0
    """Runs whose outputs agreed with a vector or the reference."""
    skipped: list[Literal["ppa", "leakage"]] = []
    unobserved: list[str] = []
    """Signals that the simulator could not put in the waveform."""
    notes: list[str] = []
    inputs: dict[str, str] = {}
    """SHA-256 of what was evaluated: ``rtl``, ``firmware`` and ``variant``."""


class Result(_Model):
    format: Literal[1] = 1
    project: str
    seed: int
    tools: dict[str, str] = {}
    """Version by tool."""
    variants: dict[str, VariantResult]

    @property
    def status(self) -> Status:
        """The worst status of any variant."""
        seen = {variant.status for variant in self.variants.values()}
        return "error" if "error" in seen else "fail" if "fail" in seen else "pass"

    @property
    def exit_status(self) -> int:
        """0 every check held, 1 a check failed, 2 bad input, 3 a tool failed."""
        problems = [problem for v in self.variants.values() for problem in v.problems]
        return max([int(self.status != "pass"), *(EXIT_STATUS[p.kind] for p in problems)])
