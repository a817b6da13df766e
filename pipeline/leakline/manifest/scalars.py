"""The scalar types of the manifest, as people write them."""

import contextlib
import re
from decimal import Decimal
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, PlainValidator, WithJsonSchema

from leakline.manifest.document import Quoted

__all__ = [
    "NAME",
    "Assignment",
    "Count",
    "Identifier",
    "LargeCount",
    "Name",
    "Natural",
    "Parent",
    "Scalar",
    "Texts",
    "VerilogLiteral",
    "hex_digits",
    "listed",
    "literal_number",
    "parse_integer",
    "verilog_literal",
]

NAME = r"\w[\w.+-]{0,99}"

_SIZED = re.compile(r"\d*'[sS]?[bodhBODH][0-9a-fA-F_]+|-?\d+\.\d+")
_BASED = re.compile(r"([0-9]{0,7})'([bodh])([0-9a-f]+)")
_LITERAL = re.compile(r"(\d{0,9})'(s?)([bodh])([0-9a-f_]+)")
_BASES = {"b": 2, "o": 8, "d": 10, "h": 16}
_HEX_GROUPS = re.compile(r"(?:0x|\\x)?[0-9a-f]+(?:(?:[\s:,-]+(?:0x)?|\\x)[0-9a-f]+)*")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}([,'\u2019\s])[0-9]{3}(?:\1[0-9]{3})*")
_NEARLY_A_NUMBER = re.compile(
    r"[-+\u2013]?(?:[0-9][0-9,'\u2019\s]*|0[xX][0-9a-fA-F\s:]*|[0-9]*\s*'[sS]?[bodhBODH].*|'[01])"
)


def parse_integer(text: str) -> int | None:
    """Decimal, ``0x``, ``0o``, ``0b``, ``8'hff``, ``100_000`` or ``1e6``. Otherwise None."""
    text = text.strip().lower().replace("_", "").replace("\u2212", "-")
    if re.fullmatch(r"[-+]?(0x[0-9a-f]+|0o[0-7]+|0b[01]+)", text):
        return int(text, 0)
    if re.fullmatch(r"[-+]?[0-9]{1,4000}(\.[0-9]+)?(e\+?[0-9]{1,2})?", text):
        number = Decimal(text)
        return int(number) if number == int(number) else None
    if re.fullmatch(r"0x[0-9a-f]{2,}([\s:][0-9a-f]{2,})+", text):
        return int(hex_digits(text), 16)
    if based := _BASED.fullmatch("".join(text.split())):
        with contextlib.suppress(ValueError):
            value = int(based[3], _BASES[based[2]])
            return None if based[1] and value.bit_length() > int(based[1]) else value
    return None


def hex_digits(text: str) -> str:
    """Bytes without what parts or marks them, as in ``0x00 0x1B``, ``00:1b`` or ``16'h001b``.

    Other text is left with a character that is no hex digit.
    """
    text = text.strip().lower().replace("_", "")
    if sized := re.fullmatch(r"([1-9][0-9]{0,6})\s*'h([0-9a-f\s]+)", text):
        digits, width = "".join(sized[2].split()), int(sized[1])
        return digits.zfill(width // 4) if width % 8 == 0 and 4 * len(digits) <= width else text
    if _HEX_GROUPS.fullmatch(text):
        groups = re.findall("[0-9a-f]+", re.sub(r"\b0x", "", text))
        if all(len(group) % 2 == 0 for group in groups):  # Or 0x1 0x2 would be the one byte 12.
            return "".join(groups)
    return "".join(text.split()).removeprefix("0x")


def listed(value: object) -> list[object]:
    """Lets one item stand for a list of one."""
    return value if isinstance(value, list) else [value]


def _count(text: str) -> int | None:
    """Where only one number can stand, ``100,000`` is no list."""
    if re.fullmatch(r"[1-9][0-9]{0,2}(\.[0-9]{3})+", text):
        whole = text.replace(".", "_")
        raise ValueError(f"{text} may have a decimal point. For thousands, write {whole}")
    return parse_integer(re.sub(r"\D", "", text) if _THOUSANDS.fullmatch(text) else text)


def _integer(least: int, most: int = 2**32 - 1) -> PlainValidator:
    def validate(value: object) -> int:
        number = _count(value) if isinstance(value, str) else None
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
    if "'" in text and not isinstance(text, Quoted) and _SIZED.fullmatch("".join(text.split())):
        return "".join(text.split())
    number = {"true": 1, "false": 0}.get(text.lower(), parse_integer(text))
    if number is not None and not isinstance(text, Quoted):
        return str(number) if number < 1 << 31 else f"{max(32, number.bit_length())}'h{number:x}"
    if _NEARLY_A_NUMBER.fullmatch(text) and not isinstance(text, Quoted):
        # Verilog would take the string's characters as a number.
        numbers = "100_000, 0xff or 8'hff"
        raise ValueError(f'expected a number such as {numbers}, or for a string "{text}" in quotes')
    if text.lower() in ("yes", "no", "on", "off") and not isinstance(text, Quoted):
        # Verilog would take the string's last bits, so that "no" sets a flag and "on" clears it.
        raise ValueError(f'write 1 or 0 for a flag, or "{text}" in quotes for a string')
    if not text.isprintable() or set(text) & set('"\\'):
        raise ValueError(f"a string may not hold quotes, backslashes or line breaks, got {text!r}")
    return f'"{text}"'


def literal_number(literal: str) -> int | None:
    """What Verilog makes of a parameter, unless it is a string or a real."""
    try:
        if not (based := _LITERAL.fullmatch(literal.lower())):
            return int(literal)
        value = int(based[4].replace("_", ""), _BASES[based[3]])
    except ValueError:
        return None
    width = int(based[1] or 0) or max(32, value.bit_length())
    if value.bit_length() < width:
        return value
    value %= 1 << width
    return value - (1 << width) if based[2] and value >> (width - 1) else value


def _parameter(value: object) -> object:
    return verilog_literal(value) if isinstance(value, str) else value


_ANY_SCALAR = WithJsonSchema({"type": ["string", "number", "boolean"]})

Count = Annotated[int, _integer(1)]
LargeCount = Annotated[int, _integer(1, 10**15)]
Natural = Annotated[int, _integer(0)]
Scalar = Annotated[str, _ANY_SCALAR]
Assignment = dict[str, Scalar]
Texts = Annotated[list[str], BeforeValidator(listed, json_schema_input_type=list[str] | str)]
"""A list, or one text that stands for a list of one."""
VerilogLiteral = Annotated[str, BeforeValidator(_parameter), _ANY_SCALAR]
"""A parameter's value as Verilog writes it."""
Identifier = Annotated[str, _matching(r"[A-Za-z_][\w$]*", "a name such as key_in")]
Name = Annotated[str, _matching(NAME, "a name of letters, digits and . _ + -")]
Parent = Annotated[str, _matching(rf"\.?{NAME}", "the name of a variant or a template")]
