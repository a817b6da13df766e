"""Whole-number arithmetic such as ``Order * (Order + 1) / 2`` or ``8 * (i % 4)``."""

import re
from collections import deque
from collections.abc import Callable, Mapping

from leakline.manifest.scalars import parse_integer

__all__ = ["calculate", "evaluate", "sized", "work_out"]

_LONGEST = 200
_SIZE = re.compile(r"\s*([1-9][0-9]{0,6})\s*'")
_TOKEN = re.compile(r"[\w$]+|//|\S", re.ASCII)
_NAME = re.compile(r"[A-Za-z_][\w$]*", re.ASCII)


def sized(text: str) -> tuple[int, int] | None:
    """The bits and the value of a Verilog literal such as ``4'b1001``, if it fits them."""
    size, value = _SIZE.match(text), parse_integer(text)
    return (int(size[1]), value) if size and value is not None else None


def evaluate(text: str, index: int | None = None, names: Mapping[str, int] = {}) -> int | None:
    """An integer, or arithmetic on integers, ``names`` and ``i``. None if ``text`` is neither."""

    def value_of(name: str) -> int:
        return index if name == "i" and index is not None else names[name]

    if (number := {"true": 1, "false": 0}.get(text.lower(), parse_integer(text))) is not None:
        return number
    try:
        return calculate(text, value_of, most_bits=4 * _LONGEST)
    except (KeyError, ValueError):
        return None


def work_out(text: str, names: Mapping[str, int]) -> int | None:
    """Arithmetic alone, on ``names`` and integers. None if ``text`` is anything else."""
    try:
        return calculate(text, names.__getitem__)
    except (KeyError, ValueError):
        return None


def calculate(text: str, value_of: Callable[[str], int], most_bits: int = 64) -> int:
    """Raises a ``ValueError`` whose message is a sentence for the user."""
    if len(text) > _LONGEST:
        raise ValueError(f"a formula may have at most {_LONGEST} characters.")
    return _Calculation(text, value_of, most_bits).result()


class _Calculation:
    def __init__(self, text: str, value_of: Callable[[str], int], most_bits: int) -> None:
        self._text, self._value_of, self._most_bits = text, value_of, most_bits
        self._tokens = deque([*_TOKEN.findall(text), ""])

    def result(self) -> int:
        value = self._sum()
        self._expect("")
        return value

    def _sum(self) -> int:
        value = self._product()
        while self._tokens[0] in ("+", "-"):
            sign = 1 if self._tokens.popleft() == "+" else -1
            value += sign * self._product()
        return value

    def _product(self) -> int:
        value = self._operand()
        while self._tokens[0] in ("*", "/", "//", "%"):
            operator, other = self._tokens.popleft(), self._operand()
            value = value * other if operator == "*" else self._divide(operator, value, other)
        return value

    def _divide(self, operator: str, dividend: int, divisor: int) -> int:
        """``/`` rounds towards zero, as in Verilog. ``//`` and ``%`` round down, as in Python."""
        if divisor == 0:
            raise ValueError(f'"{self._text}" divides by zero.')
        if operator != "/":
            return dividend // divisor if operator == "//" else dividend % divisor
        return abs(dividend) // abs(divisor) * (1 if (dividend < 0) == (divisor < 0) else -1)

    def _operand(self) -> int:
        token = self._tokens.popleft()
        if token == "-":
            return -self._operand()
        if token == "(":
            inner = self._sum()
            self._expect(")")
            return inner
        value = self._value_of(token) if _NAME.fullmatch(token) else parse_integer(token)
        if value is None:
            raise self._malformed()
        if value.bit_length() > self._most_bits:
            raise ValueError(f'{token} in "{self._text}" has more than {self._most_bits} bits.')
        return value

    def _expect(self, token: str) -> None:
        if self._tokens.popleft() != token:
            raise self._malformed()

    def _malformed(self) -> ValueError:
        return ValueError(
            "expected a whole number, or a formula of parameters with + - * / and parentheses, "
            f"got {self._text!r}."
        )
