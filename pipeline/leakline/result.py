"""What an evaluation found. Its JSON form is the stored and published format."""

from typing import Any, Literal

from pydantic import JsonValue, model_validator

from leakline.errors import EXIT_STATUS, ErrorKind, LeaklineError, storable
from leakline.performance.results import PerformanceResult
from leakline.ppa.fpga.results import FpgaResult
from leakline.ppa.results import AreaResult, ViewResult
from leakline.stored import Stored

__all__ = [
    "FORMAT",
    "T_LIMIT",
    "AttackResult",
    "BudgetResult",
    "Checkpoint",
    "Earlier",
    "FixedValue",
    "HeatMap",
    "Instruction",
    "KeyRank",
    "LeakageResult",
    "NetlistUsed",
    "Peak",
    "Probes",
    "Problem",
    "Result",
    "Source",
    "Status",
    "TTrace",
    "Unselected",
    "VariantResult",
    "Verdict",
    "WaiverResult",
]

FORMAT = 1

T_LIMIT = 1e6
"""Stands for the infinite t of a column that holds a different constant in each group."""

Status = Literal["pass", "fail", "error"]
Verdict = Literal["leak", "no-leak", "inconclusive"]


class Problem(Stored):
    """Why a variant could not be evaluated in full."""

    kind: ErrorKind
    message: str

    @classmethod
    def of(cls, error: LeaklineError) -> "Problem":
        return cls(kind=error.kind, message=storable(str(error)))


class Instruction(Stored):
    """Where an instruction comes from in the firmware."""

    function: str | None = None
    file: str | None = None
    line: int | None = None
    text: str | None = None
    """That line."""
    approximate: bool = False
    """The pc is the last one fetched, which runs ahead, as the manifest names no ``pc`` signal."""


class Earlier(Stored):
    """The instruction whose value a signal held until it leaked."""

    cycle: int | None = None
    """In which the signal took that value, unless that was before the window."""
    pc: int | None = None
    instruction: str | None = None
    firmware: Instruction | None = None
    approximate: bool = False
    """The RTL's waveform lacks what leaks, as it does a gate. So this is just the cycle before."""


class Source(Stored):
    """One finding: where a leak starts, standing also for what it spreads to."""

    signal: str
    """Or a module, if no signal leaks alone."""
    cycle: int
    t: float
    second_cycle: int | None = None
    """For a leak in a pair of cycles."""
    gate: str | None = None
    """The netlist's name for what leaks, if the RTL has none. ``signal`` is then what it feeds."""
    file: str | None = None
    line: int | None = None
    """Of the statement that drives the signal, or else of its declaration."""
    text: str | None = None
    """That line."""
    downstream: int = 0
    """Leaking signals that this one feeds."""
    alike: int = 0
    """Other instances of the same line that leak too."""
    others: list[str] = []
    """A few of those two kinds, the strongest first."""
    second_signal: str | None = None
    """Where the other of two probes is."""
    sees: list[str] = []
    """For probing, the registers and inputs behind the probe or probes that are not constant."""
    pc: int | None = None
    instruction: str | None = None
    firmware: Instruction | None = None
    earlier: Earlier | None = None
    """Only for masked firmware, where the two values may be shares of one secret."""


class Peak(Stored):
    """The largest confirmed crossing of one module or signal."""

    where: str
    cycle: int
    t: float
    second_cycle: int | None = None


class Checkpoint(Stored):
    """Those before the last that have under 2,048 traces only show how |t| grows."""

    traces: int
    max_t: float
    threshold: float


class TTrace(Stored):
    """Welch's t against the cycle. A point of a long trace is the extreme of several cycles."""

    order: int = 1
    points: int = 1
    """If 2, a cycle shows the extreme of the pairs that it is in."""
    cycles_per_point: int = 1
    design: list[float]
    """For the toggles of the whole design."""
    strongest: list[float]
    """For whichever module or signal has the largest |t| in that cycle."""


class HeatMap(Stored):
    """The largest |t| by module and cycle, for the modules where it is largest."""

    cycles_per_point: int = 1
    rows: list[str]
    t: list[list[float]]


class FixedValue(Stored):
    """How the test went for one of its fixed values."""

    values: dict[str, str]
    verdict: Verdict
    max_t: float


class WaiverResult(Stored):
    where: str
    cycles: str | None = None
    """As the manifest has them, or None for all."""
    reason: str
    expires: str | None = None
    state: Literal["leaks", "unused", "expired"]
    """``unused`` if no leak was found there. An ``expired`` waiver is not applied."""
    max_t: float | None = None


class NetlistUsed(Stored):
    """What the netlist engine simulated."""

    kind: Literal["rtl", "mapped", "file"]
    file: str | None = None
    """As the manifest has it."""
    gates: int
    storage: int
    """Flip-flops and latches."""
    weights: Literal["unit", "load"] | None = None
    """None for probing, which counts no toggles."""
    delays: Literal["unit", "library"] | None = None
    """For glitches."""
    digest: str = ""
    """SHA-256 of the gates, with their names, delays and weights."""


class Probes(Stored):
    """What a probing test covered. A probe counts once in each cycle, and so does a pair."""

    count: int
    """Of those that see the same bits, one is counted. Those that see only constants are not."""
    summarised: int
    """Those that were too wide for a test of all that they see."""


class LeakageResult(Stored):
    name: str
    verdict: Verdict
    expect: Literal["leak", "no-leak"] = "no-leak"
    reason: str | None = None
    """Why the verdict is ``inconclusive``."""
    model: str = "toggles"
    engine: Literal["vcd", "netlist"] = "vcd"
    netlist: NetlistUsed | None = None
    """If the netlist engine ran."""
    granularity: str = "module"
    randomness: Literal["on", "off"] = "on"
    power: Literal["hamming-distance", "hamming-weight"] = "hamming-distance"
    noise: float = 0
    back_to_back: bool = False
    scope: list[str] = []
    hold: dict[str, str] = {}
    excluded: list[tuple[int, int]] = []
    """The first and last cycle of each window that was left out, in the first trace."""
    order: int = 1
    """For a leak the lowest order that failed, and otherwise the highest that was tested."""
    points: int = 1
    """Likewise: 2 if pairs of cycles gave the leak, or else were tested."""
    traces: int = 0
    """The traces behind ``max_t``, for each fixed value. A leak was confirmed on as many again."""
    fixed: list[FixedValue] = []
    """Those that ran. The figures are of the one that leaked, or else that had the largest |t|."""
    waived: bool = False
    """Every leak is under a waiver. The figures are then of the rest of the design."""
    waivers: list[WaiverResult] = []
    max_t: float | None = None
    threshold: float | None = None
    comparisons: int = 0
    probes: Probes | None = None
    """For probing, in which each t is the normal deviate that has the p-value of a χ² test."""
    timing_leak: bool = False
    detectable_effect: float | None = None
    """The smallest difference of means, in standard deviations, seen nine times in ten."""
    peaks: list[Peak] = []
    sources: list[Source] = []
    """The earliest first."""
    checkpoints: list[Checkpoint] = []
    t_trace: TTrace | None = None
    heat_map: HeatMap | None = None
    notes: list[str] = []
    """What the verdict does not cover."""

    @property
    def passed(self) -> bool:
        return self.verdict == self.expect or self.waived


class KeyRank(Stored):
    traces: int
    ranks: list[int]
    """For each part of the key, how many guesses score at least as well as the right one."""


class AttackResult(Stored):
    """An analysis beside TVLA."""

    name: str
    kind: Literal["cpa", "snr", "chi2"]
    target: str
    """In words, such as ``aes128, first-round S-box output``."""
    model: str = "toggles"
    engine: Literal["vcd", "netlist"] = "vcd"
    netlist: NetlistUsed | None = None
    traces: int
    found: bool
    """Whether the whole key was recovered, or else whether ``peak`` is above ``threshold``."""
    expect: bool | None = None
    """What ``found`` must be, if the manifest says."""
    cycles_per_point: int = 1
    by_cycle: list[float] = []
    """The right key's |correlation|, the SNR, or −log₁₀ p: the largest over the key's parts."""
    peak: float = 0
    peak_cycle: int = 0
    threshold: float | None = None
    key_ranks: list[KeyRank] = []
    """For CPA, as the traces grow."""
    key: str | None = None
    """For CPA, the best guess in hex."""
    recovered_after: int | None = None
    """The fewest traces from which on every part had rank 1."""
    suspect: bool = False
    """Not ``found``, yet part of the key stands out, or fresh traces did not confirm a crossing."""
    notes: list[str] = []

    @property
    def passed(self) -> bool:
        return self.expect is None or (self.expect == self.found and not self.suspect)


class BudgetResult(Stored):
    metric: str
    limit: str
    """As the manifest has it."""
    state: Literal["held", "broken", "skipped"]
    detail: str


class Unselected(Stored):
    """The tests and attacks of a variant that did not run, as only others were asked for."""

    leakage: list[str] = []
    attacks: list[str] = []

    @property
    def count(self) -> int:
        return len(self.leakage) + len(self.attacks)


class VariantResult(Stored):
    status: Status
    on_spike: bool = False
    """Its firmware ran on Spike: it has instructions in place of cycles, and no leakage or PPA."""
    baseline: str | None = None
    metrics: dict[str, int | float] = {}
    """By the names that :func:`leakline.metrics.find` knows."""
    area: AreaResult | None = None
    baseline_areas: dict[str, float] = {}
    """The baseline's µm² for the paths of ``area.modules``. 0 if it has no such module."""
    fpga: FpgaResult | None = None
    views: list[ViewResult] = []
    performance: PerformanceResult | None = None
    leakage: list[LeakageResult] = []
    attacks: list[AttackResult] = []
    budgets: list[BudgetResult] = []
    problems: list[Problem] = []
    outputs_checked: int = 0
    """Runs whose outputs agreed with a vector or the reference."""
    skipped: list[Literal["ppa", "leakage"]] = []
    unselected: Unselected | None = None
    """``status`` says nothing of these."""
    unobserved: list[str] = []
    """Signals that the simulator could not put in the waveform."""
    notes: list[str] = []
    inputs: dict[str, str] = {}
    """SHA-256 of what was evaluated: ``rtl``, ``firmware`` and ``variant``."""
    definition: dict[str, JsonValue] | None = None
    """The variant's section of the manifest, resolved and normalised, with the ``digests`` of its
    Liberty and SDC files. None if it is faulty."""

    @model_validator(mode="before")
    @classmethod
    def _infer_spike(cls, given: Any) -> Any:
        """A result from before ``on_spike`` shows it only in its definition."""
        definition = given.get("definition") if isinstance(given, dict) else None
        early = isinstance(definition, dict) and "spike" in definition
        return {"on_spike": True, **given} if early else given


class Result(Stored):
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
