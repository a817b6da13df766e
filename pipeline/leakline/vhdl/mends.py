"""Takes the place of the functions that GHDL's synthesis gets wrong, which docs/vhdl.md lists.

An alias at the start of each architecture and package body hides each of them behind a function
that is made of sound ones.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from leakline.vhdl import text

__all__ = ["mended", "unsupported"]

_NUMERIC, _ARITH = "ieee.numeric_std", "ieee.std_logic_arith"
_UNSIGNED, _SIGNED, _OLD_SIGNED = f"{_NUMERIC}.unsigned", f"{_NUMERIC}.signed", f"{_ARITH}.signed"
_BIT, _VECTOR = "ieee.std_logic_1164.std_ulogic", "ieee.std_logic_1164.std_logic_vector"
_SIGNS = ("=", "/=", "<", "<=", ">", ">=")

_BODY = re.compile(r"\b(?:architecture\s++\w++\s++of|package\s++body)\s++[\w.]++\s++is\b")
_IN_COMPONENT = re.compile(r"\b(?:component\s++\S++\s++(?:is|generic|port)|end|inout)\b")
_USE = re.compile(r"\b(?:use|context)\s++ieee\.\w++")
_MATCHING = re.compile(r"\b(?:case|select)\s*+\?")

_RESIZE = f"""
    constant given : {_SIGNED}(l'length - 1 downto 0) := l;
  begin
    if N = 0 or N >= l'length then return resize(l, N); end if;
    return resize(given(given'left) & given(N - 2 downto 0), N);"""


class _Mend(NamedTuple):
    needs: str
    """A pattern for the sources that may use it."""
    name: str
    types: tuple[str, str, str]
    """Of the operands, which are ``l`` and ``r``, and of the result."""
    body: str


def _operator(needs: str, sign: str, types: tuple[str, str, str], value: str) -> _Mend:
    return _Mend(needs, f'"{sign}"', types, f"begin return {value};")


def _either_way(
    needs: str, sign: str, types: tuple[str, str, str], vector: str, number: str
) -> Iterator[_Mend]:
    """Between a vector ``V`` and an integer ``N``, each converted as given."""
    left = f"{vector} {sign} {number}".replace("V", "l").replace("N", "r")
    right = f"{number} {sign} {vector}".replace("V", "r").replace("N", "l")
    yield _operator(needs, sign, types, left)
    yield _operator(needs, sign, (types[1], types[0], types[2]), right)


def _numeric() -> Iterator[_Mend]:
    used = r"\b(?:numeric_std|ieee_std_context)\b"
    for word, number, width in ("unsigned", "natural", 31), ("signed", "integer", 32):
        kind, wide = f"{_NUMERIC}.{word}", f"to_{word}(N, {width})"
        for sign in _SIGNS:
            yield from _either_way(used, sign, (kind, number, "boolean"), "V", wide)
        yield from _either_way(used, "*", (kind, number, kind), "V", f"to_{word}(N, V'length)")
        for sign in ("?=", "?/="):
            plain = "std_ulogic_vector(resize({}, maximum(l'length, r'length)))"
            value = f"{plain.format('l')} {sign} {plain.format('r')}"
            yield _operator(re.escape(sign), sign, (kind, kind, _BIT), value)
    yield _operator(used, "-", ("integer", _SIGNED, _SIGNED), "to_signed(l, r'length) - r")
    yield _operator(r"\bsra\b", "sra", (_UNSIGNED, "integer", _UNSIGNED), "l srl r")
    for kind, size in ("natural", "r"), (_SIGNED, "r'length"):
        yield _Mend(r"\bresize\b", "resize", (_SIGNED, kind, _SIGNED), _RESIZE.replace("N", size))


def _synopsys() -> Iterator[_Mend]:
    def alone(package: str, *others: str) -> str:
        return rf"(?s)\A(?!.*(?:{'|'.join(others)})).*{package}"

    unsigned = alone("std_logic_unsigned", "std_logic_signed", "numeric_std_unsigned")
    number = f"signed({_ARITH}.conv_signed(N, V'length + 1))"
    for sign in _SIGNS:
        types = _VECTOR, "integer", "boolean"
        yield from _either_way(unsigned, sign, types, "signed('0' & V)", number)
    signed = alone("std_logic_signed", "std_logic_unsigned", "numeric_std_unsigned")
    for needs, operand, result in (
        ("std_logic_arith", _OLD_SIGNED, _OLD_SIGNED),
        ("std_logic_arith", _OLD_SIGNED, _VECTOR),
        (signed, _VECTOR, _VECTOR),
    ):
        value = f"{result}(to_signed(l, r'length) - signed(r))"
        yield _operator(needs, "-", ("integer", operand, result), value)


def _scalar() -> Iterator[_Mend]:
    for kind in ("boolean", "bit"):
        for word in ("and", "or"):
            yield _operator(rf"\bn{word}\b", f"n{word}", (kind, kind, kind), f"not (l {word} r)")
    for sign in ("?=", "?/="):
        value = f"std_ulogic_vector'(0 => l) {sign} std_ulogic_vector'(0 => r)"
        yield _operator(re.escape(sign), sign, (_BIT, _BIT, _BIT), value)


_MENDS = {f"mend_{n}": mend for n, mend in enumerate((*_numeric(), *_synopsys(), *_scalar()))}


def mended(sources: Mapping[str, str]) -> tuple[dict[str, str], str]:
    """The sources with their lines as they were, and a package that each library needs."""
    codes = {name: text.code(source) for name, source in sources.items()}
    context = " ".join({use for code in codes.values() for use in _USE.findall(code)})
    needed = {name: _needed(code, context) for name, code in codes.items()}
    used = {key: mend for each in needed.values() for key, mend in each.items()}
    heads = {
        k: "function {}(l : {}; r : {}) return {}".format(k, *m.types) for k, m in used.items()
    }
    package = [
        f"library ieee; use ieee.std_logic_1164.all; use {_NUMERIC}.all;",
        "package leakline_mends is",
        *(f"{head};" for head in heads.values()),
        "end; package body leakline_mends is",
        *(f"{heads[key]} is {mend.body} end;" for key, mend in used.items()),
        "end;\n",
    ]
    hidden = {
        name: _with_aliases(_with_outputs(sources[name], code), code, needed[name])
        for name, code in codes.items()
    }
    return hidden, "\n".join(package)


def _needed(code: str, context: str) -> dict[str, _Mend]:
    """``context`` has the clauses of all files, which a body may see through its entity."""
    declared = set(text.units(code))
    is_whole = all(found[0].split()[-2] in declared for found in _BODY.finditer(code))
    seen = code if is_whole and not re.search(r"\bcontext\b", code) else f"{code} {context}"
    found = {needs for needs in {mend.needs for mend in _MENDS.values()} if re.search(needs, seen)}
    return {key: mend for key, mend in _MENDS.items() if mend.needs in found}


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


def _with_aliases(source: str, code: str, mends: Mapping[str, _Mend]) -> str:
    aliases = "".join(
        " alias {} is work.leakline_mends.{} [{}, {} return {}];".format(
            mend.name, key, *mend.types
        )
        for key, mend in mends.items()
    )
    pieces, start = [], 0
    for found in _BODY.finditer(code) if aliases else ():
        pieces += [source[start : found.start()], "library ieee; ", source[slice(*found.span())]]
        pieces.append(aliases)
        start = found.end()
    return "".join([*pieces, source[start:]])


def unsupported(source: str) -> int | None:
    """The line of a ``case?`` or ``select?``, in which GHDL would match no ``'-'``."""
    found = _MATCHING.search(code := text.code(source))
    return code.count("\n", 0, found.start()) + 1 if found else None
