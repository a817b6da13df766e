"""Sweeps as they are asked for: names, each with its values. Reads no manifest."""

import itertools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from leakline.errors import InputError, suggest
from leakline.manifest.ranges import counted_out, takes_spans

__all__ = [
    "MOST_VARIANTS",
    "Override",
    "Point",
    "check",
    "check_count",
    "label",
    "listed",
    "parse",
    "points",
]

MOST_VARIANTS = 256

_LONGEST_LABEL = 400
_PARAMETER = re.compile(r"[A-Za-z_][\w$]*", re.ASCII)
_DOTTED = re.compile(r"\.?[\w$-]+(?:\.[\w$-]+|\[\d+\])*", re.ASCII)
_VALUE = re.compile(r'"[^"]*"|[^",]+')
_COMMA_OUTSIDE_QUOTES = re.compile(r'"[^"]*"|(,)')


@dataclass(frozen=True)
class Override:
    name: str
    """One name, or several joined with ``+``."""
    value: str

    def __str__(self) -> str:
        return f"{self.name}={self.value}"

    @property
    def paths(self) -> list[tuple[str, ...]]:
        """The keys of a variant that take the value."""
        return _paths(self.name)

    @property
    def text(self) -> str:
        """The value as the manifest's reader would give it."""
        from leakline.manifest.document import Quoted

        return Quoted(self.value[1:-1]) if self.value.startswith('"') else self.value


Point = tuple[Override, ...]


def parse(texts: Iterable[str]) -> dict[str, list[str]]:
    """From ``NAME=V1,V2`` or ``NAME=1..4``. A string in double quotes may hold commas."""
    parameters: dict[str, list[str]] = {}
    for text in texts:
        name, equals, values = (part.strip() for part in text.partition("="))
        if not equals:
            raise InputError(f"expected an override such as Width=4,8, got {_shown(text)}.")
        if name in parameters:
            raise InputError(f"{_shown(name)} is overridden twice. List its values with commas.")
        commas = [found.start() for found in _COMMA_OUTSIDE_QUOTES.finditer(values) if found[1]]
        bounds = itertools.pairwise([-1, *commas, len(values)])
        parameters[name] = [values[start + 1 : stop].strip() for start, stop in bounds]
    return listed(parameters)


def listed(parameters: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """The sweep with its ranges written out, once :func:`check` has passed it."""
    written = {name: _written_out(name, values) for name, values in parameters.items()}
    check(written)
    return {name: list(values) for name, values in written.items()}


def check(parameters: Mapping[str, Sequence[str]]) -> None:
    """Raises :class:`~leakline.errors.InputError` for a sweep that no manifest could take."""
    for name, values in parameters.items():
        if not _is_texts(values):
            raise InputError(f'the override {_shown(name)} needs a list of texts, as ["4", "8"].')
        if not values:
            raise InputError(f"the override {_shown(name)} has no values.")
    check_count(parameters, 1)
    longest = tuple(Override(name, max(values, key=len)) for name, values in parameters.items())
    if len(label(longest)) > _LONGEST_LABEL:
        raise InputError(f"the overrides would add over {_LONGEST_LABEL} characters to a name.")
    _check_keys([path for name in parameters for path in _paths(name)])
    for name, values in parameters.items():
        for index, value in enumerate(values):
            _check_value(Override(name, value))
            if value in values[:index]:
                raise InputError(f"the override {name} has the value {value} twice.")


def check_count(parameters: Mapping[str, Sequence[str]], variants: int) -> None:
    """``variants`` is how many are swept."""
    count = math.prod(map(len, parameters.values()))
    if parameters and count * variants > MOST_VARIANTS:
        asked = f"{count:,}" if count < 10**9 else "over a billion"
        each = f" for each of {variants} variants" if variants > 1 else ""
        raise InputError(
            f"the sweep has {asked} combinations{each}, and a run takes at most {MOST_VARIANTS} "
            "variants.\nSweep fewer values, or choose fewer variants."
        )


def points(parameters: Mapping[str, Sequence[str]]) -> list[Point]:
    """Every combination. Names are sorted, so that a point's label does not hang on their order."""
    axes = ([Override(name, value) for value in parameters[name]] for name in sorted(parameters))
    return list(itertools.product(*axes))


def label(point: Point) -> str:
    """What follows a variant's name: ``[Order=2,Width=4]``."""
    return f"[{','.join(map(str, point))}]"


def _written_out(name: str, values: Sequence[str]) -> Sequence[str]:
    if len(name) > _LONGEST_LABEL or not _is_texts(values) or any(map(takes_spans, _paths(name))):
        return values
    return counted_out(name, values, MOST_VARIANTS)


def _is_texts(values: object) -> bool:
    items = values if isinstance(values, Sequence) and not isinstance(values, str) else [None]
    return all(isinstance(value, str) for value in items)


def _paths(name: str) -> list[tuple[str, ...]]:
    paths: list[tuple[str, ...]] = []
    for part in name.split("+"):
        if _PARAMETER.fullmatch(part):
            paths.append(("parameters", part))
        elif _DOTTED.fullmatch(part) and set(part) & set(".["):
            paths.append(tuple(re.findall(r"[^.\[\]]+", part)))
        else:
            raise InputError(
                f"cannot override {_shown(name)}: expected a parameter such as Width, "
                "a key such as values.a.bits, or several joined with +."
            )
    return paths


def _check_keys(paths: list[tuple[str, ...]]) -> None:
    from leakline.manifest.schema import VariantSpec

    keys = VariantSpec.model_fields.keys() - {"extends"}
    for path in paths:
        if path[0] not in keys:
            raise InputError(
                f'cannot override "{".".join(path)}": "{path[0]}" is not a key of a variant that '
                f"can be overridden.{suggest(path[0], keys)}"
            )
    for first, second in itertools.pairwise(sorted(paths)):
        if second[: len(first)] == first:
            raise InputError(f'"{".".join(second)}" is overridden twice.')


def _check_value(override: Override) -> None:
    from leakline.manifest.scalars import verilog_literal

    value = override.value
    if not value.strip():
        raise InputError(f"the override {override.name} has an empty value.")
    if not (value.isprintable() and value == value.strip() and _VALUE.fullmatch(value)):
        raise InputError(
            f"the override {override.name} has the value {_shown(value)}: expected a number, "
            "a word, or one line of text in double quotes."
        )
    if value.lower() in ("null", "~"):
        raise InputError(f"the override {override}: an override cannot remove a key.")
    if any(path[0] == "parameters" for path in override.paths):
        try:
            verilog_literal(override.text)
        except ValueError as error:
            raise InputError(f"the override {override}: {error}.") from None


def _shown(text: str) -> str:
    short = text if len(text) <= 80 else f"{text[:80]}…"
    return f'"{short}"' if short.isprintable() else repr(short)
