"""A finding as the text of a manifest, with comments."""

import hashlib
import json
import re
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from leakline.init.draft import Draft, Value
from leakline.init.protocol import TAIL
from leakline.init.search import Finding

__all__ = ["Subject", "Verbatim", "bare", "confirmations", "evidence", "manifest", "scalar"]

_COLUMNS = 100
_PLAIN = re.compile(r"(?!(null|yes|no|on|off|y|n)$)[\w./][\w./+-]*(:[\w.+-]+)*", re.I | re.ASCII)
_SHARES = "that the ports which the steps give shares to are shares"
_SHORT, _SHORT_ON_NETLIST = 16, 1024
"""Cycles up to which ten times the traces take no longer than a build."""


@dataclass(frozen=True)
class Subject:
    """What is measured."""

    project: str
    variant: str
    keys: Mapping[str, object]
    """``sources``, ``top`` and the like."""
    libraries: Mapping[str, object] = field(default_factory=dict)
    schema: str | None = None


@dataclass(frozen=True)
class Verbatim:
    """A parameter as the user wrote it, whose quotes matter."""

    text: str


def scalar(value: object) -> str:
    if isinstance(value, Verbatim):
        return value.text
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return text if _PLAIN.fullmatch(text) else json.dumps(text, ensure_ascii=False)


def _flow(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{scalar(k)}: {_flow(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    return scalar(value)


def _entry(indent: int, key: str, value: object, comment: str = "") -> Iterator[str]:
    """On one line if it fits, and otherwise broken after commas."""
    start, remark = f"{' ' * indent}{key}: ", f"  # {comment}" * bool(comment)
    if len(line := start + _flow(value)) <= _COLUMNS or not isinstance(value, Mapping | list):
        yield line + remark
        return
    inner = " " * (indent + 2 + 2 * key.startswith("- "))
    if isinstance(value, list) and isinstance(value[0], Mapping):
        yield start.rstrip() + remark
        for item in value:
            yield from _item(len(inner), item)
        return
    items = (
        [_flow({k: v})[1:-1] for k, v in value.items()]
        if isinstance(value, Mapping)
        else [_flow(item) for item in value]
    )
    opening, closing = "{}" if isinstance(value, Mapping) else "[]"
    yield start + opening + remark
    line = ""
    for item in items:
        if line and len(f"{inner}{line} {item},") > _COLUMNS:
            yield inner + line
            line = ""
        line += f"{' ' * bool(line)}{item},"
    yield inner + line.removesuffix(",") + closing


def _item(indent: int, item: Mapping[str, object]) -> Iterator[str]:
    for number, (key, value) in enumerate(item.items()):
        if number:
            yield from _entry(indent + 2, scalar(key), value)
        else:
            yield from _entry(indent, f"- {scalar(key)}", value)


def _comment(text: str, indent: int = 0, hanging: str = "") -> list[str]:
    start = " " * indent + "# "
    return textwrap.wrap(text, _COLUMNS, initial_indent=start, subsequent_indent=start + hanging)


def _head(subject: Subject) -> Iterator[str]:
    yield f"project: {scalar(subject.project)}"
    if subject.libraries:
        yield "libraries:"
        for name, library in subject.libraries.items():
            yield from _entry(2, scalar(name), library)
    yield "variants:"
    yield f"  {scalar(subject.variant)}:"
    for key, value in subject.keys.items():
        yield from _entry(4, key, value)


def bare(subject: Subject) -> str:
    """Enough to build the design."""
    return "\n".join([*_head(subject), "    drive: {}", ""])


def evidence(finding: Finding) -> str:
    draft = finding.draft
    if finding.fault is not None:
        return f"The steps are not confirmed: {finding.fault}."
    if draft.firmware:
        return "In a trial, the firmware ran and gave the right result."
    if draft.reference:
        return f"In a trial, the results were those of {draft.reference}."
    masks = ", and with no mask" * draft.masked
    return f"In a trial, the results changed with each input{masks}."


def confirmations(finding: Finding) -> list[str]:
    draft, found = finding.draft, list(finding.draft.confirm)
    if draft.masked and not draft.reference:
        found.insert(0, f"{_SHARES}, and that those under random are masks")
        if "random" not in draft.drive:
            found[0] = _SHARES
    if draft.masked and (others := draft.inputs.keys() - draft.secrets.keys()):
        found.append(f"that no secret is in {', '.join(sorted(others))}, held constant in the test")
    if draft.masked:
        found.append(f"that all work on secrets is over {TAIL} cycles after the result")
    elif draft.inputs and not draft.skeleton:
        found.append(
            "that no input has shares. The test then finds a leak: if that is known, "
            "give it expect: leak"
        )
    return found


def manifest(subject: Subject, finding: Finding) -> str:
    draft = finding.draft
    lines = [f"# yaml-language-server: $schema={subject.schema}"] * bool(subject.schema)
    lines += _comment(f"Guessed by leakline init. {evidence(finding)} Confirm:")
    for confirmation in confirmations(finding):
        lines += _comment(f"- {confirmation}.", hanging="  ")
    lines += _head(subject)
    if draft.firmware:
        lines += _entry(4, "firmware", draft.firmware)
    if values := draft.inputs | draft.seeds | draft.outputs:
        lines.append("    values:")
    for name, value in values.items():
        size = {"bytes": value.width // 8} if value.in_bytes else {"bits": value.width}
        shares = {"shares": value.shares} if value.shares > 1 else {}
        lines += _entry(6, scalar(name), size | shares | dict(value.keys))
    lines.append("    drive:")
    for key, entry in draft.drive.items():
        if key in ("setup", "steps") and isinstance(entry, list):
            remark = "Only these cycles are observed" if key == "steps" else "Not observed"
            lines.append(f"      {key}:  # {remark}")
            lines += (line for step in entry for line in _item(8, step))
        else:
            lines += _entry(6, key, entry, _REMARKS.get(key, ""))
    return "\n".join([*lines, *_answers(finding), *_tests(draft, finding.cycles), ""])


_REMARKS = {
    "reset": "The level that resets",
    "random": "Fresh bits in every cycle",
    "warmup": "One operation first, in case that seeds a generator",
}


def _literal(name: str, value: Value, zero: bool) -> str:
    if zero:
        return "00" * (value.width // 8) if value.in_bytes else "0"
    # No pattern, and no two values alike. Narrow ones are all ones, which a product needs.
    digest = hashlib.shake_128(name.encode()).digest((value.width + 7) // 8)
    number = -1 if value.width <= 8 else int.from_bytes(digest) >> max(0, value.width - 256)
    return digest.hex() if value.in_bytes else hex(number % (1 << value.width))


def _answers(finding: Finding) -> Iterator[str]:
    draft = finding.draft
    # Zeros would often give 0, as a design does that never starts.
    given = {name: _literal(name, value, False) for name, value in draft.inputs.items()}
    if draft.reference:
        yield f"    reference: {draft.reference}"
    if finding.doubt:
        yield from _comment(
            "TODO: a pass could be false, so leakline run refuses this until you have checked the "
            f"steps and given a known answer here: {finding.doubt}.",
            4,
        )
        yield from _entry(4, "vectors", [given | dict.fromkeys(draft.outputs, "TODO")])
    elif draft.vector:
        yield from _entry(4, "vectors", [draft.vector])
    elif not draft.reference:
        yield "    # No output is checked until you add vectors, or reference: model.py:function."


def _tests(draft: Draft, cycles: int) -> Iterator[str]:
    if not draft.inputs:
        return
    fixed = [
        {name: _literal(name, value, zero) for name, value in draft.secrets.items()}
        for zero in (True, False)
    ]
    # Left random in both groups, such an input could mask a secret that the design lays bare.
    public = {n: _literal(n, v, False) for n, v in draft.inputs.items() if n not in draft.secrets}
    yield "    leakage:"
    yield "      first-order:" + "  # Add model: glitches once this passes" * draft.masked
    yield from _entry(8, "fixed", fixed)
    if public:
        yield from _entry(8, "constant", public)
    if draft.on_netlist:
        yield "        engine: netlist  # Also observes values that have no name, and is faster"
    traces = (
        100_000 if 0 < cycles <= (_SHORT_ON_NETLIST if draft.on_netlist else _SHORT) else 10_000
    )
    yield f"        traces: {traces}  # A first look: more find weaker leaks"
    if draft.masked:
        control = {"fixed": fixed[0]} | ({"constant": public} if public else {})
        control_keys = {**control, "traces": 2000, "randomness": Verbatim("off"), "expect": "leak"}
        control_keys |= {"engine": "netlist"} if draft.on_netlist else {}
        yield "      # The control: with all masks at 0 the test must see a leak."
        yield from _entry(6, "no-randomness", control_keys)
