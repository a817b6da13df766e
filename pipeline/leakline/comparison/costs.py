"""The keys that say how area, timing and power are measured, and the budgets that rest on them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from leakline import metrics
from leakline.comparison import rules
from leakline.comparison.rules import Json, Loss, Rule, harmless, same, show
from leakline.comparison.spelling import distinct
from leakline.metrics import Metric

__all__ = ["Stakes", "differences", "views_of"]

_DEFAULT_VIEWS = [{"name": "default", "mhz": "100"}]
_FILES = ("liberty", "constraints")
_PER_OPERATION = {"speedup", "time_us", "energy_nj", "energy_ratio"}
_AVERAGES = {"power_mw", "internal_mw", "switching_mw"}


@dataclass(frozen=True)
class Stakes:
    """What the budgets of a definition hang on. A key that none hangs on may change."""

    definition: Json
    ratios: Collection[str] = ()
    """The metrics for which other variants have budgets against this one as their baseline."""

    @property
    def budgeted(self) -> list[Metric]:
        return metrics.known(self.definition.get("budgets", ()))

    @property
    def on_baseline(self) -> bool:
        return any(metric.against_baseline for metric in self.budgeted)

    @property
    def on_netlist(self) -> bool:
        return self.is_yardstick or any(metric.ppa for metric in self.budgeted)

    @property
    def is_yardstick(self) -> bool:
        """Then a larger netlist eases another variant's budget."""
        return any(metric.ppa for metric in metrics.known(self.ratios))

    @property
    def on_length(self) -> bool:
        """Idle cycles lower mean power, and make a baseline slower and dearer."""
        averaged = any(metric.plain in _AVERAGES for metric in self.budgeted)
        return averaged or not _PER_OPERATION.isdisjoint(self.ratios)

    def operations(self, old: int, new: int) -> Loss | None:
        divided = any(metric.plain in _PER_OPERATION for metric in self.budgeted)
        own = rules.not_raised(old, new) if divided else None
        theirs = None if _PER_OPERATION.isdisjoint(self.ratios) else rules.not_lowered(old, new)
        return own or theirs

    @property
    def retire(self) -> Rule:
        counted = (m for m in self.budgeted if m.per == "region" and m.name != "cycles")
        return same if any(counted) else harmless

    def spike(self, old: Json | None, new: Json | None) -> Loss | None:
        """Its ISA and plug-ins are the design. Which kind of simulator runs it is not."""
        if new and not old:
            return Loss("was turned on, so no RTL is assessed", old, True)
        # The same budget would then be on cycles.
        compared = any(m.name == "speedup" for m in self.budgeted) or "speedup" in self.ratios
        if old and not new and compared:
            return Loss("was removed, so the speedup is no longer in instructions", old, False)
        return None

    @property
    def ppa(self) -> dict[str, Rule]:
        netlist = same if self.is_yardstick else _no_more if self.on_netlist else harmless
        return {
            "views": self._views,
            "constraints": same if self._watched else harmless,
            "black_boxes": netlist,
            "latches": netlist,
            # What these leave out is a missing metric, and breaks its budget.
            "skip_fpga": harmless,
            "skip_power": harmless,
        }

    def digests(self, new: Json, guarded: bool) -> dict[str, Rule | None]:
        """``guarded`` is for ``liberty`` and a cocotb bench, which leakage tests use."""
        watched = {"liberty", "drive.cocotb"} if guarded else set()
        for view in self._watched:
            watched |= {"ppa.constraints", *(f"ppa.views.{view}.{file}" for file in _FILES)}
        judged = {key: _contents if key in watched else harmless for key in new.get("digests", ())}
        return dict.fromkeys(self.definition.get("digests", ())) | judged

    @property
    def _watched(self) -> set[str]:
        first = next(iter(views_of(self.definition)))
        return {metric.part or first for metric in self.budgeted if metric.per == "view"}

    def _views(self, old: list[Json] | None, new: list[Json] | None) -> Loss | None:
        before, after = _by_name(old), _by_name(new)
        named = {metric.part for metric in self.budgeted if metric.per == "view"}
        first, leader = next(iter(before)), next(iter(after))
        # A file's contents are followed under its view's name.
        renamed = first != leader and not before[first].keys().isdisjoint(_FILES)
        # A budget that names no view is on the first.
        moved = None in named and (renamed or before[first] != after[leader])
        # The only view has no metrics under its own name, so it may be renamed.
        needed = named | (before.keys() - after.keys() if len(before) > 1 else set())
        lost = {
            name: after.get(name)
            for name, terms in before.items()
            if name in needed and after.get(name) != terms and not (moved and name == first)
        }
        words = [_view_change(name, before[name], terms) for name, terms in lost.items()]
        if moved:
            start = f"start with {leader} {show(after[leader])} and no longer with {first}"
            own = _view_change(first, before[first], after[leader])
            words.insert(0, own if first == leader else start)
        if not words:
            return None
        held = {name: before[name] for name in before if name in lost or (moved and name == first)}
        joining = () if moved and len(after) == 1 else after
        order = dict.fromkeys([first if moved else leader, *joining, *held])
        kept = [{"name": name, **(after | held)[name]} for name in order]
        what = [lost, [leader, after[leader], after.get(first)] if moved else None]
        return Loss("; ".join(words[:3]) + ("; …" if words[3:] else ""), kept, what)


def views_of(definition: Json) -> dict[str, Json]:
    """Each view's own keys by its name, in order."""
    return _by_name(definition.get("ppa", {}).get("views"))


def differences(old: Json, new: Json) -> Iterator[str]:
    """The keys by which two definitions measure the same metric in different ways."""
    was, now = old.get("digests", {}), new.get("digests", {})
    edited = {key for key in was if now.get(key, was[key]) != was[key]}
    for key in ("liberty", "operations", "ppa.constraints", "ppa.black_boxes", "ppa.latches"):
        if key in edited or _at(old, key) != _at(new, key):
            yield key
    if _at(old, "drive.retire") not in (None, _at(new, "drive.retire")):
        yield "drive.retire"
    if ("spike" in old) != ("spike" in new):
        yield "spike"
    before, after = views_of(old), views_of(new)
    for name in (name for name in before if name in after):
        at = f"ppa.views.{name}"
        if before[name] != after[name] or not edited.isdisjoint(f"{at}.{f}" for f in _FILES):
            yield at
    (first, terms), (leader, others) = next(iter(before.items())), next(iter(after.items()))
    if first != leader and (terms != others or not terms.keys().isdisjoint(_FILES)):
        yield "the first view"


def _at(definition: Json, key: str) -> Any:
    section, _, name = key.rpartition(".")
    return (definition.get(section, {}) if section else definition).get(name)


def _by_name(views: list[Json] | None) -> dict[str, Json]:
    return {
        view["name"]: {key: value for key, value in view.items() if key != "name"}
        for view in views or _DEFAULT_VIEWS
    }


def _view_change(name: str, old: Json, new: Json | None) -> str:
    if new is None:
        return f"lost {name}"
    keys = sorted(key for key in {*old, *new} if old.get(key) != new.get(key))
    moves = (f"{key} from {show(old.get(key))} to {show(new.get(key))}" for key in keys)
    return f"changed {name} ({', '.join(moves)})"


def _no_more(old: list[str] | None, new: list[str] | None) -> Loss | None:
    added = distinct(pattern for pattern in new or () if pattern not in (old or ()))
    return (
        Loss(f"now also names {show(added)[1:].removesuffix(']')}", old, added) if added else None
    )


def _contents(old: str | None, new: str) -> Loss | None:
    """A result from before files had digests tells nothing."""
    return Loss("", old, [old, new]) if old else None
