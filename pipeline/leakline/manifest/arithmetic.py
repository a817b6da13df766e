"""Whole-number arithmetic such as ``Order * (Order + 1) / 2``."""

import re
from collections import deque
from collections.abc import Callable

from leakline.manifest.scalars import parse_integer

__all__ = ["calculate"]

_LONGEST = 200
_LARGEST = 1 << 64
_TOKEN = re.compile(r"[\w$]+|\S", re.ASCII)
_NAME = re.compile(r"[A-Za-z_][\w$]*", re.ASCII)


def calculate(text: str, value_of: Callable[[str], int]) -> int:
    """Raises a ``ValueError`` whose message is a sentence for the user."""
    if len(text) > _LONGEST:
        raise ValueError(f"a formula may have at most {_LONGEST} characters.")
    return _Calculation(text, value_of).result()


class _Calculation:
    def __init__(self, text: str, value_of: Callable[[str], int]) -> None:
        self._text, self._value_of = text, value_of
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
        while self._tokens[0] in ("*", "/"):
            operator, other = self._tokens.popleft(), self._operand()
            value = value * other if operator == "*" else self._quotient(value, other)
        return value

    def _quotient(self, dividend: int, divisor: int) -> int:
        """Towards zero, as in Verilog."""
        if divisor == 0:
            raise ValueError(f'"{self._text}" divides by zero.')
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
        if abs(value) >= _LARGEST:
            raise ValueError(f'{token} in "{self._text}" has more than 64 bits.')
        return value

    def _expect(self, token: str) -> None:
        if self._tokens.popleft() != token:
            raise self._malformed()

    def _malformed(self) -> ValueError:
        return ValueError(
            "expected a whole number, or a formula of parameters with + - * / and parentheses, "
            f"got {self._text!r}."
        )
