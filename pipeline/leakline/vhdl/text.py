"""What can be told from VHDL's text alone. A design may put anything in it, so all is linear."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

__all__ = [
    "Entity",
    "blanked",
    "code",
    "entities",
    "first_field",
    "for_synthesis",
    "libraries",
    "units",
    "without_comments",
]

_NOT_CODE = re.compile(r"""'.'|"[^"\n]*+"?|--.*|/\*(?s:.*?)(?:\*/|\Z)""")
_PRAGMA = re.compile(
    r"--[ \t]*+(?:pragma|synthesis|synopsys)[ \t]++(?:translate|synthesis)[_ ](on|off)\b.*", re.I
)
_ENTITY = re.compile(r"\bentity\s++(\w++)\s++is\b")
_UNIT = re.compile(
    r"\b(?:(?:entity|package)\s++(\w++)|architecture\s++(\w++)\s++of\s++(\w++))\s++is\b(?!\s++new\b)"
)
_INTERFACE = re.compile(r"\s*+(generic|port)\s*+\(")
_STANDARD_LIBRARIES = {"ieee", "std", "work"}


@dataclass(frozen=True)
class Entity:
    name: str
    generics: dict[str, str]
    """The type of each, as it is written."""
    ports: dict[str, str]


def for_synthesis(text: str) -> str:
    """Without what ``translate_off`` hides, which GHDL's simulator would read. Lines stay."""
    kept, start, hidden = [], 0, False
    for found in _NOT_CODE.finditer(text):
        if pragma := _PRAGMA.match(found[0]):
            piece = text[start : found.start()]
            kept.append("\n" * piece.count("\n") if hidden else piece)
            start, hidden = found.end(), pragma[1].lower() == "off"
    return "".join(kept) + ("" if hidden else text[start:])


def blanked(text: str) -> str:
    """With spaces for comments and literals."""
    return _NOT_CODE.sub(lambda found: re.sub(".", " ", found[0]), text)


def code(text: str) -> str:
    """Blanked, and in lower case."""
    return blanked(text).lower()


def without_comments(text: str) -> str:
    return _NOT_CODE.sub(lambda found: found[0] if found[0][0] in "'\"" else " ", text)


def libraries(source: str) -> set[str]:
    """Those that :func:`code` names and GHDL does not bring."""
    clauses = re.findall(r"\blibrary\s([\w\s,]{1,1000}+);", source)
    return {name for clause in clauses for name in re.findall(r"\w+", clause)} - _STANDARD_LIBRARIES


def units(source: str) -> list[str]:
    """The entities, packages and architectures that :func:`code` declares."""
    return [name or f"{entity}({body})" for name, body, entity in _UNIT.findall(source)]


def entities(source: str) -> Iterator[Entity]:
    """Those that :func:`code` declares."""
    pieces = _ENTITY.split(source)
    for name, body in zip(pieces[1::2], pieces[2::2], strict=True):
        lists: dict[str, dict[str, str]] = {"generic": {}, "port": {}}
        position = 0
        while opened := _INTERFACE.match(body, position):
            end = _closing(body, opened.end())
            for item in body[opened.end() : end].split(";"):
                names, _, kind = item.partition(":=")[0].partition(":")
                words = [word for part in names.split(",") for word in part.split()[-1:]]
                lists[opened[1]] |= dict.fromkeys(words, " ".join(kind.split()))
            position = body.find(";", end) + 1 or len(body)
        yield Entity(name, lists["generic"], lists["port"])


def _closing(text: str, start: int) -> int:
    depth = 1
    for bracket in re.compile(r"[()]").finditer(text, start):
        depth += 1 if bracket[0] == "(" else -1
        if not depth:
            return bracket.start()
    return len(text)


def first_field(selector: str) -> str:
    """``.key`` of ``(1).key.low``."""
    found = re.search(r"\.\w+", selector)
    return found[0] if found else ""
