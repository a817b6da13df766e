"""The functions that GHDL's synthesis gets wrong, each written again from ones that it gets right.

docs/vhdl.md lists them, and tests/test_vhdl_operators.py finds them.
"""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

__all__ = ["MENDS", "SHARED", "Mend"]

_NUMERIC, _ARITH = "ieee.numeric_std", "ieee.std_logic_arith"
_UNSIGNED, _SIGNED = f"{_NUMERIC}.unsigned", f"{_NUMERIC}.signed"
_OLD_UNSIGNED, _OLD_SIGNED = f"{_ARITH}.unsigned", f"{_ARITH}.signed"
_BIT, _VECTOR = "ieee.std_logic_1164.std_ulogic", "ieee.std_logic_1164.std_logic_vector"
_SIGNS = ("=", "/=", "<", "<=", ">", ">=")
_DIVISIONS = {"/": "/(?!=)", "mod": r"\bmod\b", "rem": r"\brem\b"}
"""With a pattern for each."""

SHARED = """\
function fitted(l : signed; n : natural) return signed is
    constant given : signed(l'length - 1 downto 0) := l;
  begin
    if n = 0 or n >= l'length then return resize(l, n); end if;
    return resize(given(given'left) & given(n - 2 downto 0), n);
  end;"""
"""What their bodies may call: ``resize`` as the standard has it."""


class Mend(NamedTuple):
    needs: str
    """A pattern for the sources that may use it, in which a dot matches a line break too."""
    name: str
    types: tuple[str, ...]
    """Of the operands, which are ``l`` and any ``r``, and of the result."""
    body: str

    def head(self, key: str) -> str:
        operands = "; ".join(map("{} : {}".format, "lr", self.types[:-1]))
        return f"function {key}({operands}) return {self.types[-1]}"

    def alias(self, key: str) -> str:
        signature = f"{', '.join(self.types[:-1])} return {self.types[-1]}"
        return f" alias {self.name} is work.leakline_mends.{key} [{signature}];"


def _function(needs: str, name: str, types: tuple[str, ...], value: str) -> Mend:
    return Mend(needs, name, types, f"begin return {value};")


def _operator(needs: str, sign: str, types: tuple[str, ...], value: str) -> Mend:
    return _function(needs, f'"{sign}"', types, value)


def _both(first: str, second: str) -> str:
    return rf"\A(?=.*?(?:{first}))(?=.*?(?:{second}))"


def _unclaimed(needs: str, name: str, types: tuple[str, ...], body: str) -> Mend:
    """For a name that a design may give to something of its own, which an alias would hide."""
    declared = rf"\b{name}\s*+[,:]|\b(?:function|procedure|type|alias)\s++{name}\b"
    return Mend(_both(needs, rf"\b{name}\s*+\(") + f"(?!.*(?:{declared}))", name, types, body)


def _either_way(
    needs: str, sign: str, types: tuple[str, str, str], vector: str, number: str
) -> Iterator[Mend]:
    """Between a vector ``V`` and an integer ``N``, each converted as given."""
    left = f"{vector} {sign} {number}".replace("V", "l").replace("N", "r")
    right = f"{number} {sign} {vector}".replace("V", "r").replace("N", "l")
    yield _operator(needs, sign, types, f"{types[2]}({left})")
    yield _operator(needs, sign, (types[1], types[0], types[2]), f"{types[2]}({right})")


def _unsigned(used: str, kind: str) -> Iterator[Mend]:
    """``kind`` is ``unsigned``, or the plain vector of numeric_std_unsigned."""
    for sign in _SIGNS:
        types = kind, "natural", "boolean"
        yield from _either_way(used, sign, types, "unsigned(V)", "to_unsigned(N, 31)")
    yield from _either_way(
        used, "*", (kind, "natural", kind), "unsigned(V)", "to_unsigned(N, V'length)"
    )
    for sign, needs in _DIVISIONS.items():
        value = f"{kind}(resize(to_unsigned(l, 31) {sign} unsigned(r), r'length))"
        yield _operator(_both(used, needs), sign, ("natural", kind, kind), value)
    value = "unsigned(l) ?>= to_unsigned(r, l'length)"
    yield _operator(_both(used, r"\?>="), "?>=", (kind, "natural", _BIT), value)
    value = f"{kind}(unsigned(l) srl r)"
    yield _operator(_both(used, r"\bsra\b"), "sra", (kind, "integer", kind), value)


def _signed(used: str) -> Iterator[Mend]:
    for sign in _SIGNS:
        yield from _either_way(used, sign, (_SIGNED, "integer", "boolean"), "V", "to_signed(N, 32)")
    yield from _either_way(used, "*", (_SIGNED, "integer", _SIGNED), "V", "to_signed(N, V'length)")
    left, right = ("integer", _SIGNED, _SIGNED), (_SIGNED, "integer", _SIGNED)
    yield _operator(used, "-", left, "to_signed(l, r'length) - r")
    for sign, needs in _DIVISIONS.items():
        value = f"fitted(to_signed(l, 32) {sign} r, r'length)"
        yield _operator(_both(used, needs), sign, left, value)
        # The standard gives 0 for a divisor that does not fit, even where the quotient is -1.
        too_wide = "if to_signed(r, l'length) /= to_signed(r, 32) then return l xor l; end if;"
        body = (
            f"begin {too_wide * (sign == '/')} return fitted(l {sign} to_signed(r, 32), l'length);"
        )
        yield Mend(_both(used, needs), f'"{sign}"', right, body)
    for kind, size in ("natural", "r"), (_SIGNED, "r'length"):
        yield _function(r"\bresize\b", "resize", (_SIGNED, kind, _SIGNED), f"fitted(l, {size})")
    for name, sign in ("minimum", "<"), ("maximum", ">"):
        wide = "signed(l'length + r'length - 1 downto 0)"
        body = f"""variable chosen : {wide} := resize(r, l'length + r'length);
            begin if l {sign} r then chosen := resize(l, chosen'length); end if;
            if l'length > r'length then return chosen(l'length - 1 downto 0); end if;
            return chosen(r'length - 1 downto 0);"""
        yield _unclaimed(used, name, (_SIGNED, _SIGNED, _SIGNED), body)


def _numeric() -> Iterator[Mend]:
    used = r"\b(?:numeric_std|ieee_std_context)\b"
    yield from _unsigned(used, _UNSIGNED)
    yield from _unsigned(r"\bnumeric_std_unsigned\b", _VECTOR)
    yield from _signed(used)
    for kind, sign in itertools.product((_UNSIGNED, _SIGNED), ("?=", "?/=")):
        plain = "std_ulogic_vector(resize({}, maximum(l'length, r'length)))"
        value = f"{plain.format('l')} {sign} {plain.format('r')}"
        yield _operator(re.escape(sign), sign, (kind, kind, _BIT), value)


def _synopsys() -> Iterator[Mend]:
    def alone(package: str, *others: str) -> str:
        return rf"\A(?!.*(?:{'|'.join(others)})).*{package}"

    unsigned = alone("std_logic_unsigned", "std_logic_signed", "numeric_std_unsigned")
    signed = alone("std_logic_signed", "std_logic_unsigned", "numeric_std_unsigned")
    arith, number = "std_logic_arith", f"signed({_ARITH}.conv_signed(N, V'length + 1))"
    for sign in _SIGNS:
        types = _VECTOR, "integer", "boolean"
        yield from _either_way(unsigned, sign, types, "signed('0' & V)", number)
    for needs, kind in (arith, _OLD_SIGNED), (signed, _VECTOR):
        for sign in _SIGNS[2:]:
            types = kind, "integer", "boolean"
            yield from _either_way(needs, sign, types, "signed(V)", "to_signed(N, V'length)")
        count = _OLD_UNSIGNED if needs == arith else _VECTOR
        value = f"{kind}({_ARITH}.shl({_OLD_UNSIGNED}(l), {_OLD_UNSIGNED}(r)))"
        yield _unclaimed(needs, "shl", (kind, count, kind), f"begin return {value};")
        for result in dict.fromkeys((kind, _VECTOR)):
            value = f"{result}(to_signed(l, r'length) - signed(r))"
            yield _operator(needs, "-", ("integer", kind, result), value)
    for result in _OLD_SIGNED, _VECTOR:
        value = f"{result}(signed('0' & unsigned(l)) * signed(r))"
        yield _operator(arith, "*", (_OLD_UNSIGNED, _OLD_SIGNED, result), value)
    yield _function(arith, "conv_integer", ("integer", "integer"), "l")
    value = "std_logic_vector(resize(unsigned(resize(signed(l), l'length + r)), r))"
    yield _unclaimed(arith, "sxt", (_VECTOR, "integer", _VECTOR), f"begin return {value};")


def _scalar() -> Iterator[Mend]:
    for kind in ("boolean", "bit"):
        for word in ("and", "or"):
            yield _operator(rf"\bn{word}\b", f"n{word}", (kind, kind, kind), f"not (l {word} r)")
    for sign in ("?=", "?/="):
        value = f"std_ulogic_vector'(0 => l) {sign} std_ulogic_vector'(0 => r)"
        yield _operator(re.escape(sign), sign, (_BIT, _BIT, _BIT), value)


MENDS = {f"mend_{n}": mend for n, mend in enumerate((*_numeric(), *_synopsys(), *_scalar()))}
