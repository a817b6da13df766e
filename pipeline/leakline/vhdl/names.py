"""From a name as VHDL writes it, ``Gen(0).Key(7 downto 0)``, to ``gen[0].key[7:0]``."""

import re
from collections.abc import Callable, Collection
from typing import Any, TypeVar

from pydantic import BaseModel

from leakline.manifest.schema import VariantSpec

__all__ = ["folded"]

_M = TypeVar("_M", bound=BaseModel)

_PIECE = re.compile(r"(\[[^\]]*+\])|\(([^()]*+)\)|(\*?\w+\*?)")
_DECLARED = re.compile(r"(?<![.\w])\w+")
_PATHS = ("pc", "retire")
_HANDSHAKE = ("valid", "ready")


def folded(spec: VariantSpec, ports: Collection[str], verilog: str) -> VariantSpec:
    """``ports`` are the top's, if that is VHDL. A word of the design's ``verilog`` stays."""
    # A name after a dot is a pin, and may be one of an entity.
    words = f" {' '.join(dict.fromkeys(_DECLARED.findall(verilog)))} "

    def spelt(word: str) -> str:
        return word if f" {word} ".replace(" *", "").replace("* ", "") in words else word.lower()

    def path(text: str) -> str:
        start, past, rest = text.partition("$past(")
        if past:
            return f"{start}{past}{path(rest.removesuffix(')'))})"
        return _fold(text, spelt)

    def port(text: str) -> str:
        return _fold(text, str.lower) if _first(text).lower() in ports else text

    def driven(value: Any, key: str = "") -> Any:
        if key in _PATHS:
            return _each(value, lambda inner, _: driven(inner, key), path)
        if isinstance(value, str) and key not in (*_HANDSHAKE, "clock", "random"):
            is_other = key == "mark" or _first(value) in spec.values
            return (
                value.lower() if key == "prefix" and ports else value if is_other else port(value)
            )
        return _each(value, lambda inner, name: driven(inner, name or key), port)

    def observed(entry: _M, *keys: str) -> _M:
        is_own = getattr(entry, "netlist_file", None)
        update: dict[str, Any] = {key: [*map(path, getattr(entry, key))] for key in keys}
        hold = {port(name): level for name, level in getattr(entry, "hold", {}).items()}
        return _changed(entry, ({} if is_own else update) | ({"hold": hold} if hold else {}))

    return _changed(
        observed(spec, "srams"),
        {
            "drive": driven(spec.drive),
            "leakage": {name: observed(test, "scope") for name, test in spec.leakage.items()},
            "attacks": {name: observed(attack, "scope") for name, attack in spec.attacks.items()},
            "waivers": [observed(waiver, "signal", "module") for waiver in spec.waivers],
            "ppa": observed(spec.ppa, "black_boxes", "latches"),
        },
    )


def _fold(text: str, word: Callable[[str], str]) -> str:
    def piece(found: re.Match[str]) -> str:
        if found[2] is not None:
            return f"[{re.sub(r'(?i) ++(?:down)?to ++', ':', found[2])}]"
        return found[1] or word(found[3])

    return _PIECE.sub(piece, text)


def _first(text: str) -> str:
    return re.split(r"\W", text, maxsplit=1)[0]


def _each(value: Any, inner: Callable[[Any, str], Any], text: Callable[[str], str]) -> Any:
    """One level of a section, with ``inner`` applied to each part and the name of that part."""
    if isinstance(value, BaseModel):
        return _changed(value, {name: inner(part, name) for name, part in value})
    if isinstance(value, dict):
        return {
            text(name): inner(part, name if name in _HANDSHAKE else "value")
            for name, part in value.items()
        }
    if isinstance(value, list):
        return [inner(part, "") for part in value]
    return text(value) if isinstance(value, str) else value


def _changed(model: _M, update: dict[str, Any]) -> _M:
    """The keys that stay as they are do not count as set."""
    return model.model_copy(update={k: v for k, v in update.items() if v != getattr(model, k)})
