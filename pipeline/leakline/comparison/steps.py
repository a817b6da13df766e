"""Whether a change to the steps of a test bench can hide anything."""

from collections.abc import Collection, Iterator, Mapping

from leakline.comparison.rules import Json, Loss, Rule, same, show

__all__ = ["REGISTERS", "operands", "rule"]

_PASSIVE = (
    {"cycles"},
    {"wait"},
    {"read"},
    {"fetch"},
    {"fetch", "fifo"},
    {"poll"},
    {"poll", "mask"},
)


def rule(marks: Collection[str], may_grow: bool) -> Rule:
    """Only ``marks`` matter. With ``may_grow``, the trace may run on after its former end."""

    def judge(old: list[Json] | None, new: list[Json] | None) -> Loss | None:
        before, after = _essence(old or [], marks), _essence(new or [], marks)
        if before == after or (may_grow and _runs_on(before, after)):
            return None
        return Loss(_first_difference(before, after), old, [old, _essence(new or [], None)])

    return judge


def operands(steps: list[Json]) -> Iterator[str]:
    """What these steps set and send."""
    for step in steps:
        pairs = step.get("set", {})
        yield from (text for _, text in (pairs.items() if isinstance(pairs, dict) else pairs))
        for port, texts in step.get("send", {}).items():
            yield from () if port in ("valid", "ready") else texts
        for inner in (step.get("steps", []), *step.get("together", ())):
            yield from operands(inner)


def _same_addresses(old: Json | None, new: Json | None) -> Loss | None:
    """Names may come and go, as a step that uses one shows it."""
    before, after = old or {}, new or {}
    for name in sorted(before.keys() & after.keys()):
        if before[name] != after[name]:
            moved = f"moved {name} from {before[name]:#x} to {after[name]:#x}"
            return Loss(moved, old, [old, new])
    return None


REGISTERS: Mapping[str, Rule] = {
    **dict.fromkeys(("protocol", "prefix", "ports", "stride"), same),
    "idle": lambda old, new: same(old or "hold", new or "hold"),
    "addresses": _same_addresses,
}
"""For the keys of ``drive.registers``."""


def _essence(steps: list[Json], marks: Collection[str] | None) -> list[Json]:
    """Without time limits and idle marks, and with neighbouring pauses joined."""
    kept: list[Json] = []
    for written in steps:
        step = {key: value for key, value in written.items() if key != "limit"}
        if "wait" in step and len(step["wait"]) > 1:
            step["wait"] = {key: value for key, value in step["wait"].items() if key != "limit"}
        if "steps" in step:
            step["steps"] = _essence(step["steps"], marks)
        if "together" in step:
            step["together"] = [_essence(branch, marks) for branch in step["together"]]
        if set(step) == {"mark"} and marks is not None and step["mark"] not in marks:
            continue
        if kept and set(step) == set(kept[-1]) == {"cycles"}:
            step = {"cycles": kept.pop()["cycles"] + step["cycles"]}
        if step != {"cycles": 0}:
            kept.append(step)
    return kept


def _runs_on(before: list[Json], after: list[Json]) -> bool:
    if not before or len(after) < len(before):
        return False
    last = len(before) - 1
    old, new = before[last], after[last]
    longer = set(old) == set(new) == {"cycles"} and new["cycles"] > old["cycles"]
    passive = all(set(step) in _PASSIVE for step in after[last + 1 :])
    return before[:last] == after[:last] and (old == new or longer) and passive


def _first_difference(before: list[Json], after: list[Json]) -> str:
    for old, new in zip(before, after, strict=False):
        if old != new:
            return f"changed, first from {show(old)} to {show(new)}"
    if len(before) > len(after):
        return f"no longer has {show(before[len(after)])}"
    return f"gained {show(after[len(before)])}"
