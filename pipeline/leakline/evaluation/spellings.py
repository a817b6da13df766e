"""Spellings that have a meaning, though it may not be the one that their writer had in mind."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from leakline.errors import InputError
from leakline.manifest import Variant
from leakline.manifest.document import Node, Quoted
from leakline.manifest.schema import Value

__all__ = ["padded_numbers", "reject_denials"]

_DENIALS = ("no", "No", "off", "Off")
_GIVING = ("vectors", "fixed", "constant")


def reject_denials(variant: Variant, sources: Path) -> None:
    """To `ifdef, a macro whose text is "no" is defined. Any other use may mean that text."""
    defines = variant.node.entries.get("defines")
    for name, node in defines.entries.items() if defines else ():
        if node.content in _DENIALS and not isinstance(node.content, Quoted):
            tested = re.compile(rb"`(?:ifn?def|elsif)\b.{0,200}\b%b\b" % re.escape(name.encode()))
            if any(
                tested.search(path.read_bytes()) for path in sources.rglob("*") if path.is_file()
            ):
                raise InputError(
                    f"defines {name} as {node.content}, which its `ifdef takes as defined.\n"
                    "Write false to leave it undefined, or put that text in quotes.",
                    ("defines", name),
                )


def padded_numbers(variant: Variant) -> list[str]:
    """A note for each number whose zeros fill it to its value's width in binary or in hex."""
    notes = (
        f'The value {text} of "{name}" is taken as decimal. If it is not, write {prefix}{text}.'
        for name, text in _given(variant.node, "")
        if (prefix := _lost_prefix(text, name, variant.spec.values))
    )
    return list(dict.fromkeys(notes))


def _given(node: Node, name: str, is_giving: bool = False) -> Iterator[tuple[str, str]]:
    if isinstance(node.content, str) and is_giving:
        yield name, node.content
    for item in node.content if isinstance(node.content, list) else ():
        yield from _given(item, name, is_giving)
    for key, child in node.entries.items():
        yield from _given(child, key, is_giving or key in _GIVING)


def _lost_prefix(text: str, name: str, values: Mapping[str, Value]) -> str | None:
    bits = values[name].bits if name in values else None
    if bits is None or not re.fullmatch(r"0+[1-9][0-9]{1,4000}", text):
        return None
    if len(text) == bits and set(text) <= set("01"):
        return "0b"
    return "0x" if len(text) == -(-bits // 4) else None
