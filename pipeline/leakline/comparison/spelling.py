"""One spelling for each value, so that equal things compare equal."""

import json
import re
from collections.abc import Iterable
from typing import TypeVar

__all__ = ["ABSENT_CHECK_RUNS", "canonical", "distinct", "level", "number", "stem"]

_T = TypeVar("_T")

ABSENT_CHECK_RUNS = 200
"""What a definition with no ``check_runs`` means, whatever the manifest's default becomes."""


def canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def distinct(items: Iterable[_T]) -> list[_T]:
    """A set of JSON values, as a sorted list."""
    by_text = {canonical(item): item for item in items}
    return [by_text[text] for text in sorted(by_text)]


def level(text: str) -> str:
    """What a port is given: a number, or else a value or an expression."""
    from leakline.manifest.scalars import parse_integer  # It brings the YAML reader along.

    integer = {"true": 1, "false": 0}.get(text.lower(), parse_integer(text))
    if integer is None:
        return re.sub(r"(?:(?<!\s)\s+)?([][:+*/%()-])\s*", r"\1", text.strip())
    return str(integer) if abs(integer) < 10 else hex(integer)


def number(value: float) -> int | float:
    return int(value) if value == int(value) else value


def stem(variant: str) -> str:
    """The manifest's name for a variant, which a sweep calls ``masked[Width=4]``."""
    return variant.partition("[")[0]
