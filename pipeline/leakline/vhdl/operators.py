"""GHDL's gates as SystemVerilog. Each goes between braces, and so keeps its own width."""

from collections.abc import Sequence

__all__ = ["OPERATORS", "REPEATING", "one_hot"]

_SIGNS = {"and": "&", "or": "|", "xor": "^", "add": "+", "sub": "-", "eq": "==", "ne": "!="}
_ORDERS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_REMAINDER = "{{$signed({0}) % $signed({1})}}"

OPERATORS = {
    **{kind: f"{{0}} {sign} {{1}}" for kind, sign in _SIGNS.items()},
    **{f"u{kind}": f"{{0}} {sign} {{1}}" for kind, sign in _ORDERS.items()},
    **{f"s{kind}": f"$signed({{0}}) {sign} $signed({{1}})" for kind, sign in _ORDERS.items()},
    "nand": "~({0} & {1})",
    "nor": "~({0} | {1})",
    "xnor": "~({0} ^ {1})",
    "not": "~{0}",
    "neg": "-{0}",
    "abs": "$signed({0}) < 0 ? -{0} : {0}",
    "umin": "{0} < {1} ? {0} : {1}",
    "umax": "{0} > {1} ? {0} : {1}",
    "smin": "$signed({0}) < $signed({1}) ? {0} : {1}",
    "smax": "$signed({0}) > $signed({1}) ? {0} : {1}",
    "umul": "{0} * {1}",
    "smul": "{0} * {1}",
    "udiv": "{0} / {1}",
    "sdiv": "$signed({0}) / $signed({1})",
    "umod": "{0} % {1}",
    "srem": _REMAINDER,
    # The result has the divisor's sign.
    "smod": f"{_REMAINDER} + (|{_REMAINDER} && $signed({{0}} ^ {{1}}) < 0 ? {{1}} : '0)",
    "lsl": "{0} << {1}",
    "lsr": "{0} >> {1}",
    "asr": "$signed({0}) >>> {1}",
    "red_and": "&{0}",
    "red_or": "|{0}",
    "red_xor": "^{0}",
    "mux2": "{0} ? {2} : {1}",
    "tri": "{0} ? {1} : '0",
}

REPEATING = frozenset(kind for kind, text in OPERATORS.items() if text.count("{0}") > 1)
"""Those that use an operand twice."""


def one_hot(width: int, choices: Sequence[tuple[str, str]], default: str | None) -> str:
    """A ``case``, from the condition and the value of each choice. None is a default of 0."""
    chosen = _any([f"({{{width}{{{condition}}}}} & {value})" for condition, value in choices])
    if default is None:
        return chosen
    return f"{_any([condition for condition, _ in choices])} ? {chosen} : {default}"


def _any(terms: Sequence[str]) -> str:
    half = len(terms) // 2
    return f"({_any(terms[:half])} | {_any(terms[half:])})" if half else terms[0]
