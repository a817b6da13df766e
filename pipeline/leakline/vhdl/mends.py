"""Takes the place of the functions that GHDL's synthesis gets wrong, which docs/vhdl.md lists.

An alias at the start of each architecture and package body hides each of them behind a function
that is made of sound ones.
"""

import re
from collections.abc import Mapping

from leakline.vhdl import text
from leakline.vhdl.functions import MENDS, SHARED, Mend

__all__ = ["mended", "unsupported"]

_BODY = re.compile(r"\b(?:architecture\s++\w++\s++of|package\s++body)\s++[\w.]++\s++is\b")
_IN_COMPONENT = re.compile(r"\b(?:component\s++\S++\s++(?:is|generic|port)|end|inout)\b")
_USE = re.compile(r"\b(?:use|context)\s++ieee\.\w++")
_UNSUPPORTED = {
    r"\b(?:case|select)\s*+\?": "case? and select? wrong. Use std_match or ?=.",
    r"\bieee\s*+\.\s*+(?:numeric_bit|ieee_bit_context)": "numeric_bit wrong. Use numeric_std.",
}


def mended(sources: Mapping[str, str]) -> tuple[dict[str, str], str]:
    """The sources with their lines as they were, and a package that each library needs."""
    codes = {name: text.code(source) for name, source in sources.items()}
    context = " ".join({use for code in codes.values() for use in _USE.findall(code)})
    needed = {name: _needed(code, context) for name, code in codes.items()}
    used = {key: mend for each in needed.values() for key, mend in each.items()}
    heads = {key: mend.head(key) for key, mend in used.items()}
    package = [
        "library ieee; use ieee.std_logic_1164.all; use ieee.numeric_std.all;",
        "package leakline_mends is",
        *(f"{head};" for head in heads.values()),
        "end; package body leakline_mends is",
        SHARED,
        *(f"{heads[key]} is {mend.body} end;" for key, mend in used.items()),
        "end;\n",
    ]
    hidden = {
        name: _with_aliases(_with_outputs(sources[name], code), code, needed[name])
        for name, code in codes.items()
    }
    return hidden, "\n".join(package)


def _needed(code: str, context: str) -> dict[str, Mend]:
    """``context`` has the clauses of all files, which a body may see through its entity."""
    declared = set(text.units(code))
    is_whole = all(found[0].split()[-2] in declared for found in _BODY.finditer(code))
    seen = code if is_whole and not re.search(r"\bcontext\b", code) else f"{code} {context}"
    patterns = {mend.needs for mend in MENDS.values()}
    found = {needs for needs in patterns if re.search(needs, seen, re.DOTALL)}
    return {key: mend for key, mend in MENDS.items() if mend.needs in found}


def _with_outputs(source: str, code: str) -> str:
    """GHDL leaves a component's inout unconnected. Its entity's must be driven from inside."""
    pieces, start, inside = [], 0, False
    for found in _IN_COMPONENT.finditer(code):
        if found[0] != "inout":
            inside = found[0].startswith("component")
        elif inside:
            pieces += [source[start : found.start()], "out  "]
            start = found.end()
    return "".join([*pieces, source[start:]])


def _with_aliases(source: str, code: str, mends: Mapping[str, Mend]) -> str:
    aliases = "".join(mend.alias(key) for key, mend in mends.items())
    pieces, start = [], 0
    for found in _BODY.finditer(code) if aliases else ():
        pieces += [source[start : found.start()], "library ieee; ", source[slice(*found.span())]]
        pieces.append(aliases)
        start = found.end()
    return "".join([*pieces, source[start:]])


def unsupported(source: str) -> tuple[int, str] | None:
    """The line of what GHDL gets wrong and nothing mends, and why it is refused."""
    code = text.code(source)
    for pattern, why in _UNSUPPORTED.items():
        if found := re.search(pattern, code):
            return code.count("\n", 0, found.start()) + 1, f"GHDL's synthesis gets {why}"
    return None
