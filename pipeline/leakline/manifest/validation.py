"""Checking a part of the document against the schema, and saying so in the user's terms."""

import re
import typing
from collections.abc import Iterable, Iterator
from typing import TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from leakline.errors import Key, suggest
from leakline.manifest import bounds
from leakline.manifest.attacks import Attack
from leakline.manifest.document import Node, Place
from leakline.manifest.editors import json_schema
from leakline.manifest.expansion import FOR_EACH
from leakline.manifest.formulas import formulas, substituted
from leakline.manifest.schema import LeakageTest, Section, VariantSpec

__all__ = ["dotted", "json_schema", "unreplaced", "validate"]

_S = TypeVar("_S", bound=Section)

_EXPECTED = {
    "bool": "true or false",
    "date": "a date such as 2030-12-31",
    "decimal": "a number with at most three decimals",
    "dict": "a mapping",
    "float": "a number",
    "list": "a list",
    "model": "a mapping",
    "string": "a single value",
}

_ASSIGNMENTS = (
    *("budgets", "constant", "defines", "fixed", "parameters"),
    *("read", "reset", "set", "tie"),
)
_OF_DRIVE = ("addresses", "fetch", "poll", "receive", "send", "wait", "write")
_OPTIONAL = (("send", "ready"), ("receive", "ready"))


def validate(section: type[_S], node: Node, subject: str, blame: Place | None = None) -> _S:
    """``subject`` is how messages name the node, such as ``variant "masked"``.

    ``blame`` stands in for any line of the manifest.
    """
    workings: dict[tuple[str, ...], str] = {}
    if section is VariantSpec:
        _reject_blanks(node, subject, ())
        node, workings = _worked_out(node, subject, blame)
    try:
        spec = section.model_validate(node.plain())
    except ValidationError as failure:
        # A misspelt key also makes the right one missing, and is the better thing to report.
        # Of a union's members, the one that got furthest is the one that the user meant.
        errors = failure.errors()
        error = min(errors, key=lambda error: error["type"] != "extra_forbidden")
        if error["type"] in ("string_type", "dict_type"):
            siblings = (
                other
                for other in errors
                if other["loc"][: len(error["loc"]) - 1] == error["loc"][:-1]
            )
            error = max(siblings, key=lambda other: len(other["loc"]))
        at, message = error["loc"], _explain(section, node, subject, error)
        if isinstance(error["input"], str):
            message += unreplaced(error["input"])
        if at and error["type"] != "extra_forbidden":
            message += "".join(f"\n{how}" for key, how in workings.items() if key[: len(at)] == at)
    else:
        if not isinstance(spec, VariantSpec) or (excess := bounds.excess(spec)) is None:
            return spec
        at, message = excess[0], f"{subject} {excess[1]}"
    raise _blamed(node.find(at), blame).error(message)


def unreplaced(text: str) -> str:
    """A line to append to an error about text that may be meant to hold a variable."""
    hint = "\nA variable is replaced only inside the entry that has its for_each."
    return hint if "${" in text else ""


def dotted(path: tuple[Key, ...]) -> str:
    """``drive.steps[2].set``"""
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).lstrip(".")


def _blamed(node: Node, blame: Place | None) -> Place:
    return node.place if node.place.override else blame or node.place


def _worked_out(
    variant: Node, subject: str, blame: Place | None
) -> tuple[Node, dict[tuple[str, ...], str]]:
    """The variant with numbers for its formulas, and how each came about."""
    results, workings = {}, {}
    for formula in formulas(variant):
        try:
            results[formula.at], workings[formula.at] = formula.work_out(variant)
        except ValueError as error:
            message = f"{subject}, {dotted(formula.at)}: {error}{unreplaced(formula.text)}"
            raise _blamed(variant.find(formula.at), blame).error(message) from None
    return substituted(variant, results), workings


def _reject_blanks(node: Node, subject: str, path: tuple[Key, ...]) -> None:
    """``defines: {MASKED}`` would otherwise define nothing, and another design be assessed."""
    children: Iterable[tuple[Key, Node]]
    children = enumerate(node.content) if isinstance(node.content, list) else node.entries.items()
    assigns = path and path[-1] in _ASSIGNMENTS + _OF_DRIVE * (path[0] == "drive")
    for key, child in children:
        is_blank = child.content is None and isinstance(key, str)
        if is_blank and assigns and (path[-1], key) not in _OPTIONAL:
            raise child.place.error(f'{subject}, {dotted(path)}: "{key}" needs a value, such as 1.')
        _reject_blanks(child, subject, (*path, key))


def _explain(section: type[Section], node: Node, subject: str, error: ErrorDetails) -> str:
    path, kind = error["loc"], error["type"]
    # Pydantic's path also names the members of a union, which the user never wrote.
    written = tuple(
        key
        for end, key in enumerate(path)
        if node.find(path[: end + 1]) is not node.find(path[:end])
    )
    if kind in ("extra_forbidden", "missing"):
        parent = written[:-1] if written[-1:] == path[-1:] else written
        where = f" in {dotted(parent)}" if parent else ""
        if kind == "missing":
            return f'{subject} needs "{path[-1]}"{where}.'
        holder = _section_at(section, path[:-1])
        if path[-1] == FOR_EACH:
            return f"{subject} has for_each{where}. Only a variant, a test or an attack takes it."
        keys = [field.alias or name for name, field in holder.model_fields.items()]
        keys += [FOR_EACH] if holder in (VariantSpec, LeakageTest, Attack) else []
        return f'{subject} has the unknown key "{path[-1]}"{where}.{suggest(str(path[-1]), keys)}'
    where = f"{subject}, {dotted(written)}" if written else subject
    if kind == "literal_error":
        choices = re.findall(r"'([^']*)'", error["ctx"]["expected"])
        return f'{where}: "{error["input"]}" is not known.{suggest(str(error["input"]), choices)}'
    if kind.endswith("too_short"):
        return f"{where}: may not be empty."
    if expected := _EXPECTED.get(kind.partition("_")[0]):
        shapes = {dict: "a mapping", list: "a list", type(None): "nothing"}
        got = shapes.get(type(error["input"]), f'"{error["input"]}"')
        return f"{where}: expected {expected}, got {got}."
    return f"{where}: {error['msg'].removeprefix('Value error, ')}."


def _section_at(section: type[Section], path: tuple[Key, ...]) -> type[Section]:
    named = False  # Whether the next key is a name that the user chose.
    for key in path:
        if isinstance(key, str) and not named and key in section.model_fields:
            annotation = section.model_fields[key].annotation
            section = next(_sections_in(annotation), section)
            named = typing.get_origin(annotation) is dict
        else:
            named = False
    return section


def _sections_in(annotation: object) -> Iterator[type[Section]]:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _sections_in(argument)
