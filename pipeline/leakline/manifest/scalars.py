"""The scalar types of the manifest, as people write them."""

import re
from decimal import Decimal
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, PlainValidator, WithJsonSchema

from leakline.manifest.document import Quoted

__all__ = ["Count", "Identifier", "VerilogLiteral", "Name", "Natural", "Scalar", "listed", "parse_integer"]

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


def listed(value: object) -> object:
    """Lets one item stand for a list of one."""
    return value if isinstance(value, list) else [value]


def _integer(least: int) -> PlainValidator:
    def validate(value: object) -> int:
        number = parse_integer(value) if isinstance(value, str) else None
        if number is None or not least <= number < 1 << 32:
            raise ValueError(f"expected a whole number from {least} to 4294967295, got {value!r}")
        return number

    return PlainValidator(validate, json_schema_input_type=int | str)


def _matching(pattern: str, what: str) -> AfterValidator:
    def validate(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(f"expected {what}, got {text!r}")
        return text

    return AfterValidator(validate)


def _verilog_literal(value: object) -> object:
    if not isinstance(value, str) or _SIZED.fullmatch(value):
        return value
    if not isinstance(value, Quoted):
        number = {"true": 1, "false": 0}.get(value.lower(), parse_integer(value))
        if number is not None:
            return str(number) if number < 1 << 31 else f"{max(32, number.bit_length())}'h{number:x}"
    if not value.isprintable() or set(value) & set('"\\'):
        raise ValueError(f"a string may not hold quotes, backslashes or line breaks, got {value!r}")
    return f'"{value}"'


_ANY_SCALAR = WithJsonSchema({"type": ["string", "number", "boolean"]})

Count = Annotated[int, _integer(1)]
Natural = Annotated[int, _integer(0)]
Scalar = Annotated[str, _ANY_SCALAR]
VerilogLiteral = Annotated[str, BeforeValidator(_verilog_literal), _ANY_SCALAR]
"""A parameter's value as Verilog writes it."""
Identifier = Annotated[str, _matching(r"[A-Za-z_][\w$]*", "a name such as key_in")]
Name = Annotated[str, _matching(r"\w[\w.+-]{0,99}", "a name of letters, digits and . _ + -")]
