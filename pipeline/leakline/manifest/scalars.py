"""The scalar types of the manifest, as people write them."""

import re
from decimal import Decimal
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, PlainValidator, WithJsonSchema

from leakline.manifest.document import Quoted

__all__ = [
    "NAME",
    "Count",
    "Identifier",
    "LargeCount",
    "Name",
    "Natural",
    "Parent",
    "Scalar",
    "VerilogLiteral",
    "listed",
    "parse_integer",
    "verilog_literal",
]

NAME = r"\w[\w.+-]{0,99}"

_SIZED = re.compile(r"\d*'[sS]?[bodhBODH][0-9a-fA-F_]+|-?\d+\.\d+")


def parse_integer(text: str) -> int | None:
    """Decimal, ``0x``, ``0b``, ``100_000`` or ``1e6``. None for anything else."""
    text = text.strip().lower().replace("_", "")
    if re.fullmatch(r"-?(0x[0-9a-f]+|0b[01]+)", text):
        return int(text, 0)
    if re.fullmatch(r"-?[0-9]{1,4000}(\.[0-9]+)?(e\+?[0-9]{1,2})?", text):
        number = Decimal(text)
        return int(number) if number == int(number) else None
    return None


def listed(value: object) -> list[object]:
    """Lets one item stand for a list of one."""
    return value if isinstance(value, list) else [value]


def _integer(least: int, most: int = 2**32 - 1) -> PlainValidator:
    def validate(value: object) -> int:
        number = parse_integer(value) if isinstance(value, str) else None
        if number is None or not least <= number <= most:
            raise ValueError(f"expected a whole number from {least} to {most}, got {value!r}")
        return number

    return PlainValidator(validate, json_schema_input_type=int | str)


def _matching(pattern: str, what: str) -> AfterValidator:
    def validate(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(f"expected {what}, got {text!r}")
        return text

    return AfterValidator(validate)


def verilog_literal(text: str) -> str:
    """A number stays one, and any other text becomes a string."""
    if _SIZED.fullmatch(text):
        return text
    number = {"true": 1, "false": 0}.get(text.lower(), parse_integer(text))
    if number is not None and not isinstance(text, Quoted):
        return str(number) if number < 1 << 31 else f"{max(32, number.bit_length())}'h{number:x}"
    if text.lower() in ("yes", "no", "on", "off") and not isinstance(text, Quoted):
        # Verilog would take the string's last bits, so that "no" sets a flag and "on" clears it.
        raise ValueError(f'write 1 or 0 for a flag, or "{text}" in quotes for a string')
    if not text.isprintable() or set(text) & set('"\\'):
        raise ValueError(f"a string may not hold quotes, backslashes or line breaks, got {text!r}")
    return f'"{text}"'


def _parameter(value: object) -> object:
    return verilog_literal(value) if isinstance(value, str) else value


_ANY_SCALAR = WithJsonSchema({"type": ["string", "number", "boolean"]})

Count = Annotated[int, _integer(1)]
LargeCount = Annotated[int, _integer(1, 10**15)]
Natural = Annotated[int, _integer(0)]
Scalar = Annotated[str, _ANY_SCALAR]
VerilogLiteral = Annotated[str, BeforeValidator(_parameter), _ANY_SCALAR]
"""A parameter's value as Verilog writes it."""
Identifier = Annotated[str, _matching(r"[A-Za-z_][\w$]*", "a name such as key_in")]
Name = Annotated[str, _matching(NAME, "a name of letters, digits and . _ + -")]
Parent = Annotated[str, _matching(rf"\.?{NAME}", "the name of a variant or a template")]
