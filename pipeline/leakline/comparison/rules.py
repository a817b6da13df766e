"""How one key of a definition can be weakened.

A rule takes the key's value in the standard and in the head, either of which is None if absent.
It must be stable: given what it kept and the same head, it finds the same loss again.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from leakline import metrics
from leakline.comparison.limits import Limit
from leakline.comparison.spelling import canonical, distinct, stem
from leakline.errors import some

__all__ = [
    "Json",
    "Loss",
    "Rule",
    "budget",
    "exclusions",
    "harmless",
    "kept_items",
    "no_new_items",
    "not_lowered",
    "not_raised",
    "observed_cycles",
    "once_set",
    "ranked",
    "same",
    "same_core",
    "same_variant",
    "scope",
    "show",
    "waivers",
]

Json = dict[str, Any]

_FOREVER = 1 << 62
_LONGEST_SHOWN = 80


@dataclass(frozen=True)
class Loss:
    words: str
    """What happened, to follow the key's name."""
    kept: Any
    """What the standard holds until this is accepted: the stronger parts of both values."""
    what: Any
    """Tells this loss from any other of the same key."""


Rule = Callable[[Any, Any], Loss | None]


def show(value: Any) -> str:
    def spell(item: Any) -> str:
        if isinstance(item, dict):
            return "{" + ", ".join(f"{key}: {spell(item[key])}" for key in sorted(item)) + "}"
        if isinstance(item, list):
            return f"[{', '.join(map(spell, item))}]"
        if isinstance(item, bool):
            return str(item).lower()
        return "none" if item is None else f"{item:,}" if isinstance(item, int) else str(item)

    text = spell(value)
    return text if len(text) <= _LONGEST_SHOWN else f"{text[: _LONGEST_SHOWN - 1]}…"


def _some(texts: Iterable[str]) -> str:
    return some(list(texts), 3)


def _moved(verb: str, old: Any, new: Any) -> Loss:
    if new is None:
        return Loss(f"was removed (it was {show(old)})", old, [old, new])
    if old is None:
        return Loss(f"was set to {show(new)}", old, [old, new])
    return Loss(f"{verb} from {show(old)} to {show(new)}", old, [old, new])


def harmless(old: Any, new: Any) -> None:
    """The standard follows such a key, as other rules read it."""


def same(old: Any, new: Any) -> Loss | None:
    return None if old == new else _moved("changed", old, new)


def same_core(old: str | None, new: str | None) -> Loss | None:
    """A FuseSoC core's version is the design's."""
    alike = old and new and old.split(":")[:3] == new.split(":")[:3]
    return None if alike else same(old, new)


def same_variant(old: str | None, new: str | None) -> Loss | None:
    return same(old and stem(old), new and stem(new))


def once_set(old: Any, new: Any) -> Loss | None:
    return None if old is None else same(old, new)


def not_lowered(old: Any, new: Any) -> Loss | None:
    return _moved("fell", old, new) if (new or 0) < (old or 0) else None


def not_raised(old: Any, new: Any) -> Loss | None:
    return _moved("rose", old, new) if (new or 0) > (old or 0) else None


def ranked(*weakest_first: str) -> Rule:
    def rule(old: Any, new: Any) -> Loss | None:
        known = old in weakest_first and new in weakest_first
        stronger = known and weakest_first.index(new) > weakest_first.index(old)
        return None if stronger else same(old, new)

    return rule


def kept_items(old: list[Any] | None, new: list[Any] | None) -> Loss | None:
    present = set(map(canonical, new or ()))
    lost = distinct(item for item in old or () if canonical(item) not in present)
    if not lost:
        return None
    return Loss(f"lost {_some(map(show, lost))}", distinct([*lost, *(new or ())]), lost)


def no_new_items(old: list[str] | None, new: list[str] | None) -> Loss | None:
    added = [item for item in new or () if item not in (old or ())]
    return Loss(f"gained {_some(map(show, added))}", old, added) if added else None


def _covers(pattern: str, other: str) -> bool:
    """Whether ``pattern`` names all that ``other`` can. Only a star matches a star."""
    first, *others = pattern.split("*")
    if not others:
        return re.match(rf"{re.escape(first)}(\.|$)", other) is not None
    if not other.startswith(first):
        return False
    rest = other[len(first) :]
    for part in others[:-1]:
        if part not in rest:
            return False
        rest = rest[rest.index(part) + len(part) :]
    return rest.endswith(others[-1]) or f"{others[-1]}." in rest


def scope(old: list[str] | None, new: list[str] | None) -> Loss | None:
    if not new:
        return None
    if not old:
        return Loss(f"narrowed from everything to {_some(new)}", None, new)
    lost = [pattern for pattern in old if not any(_covers(wider, pattern) for wider in new)]
    return Loss(f"no longer covers {_some(lost)}", distinct([*lost, *new]), lost) if lost else None


def _within(spans: Iterable[list[int]], cover: Iterable[list[int]]) -> bool:
    ordered = sorted(cover)
    for reached, stop in spans:
        for start, end in ordered:
            if start <= reached < end:
                reached = end
        if reached < stop:
            return False
    return True


def _cycles(spans: Iterable[list[int]]) -> str:
    return ", ".join(str(a) if b == a + 1 else f"{a}-{b - 1}" for a, b in spans)


def observed_cycles(old: list[list[int]] | None, new: list[list[int]] | None) -> Loss | None:
    if new is None or _within(old or [[0, _FOREVER]], new):
        return None
    words = f"narrowed from {_cycles(old) if old else 'all'} to {_cycles(new)}"
    return Loss(words, old, [old, new])


def exclusions(old: list[Json] | None, new: list[Json] | None) -> Loss | None:
    before = old or []
    spans = [window["cycles"] for window in before if set(window) == {"cycles"}]

    def is_known(window: Json) -> bool:
        return window in before or (
            set(window) == {"cycles"} and _within([window["cycles"]], spans)
        )

    def words(window: Json) -> str:
        if "cycles" in window:
            return f"cycles {_cycles([window['cycles']])}"
        return f"{window.get('from') or 'the start'} to {window.get('to') or 'the end'}"

    added = [window for window in new or () if not is_known(window)]
    if not added:
        return None
    replaced = [window for window in before if any(_meet(window, other) for other in added)]
    kept = distinct([*replaced, *(window for window in new or () if window not in added)])
    return Loss(f"now leaves out {_some(map(words, added))}", kept or None, added)


def _meet(window: Json, other: Json) -> bool:
    if "cycles" in window and "cycles" in other:
        (start, stop), (other_start, other_stop) = window["cycles"], other["cycles"]
        return bool(start < other_stop and other_start < stop)
    return any(mark and mark in other.values() for mark in window.values())


def waivers(old: list[Json] | None, new: list[Json] | None) -> Loss | None:
    before, after = old or [], new or []
    added = [waiver for waiver in after if not _is_waived(waiver, before)]
    if not added:
        return None
    # What a widened waiver grew from stays allowed. One that was simply dropped does not.
    replaced = [w for w in before if any(_related(_place(w), _place(a)) for a in added)]
    kept = distinct([*replaced, *(waiver for waiver in after if waiver not in added)])
    terms = distinct({key: w[key] for key in w if key != "reason"} for w in added)
    return Loss(f"now cover {_some(map(_waiver_words, added))}", kept or None, terms)


def _place(waiver: Json) -> str:
    return str(waiver.get("signal") or waiver.get("module"))


def _related(one: str, other: str) -> bool:
    return _covers(one, other) or _covers(other, one)


def _is_waived(waiver: Json, by: list[Json]) -> bool:
    known = ("signal", "module", "cycles", "reason", "expires")

    def unknown(entry: Json) -> Json:
        return {key: value for key, value in entry.items() if key not in known}

    def reaches(other: Json) -> bool:
        # A module's waiver spares its inputs, and a signal's does not.
        kind = "signal" in other or "module" in waiver
        placed = kind and _covers(_place(other), _place(waiver))
        # A mapped netlist's unnamed gates are waived only by a pattern that spells them.
        placed &= "$" in _place(other) or "$" not in _place(waiver)
        lasts = other.get("expires", "never") >= waiver.get("expires", "never")
        return placed and lasts and unknown(other) == unknown(waiver)

    always = [[0, _FOREVER]]
    cover = [span for other in by if reaches(other) for span in other.get("cycles", always)]
    return _within(waiver.get("cycles", always), cover)


def _waiver_words(waiver: Json) -> str:
    cycles = f" in cycles {_cycles(waiver['cycles'])}" if "cycles" in waiver else ""
    until = f" until {waiver['expires']}" if "expires" in waiver else ""
    return f"{_place(waiver)}{cycles}{until}"


def budget(name: str) -> Rule:
    metric = metrics.find(name)

    def rule(old: str | None, new: str | None) -> Loss | None:
        if old is None or new is None or metric is None:
            return once_set(old, new)
        before, after = (Limit.parse(metric, text) for text in (old, new))
        if before is None or (after is not None and after.implies(before)):
            return None
        return _moved("loosened" if after and after.kind == before.kind else "changed", old, new)

    return rule
