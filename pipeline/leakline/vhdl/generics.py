"""From a parameter of the manifest to the text that GHDL takes for a generic."""

import re
from collections.abc import Mapping

from leakline.errors import InputError, suggest
from leakline.manifest.arithmetic import work_out
from leakline.vhdl.text import Entity

__all__ = ["as_generics"]

_BITS = ("std_logic", "std_ulogic", "bit")
_VECTOR = re.compile(r"std_u?logic_vector|bit_vector|(?:u_|unresolved_)?(?:un)?signed")
_RANGE = re.compile(r"[^(]*+\((.{1,200}) (?:down)?to (.{1,200})\)")
_SIZED = re.compile(r"(\d*)'s?([bodh])([0-9a-f_]+)", re.I)
_BASES = {"b": 2, "o": 8, "d": 10, "h": 16}
_WIDEST = 1 << 16


def as_generics(entity: Entity, parameters: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
    """``parameters`` are Verilog literals, under names of any case."""
    values = {name.lower(): _number(value)[0] for name, value in parameters.items()}
    numbers = {name: value for name, value in values.items() if value is not None}
    generics = {}
    for name, literal in parameters.items():
        if (kind := entity.generics.get(name.lower())) is None:
            message = f'sets the generic "{name}", which {entity.name} does not have.'
            raise InputError(message + suggest(name, entity.generics), ("parameters", name))
        try:
            generics[name.lower()] = _convert(literal, kind.removeprefix("in "), numbers)
        except ValueError as error:
            message = f'sets the generic "{name}", of type {kind}, to {literal}. {error}'
            raise InputError(message, ("parameters", name)) from None
    return tuple(generics.items())


def _convert(literal: str, kind: str, numbers: Mapping[str, int]) -> str:
    mark = re.split(r"[ (]", kind)[0].rpartition(".")[2]
    (value, width), word = _number(literal), literal.strip('"')
    if mark in ("real", "time"):
        raise ValueError("GHDL cannot set those, so wrap the entity in one that does.")
    if mark == "boolean" or mark in _BITS:
        level = {"0": 0, "1": 1, "false": 0, "true": 1}.get(word.strip("'").lower(), value)
        if level not in (0, 1):
            raise ValueError("Expected true, false, 1 or 0.")
        return ("false", "true")[level] if mark == "boolean" else f"'{level}'"
    if _VECTOR.fullmatch(mark):
        return _vector(word, value, width, _length(kind, numbers))
    if not word:
        raise ValueError("GHDL cannot set an empty string.")
    # A sized number for a type of the design's own is taken to be a vector.
    is_vector = width and mark not in ("integer", "natural", "positive", "string")
    if value is not None and is_vector:
        return _vector(word, value, width, None)
    return word if value is None else str(value)


def _vector(word: str, value: int | None, width: int | None, length: int | None) -> str:
    if value is None:
        if not re.fullmatch("[01]+", word) or length not in (None, len(word)):
            raise ValueError(f"Expected a number, or {length or 'its'} bits in quotes.")
        return word
    if not (width := length or width) or width > _WIDEST:
        raise ValueError("Give its width too, as in 8'h2a.")
    if not -(1 << width - 1) <= value < 1 << width:
        raise ValueError(f"That does not fit {width} bits. Bits go in quotes, or after 0b.")
    return f"{value % (1 << width):0{width}b}"


def _length(kind: str, numbers: Mapping[str, int]) -> int | None:
    """If the bounds are arithmetic on numbers and on generics that are given."""
    if (found := _RANGE.fullmatch(kind)) is None:
        return None
    left, right = (work_out(bound, numbers) for bound in found.groups())
    return None if left is None or right is None else abs(left - right) + 1


def _number(literal: str) -> tuple[int | None, int | None]:
    """Its value and its width, where it has them."""
    try:
        if sized := _SIZED.fullmatch(literal):
            value = int(sized[3].replace("_", ""), _BASES[sized[2].lower()])
            return value, int(sized[1] or 0) or None
        return int(literal), None
    except ValueError:
        return None, None
