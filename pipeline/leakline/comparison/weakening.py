"""Which changes to a variant's definition weaken its checks. Every key is decided here."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from leakline.comparison import rules, steps
from leakline.comparison.costs import Stakes
from leakline.comparison.rules import (
    Json,
    Loss,
    Rule,
    harmless,
    not_lowered,
    not_raised,
    once_set,
    same,
)
from leakline.comparison.spelling import ABSENT_CHECK_RUNS

__all__ = ["Change", "Path", "Policy", "between", "changes", "policy"]

Path = tuple[str, ...]

_DESIGN = ("extends", "sources", "include", "parameters", "defines", "vhdl")
_CHECKS = ("leakage", "attacks", "vectors", "reference", "budgets")


@dataclass(frozen=True)
class Change:
    path: Path
    loss: Loss | None
    """None if nothing is weaker."""


@dataclass(frozen=True)
class Named:
    """Sections by name, to which more may be added."""

    policy: "Policy"
    renamable: bool = True
    reserved: Collection[str] = ()
    """Names that stand for something else until a section takes them."""


Policy = Mapping[str, "Rule | Policy | Named | None"]
"""By key. None is for what is part of the design and not of its checks, or is judged elsewhere.

A key that is not listed comes from a later version, and any change to it is a weakening.
"""


def _same_if_known(old: Any, new: Any) -> Loss | None:
    return same(old, new) if old and new else None


def _stays_data(old: Any, new: Any) -> Loss | None:
    return Loss("was turned on", old, new) if new and not old else None


def _no_fewer_runs(old: int | None, new: int | None) -> Loss | None:
    loss = not_lowered(old or ABSENT_CHECK_RUNS, new or ABSENT_CHECK_RUNS)
    return loss and replace(loss, kept=old)


_TEST: Policy = {
    "fixed": rules.kept_items,
    "constant": same,
    "traces": not_lowered,
    "order": not_lowered,
    "points": not_lowered,
    "model": rules.ranked("toggles", "glitches", "probing"),
    **dict.fromkeys(("engine", "netlist", "delays", "weights"), same),
    "granularity": rules.ranked("design", "module", "signal"),
    "scope": rules.scope,
    "exclude": rules.exclusions,
    "hold": same,
    "back_to_back": once_set,
    "power": same,
    "noise": not_raised,
    "randomness": same,
    "expect": same,
}

_ATTACK: Policy = {
    **dict.fromkeys(("kind", "algorithm", "function", "value", "key", "secret", "subkey"), same),
    **dict.fromkeys(("guess_bits", "round", "intermediate", "hypothesis"), same),
    **dict.fromkeys(("fixed", "constant", "power", "randomness"), same),
    **dict.fromkeys(("model", "engine", "netlist", "delays", "weights"), same),
    "traces": not_lowered,
    "cycles": rules.observed_cycles,
    # An attack sums its scope, so a wider one is a noisier one.
    "scope": same,
    "noise": not_raised,
    "expect": once_set,
}

_VALUE: Policy = {
    **dict.fromkeys(("bits", "bytes", "shares", "sharing", "element", "modulus"), same),
    **dict.fromkeys(("endian", "layout", "output"), same),
    "random": _stays_data,
}

_FIRMWARE: Policy = {
    **dict.fromkeys(("sources", "include", "defines", "march", "memory", "mnemonics")),
    "core": rules.same_core,
    "target": same,
    "elf": same,
}


def policy(old: Json, new: Json, ratios: Collection[str] = ()) -> Policy:
    """``ratios`` are the metrics of other variants' budgets that have this one as baseline."""
    budgets, stakes = old.get("budgets", {}), Stakes(old, ratios)
    # With nothing checked, nothing can be hidden.
    guarded = bool(ratios) or any(old.get(key) for key in _CHECKS)
    driven = [step for key in ("setup", "steps") for step in old.get("drive", {}).get(key, ())]
    observed: Policy = {
        "top": same,
        "toplevel": _same_if_known,
        "liberty": same,
        "srams": rules.no_new_items,
        # Without a top, the core's target says which module is measured.
        "core": harmless if "top" in new else rules.same_core,
        **dict.fromkeys(("target", "flags", "mapping"), harmless if "top" in new else same),
        "values": Named(_VALUE, renamable=False, reserved={*steps.operands(driven)}),
        "drive": _drive(old, new, stakes),
        "firmware": _FIRMWARE,
    }
    return {
        **dict.fromkeys(_DESIGN),
        **(observed if guarded else dict.fromkeys(observed, harmless)),
        "spike": stakes.spike,
        "baseline": rules.same_variant if stakes.on_baseline else harmless,
        "operations": stakes.operations,
        "ppa": stakes.ppa,
        "digests": stakes.digests(new, guarded),
        "vectors": rules.kept_items,
        "reference": once_set,
        "reference_imports": None,
        "check_runs": _no_fewer_runs,
        "leakage": Named(_TEST),
        "attacks": Named(_ATTACK),
        "waivers": rules.waivers,
        "budgets": {metric: rules.budget(metric) for metric in {*budgets, *new.get("budgets", ())}},
    }


def _drive(old: Json, new: Json, stakes: Stakes) -> Policy:
    # What runs after one operation can wipe what the next would have met.
    repeats = old.get("drive", {}).get("warmup") or any(
        test.get("back_to_back") for test in old.get("leakage", {}).values()
    )
    return {
        **dict.fromkeys(("reset_cycles", "limit", "pc", "retire")),
        **dict.fromkeys(("clock", "reset", "tie", "random", "warmup", "buses", "cocotb"), same),
        "trap": once_set,
        "registers": steps.REGISTERS,
        "retire": stakes.retire,
        "setup": steps.rule((), may_grow=False),
        "steps": steps.rule(_marks(old) & _marks(new), may_grow=not (repeats or stakes.on_length)),
    }


def _marks(definition: Json) -> set[str]:
    windows = (
        w for test in definition.get("leakage", {}).values() for w in test.get("exclude") or ()
    )
    return {window[end] for window in windows for end in ("from", "to") if window.get(end)}


def between(old: Json, new: Json, ratios: Collection[str] = ()) -> list[Change]:
    try:
        return list(changes(old, new, policy(old, new, ratios)))
    except (AttributeError, LookupError, TypeError, ValueError):
        # A later version gave a key another shape, so only what is the same can be trusted.
        return list(changes(old, new, dict.fromkeys(_DESIGN)))


def changes(old: Json, new: Json, keys: Policy, at: Path = ()) -> Iterator[Change]:
    for key in sorted({*old, *new}):
        rule, before, after, path = keys.get(key, same), old.get(key), new.get(key), (*at, key)
        if rule is None or before == after:
            continue
        if isinstance(rule, Named):
            yield from _named(before or {}, after or {}, rule, path)
        elif isinstance(rule, Mapping):
            yield from changes(before or {}, after or {}, rule, path)
        else:
            yield Change(path, rule(before, after))


def _named(old: Json, new: Json, named: Named, at: Path) -> Iterator[Change]:
    for name in sorted({*old, *new}):
        path = (*at, name)
        if name not in old:
            hides = Loss("takes the place of a constant in the steps", None, new[name])
            yield Change(path, hides if name in named.reserved else None)
            continue
        if name in new:
            found = list(_section(old[name], new[name], named.policy, path))
        else:
            found = [Change(path, Loss("was removed", old[name], old[name]))]
        weaker = any(change.loss for change in found)
        if weaker and named.renamable and _lives_on(old[name], new, named.policy):
            found = [Change(path, None)]
        yield from found


def _lives_on(section: Json, others: Json, keys: Policy) -> bool:
    return any(
        not any(change.loss for change in _section(section, other, keys, ()))
        for other in others.values()
    )


def _section(old: Json, new: Json, keys: Policy, at: Path) -> Iterator[Change]:
    if keys is _TEST and new.get("model") != "toggles":
        keys = {**keys, "engine": harmless}  # Only one engine runs the other models.
    if keys is _TEST and new.get("granularity") == "design":
        keys = {**keys, "scope": same}  # One sum is tested, and all that joins it is noise.
    return changes(old, new, keys, at)
