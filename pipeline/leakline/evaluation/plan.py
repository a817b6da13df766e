"""What a leakage test's keys mean for one variant."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from leakline.errors import InputError, Key, suggest
from leakline.evaluation.inputs import parse_values
from leakline.leakage.verdict import FEWEST_TRACES
from leakline.manifest.cycles import show_cycles
from leakline.manifest.schema import LeakageTest, VariantSpec, Waiver, Window
from leakline.manifest.steps import Step
from leakline.result import LeakageResult, WaiverResult
from leakline.sim.program import Program
from leakline.sim.stimulus import Stimulus
from leakline.sim.view import LAST_CYCLE, Moment, View

__all__ = ["Plan", "Waived", "inconclusive", "plan"]

_MOST_TRACES = 1 << 30


@dataclass(frozen=True)
class Waived:
    """One pattern of a waiver."""

    pattern: str
    waiver: Waiver
    at: tuple[Key, ...]

    @property
    def expired(self) -> bool:
        return self.waiver.expires is not None and self.waiver.expires < datetime.now(UTC).date()

    def result(self, max_t: float | None, limit: float) -> WaiverResult:
        waiver = self.waiver
        return WaiverResult(
            where=self.pattern,
            cycles=show_cycles(waiver.cycles) if waiver.cycles else None,
            reason=waiver.reason,
            expires=waiver.expires.isoformat() if waiver.expires else None,
            state="expired" if max_t is None else "leaks" if max_t > limit else "unused",
            max_t=max_t,
        )


@dataclass(frozen=True)
class Plan:
    program: Program
    view: View
    stimuli: list[Stimulus]
    """One for each fixed value."""
    applied: list[Waived]
    """In the order of the view's ``apart``."""
    expired: list[Waived]


def inconclusive(name: str, test: LeakageTest, reason: str | None) -> LeakageResult:
    """The result of a test that has not run."""
    same = ("expect", "model", "granularity", "randomness", "order", "points", "power", "noise")
    described = test.model_dump(include={*same, "back_to_back", "scope", "hold"})
    described["engine"] = "netlist" if test.on_netlist else "vcd"
    return LeakageResult(name=name, verdict="inconclusive", reason=reason, **described)


def plan(name: str, spec: VariantSpec, program: Program, seed: int) -> Plan:
    """``program`` is the test's own, with its ports held and its extra operation."""
    test, at = spec.leakage[name], ("leakage", name)
    if not FEWEST_TRACES <= test.traces <= _MOST_TRACES:
        bounds = f"{FEWEST_TRACES:,} to {_MOST_TRACES:,}"
        raise InputError(
            f"has a test of {test.traces:,} traces. One needs {bounds}.", (*at, "traces")
        )
    # A control must show its leak wherever that is.
    waivers = [
        Waived(pattern, waiver, ("waivers", index))
        for index, waiver in enumerate(spec.waivers if test.expect == "no-leak" else ())
        for pattern in (*waiver.signal, *waiver.module)
    ]
    applied: list[Waived] = []
    expired: list[Waived] = []
    for waived in waivers:
        (expired if waived.expired else applied).append(waived)
    view = View(
        granularity=test.granularity,
        scope=tuple(test.scope),
        apart=tuple((w.pattern, w.waiver.cycles or ((0, LAST_CYCLE),)) for w in applied),
        excluded=_windows(test, spec.drive.steps, program, (*at, "exclude")),
        weight=test.power == "hamming-weight",
        noise=test.noise,
        noise_seed=seed,
    )
    stimuli = [
        # Seeds are below 2^53, so no other seed's streams are these.
        _stimulus(fixed, test, spec, program, seed + (index << 53), at)
        for index, fixed in enumerate(_fixed_values(test, (*at, "fixed")))
    ]
    return Plan(program, view, stimuli, applied, expired)


def _fixed_values(test: LeakageTest, at: tuple[Key, ...]) -> list[dict[str, str]]:
    """Lists under several names go in step, and a single value goes with each."""
    if isinstance(test.fixed, list):
        assignments = test.fixed
    else:
        lengths = sorted({len(texts) for texts in test.fixed.values() if isinstance(texts, list)})
        if len(lengths) > 1:
            raise InputError(f"has lists of {lengths[0]} and {lengths[-1]} fixed values.", at)
        assignments = [
            {
                name: texts[index] if isinstance(texts, list) else texts
                for name, texts in test.fixed.items()
            }
            for index in range(lengths[0] if lengths else 1)
        ]
    if not assignments or not all(assignments):
        raise InputError("has a test with no fixed value, whose groups would be alike.", at)
    return assignments


def _stimulus(
    texts: Mapping[str, str],
    test: LeakageTest,
    spec: VariantSpec,
    program: Program,
    seed: int,
    at: tuple[Key, ...],
) -> Stimulus:
    inputs = program.inputs.by_name
    fixed = parse_values(texts, inputs, spec, "not an input", (*at, "fixed"))
    constant = parse_values(test.constant, inputs, spec, "not an input", (*at, "constant"))
    for name in fixed:
        if name in constant:
            raise InputError(f'has "{name}" as both fixed and constant.', (*at, "constant", name))
        if name in program.partial:
            why = (
                "its ports are held"
                if inputs[name].shares == 1
                else "some of its shares are held or never set"
            )
            raise InputError(
                f'fixes "{name}", but {why}, so the groups would be alike.', (*at, "fixed", name)
            )
    randomness = test.randomness == "on"
    return Stimulus(
        seed, tuple(fixed.items()), tuple(constant.items()), randomness, test.back_to_back
    )


def _windows(
    test: LeakageTest, steps: Sequence[Step], program: Program, at: tuple[Key, ...]
) -> tuple[tuple[Moment, Moment], ...]:
    moments: dict[str, Moment] = {"start": (False, 0), "end": (False, LAST_CYCLE)}
    moments |= {name: (True, number) for number, name in enumerate(program.marks)}
    order = list(
        dict.fromkeys(["start"] * ("start" not in program.marks) + [*program.marks, "end"])
    )
    windows: list[tuple[Moment, Moment]] = []
    for window in test.exclude:
        if window.cycles is not None:
            windows += [((False, start), (False, stop)) for start, stop in window.cycles]
            continue
        named = [name for name in (window.from_, window.to) if name is not None]
        for name in (name for name in named if name not in moments):
            hint = (
                "\nFor cycles, write {cycles: 0-2}." if name.isdecimal() else suggest(name, moments)
            )
            where = "its cocotb bench does not make" if program.host else "no step has in steps"
            raise InputError(f'excludes by the mark "{name}", which {where}.{hint}', at)
        if len(named) == 2 and order.index(named[0]) >= order.index(named[1]):
            raise InputError(f'excludes from "{named[0]}" to "{named[1]}", which is no later.', at)
        if window.to in program.marks and _stays_open(window, steps)[False]:
            raise InputError(
                f'excludes from "{window.from_}" to "{window.to}", which need not follow it.\n'
                "The rest of the trace would be left out. Put both marks in one list of steps.",
                at,
            )
        start = moments[window.from_] if window.from_ else (False, 0)
        windows.append((start, moments[window.to] if window.to else (False, LAST_CYCLE)))
    return tuple(windows)


def _stays_open(window: Window, steps: Sequence[Step]) -> tuple[bool, bool]:
    """Whether it may be open after ``steps``, if it was closed before them and if it was open.

    Branches pass their marks in any order.
    """
    state = (False, True)
    for step in steps:
        if step.mark is not None and step.mark in (window.from_, window.to):
            after = (step.mark == window.from_, step.mark == window.from_)
        elif step.steps:
            after = _stays_open(window, step.steps)
        elif step.together:
            from_closed, from_open = zip(
                *(_stays_open(window, b) for b in step.together), strict=True
            )
            after = (any(from_closed), any(from_closed) or all(from_open))
        else:
            continue
        state = (after[state[0]], after[state[1]])
    return state
