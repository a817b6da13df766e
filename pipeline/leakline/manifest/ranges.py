"""``1..31`` among the values of a sweep."""

import re
from collections.abc import Iterable, Sequence

from leakline.errors import InputError

__all__ = ["counted_out", "takes_spans"]

_RANGE = re.compile(r"(-?[0-9]+)\.\.(-?[0-9]+)")
_MOST_DIGITS = 80
_OF_CYCLES = re.compile(
    r"(leakage\..+\.exclude(\.\d+)?|attacks\..+(?<!\.fixed)(?<!\.constant)|waivers\.\d+)"
    r"\.cycles(\.\d+)?"
)


def takes_spans(path: Sequence[str]) -> bool:
    """Whether ``3..9`` is one value of this key: the cycles from 3 to 9."""
    return _OF_CYCLES.fullmatch(".".join(path)) is not None


def counted_out(name: str, values: Iterable[str], most: int) -> list[str]:
    """The values of the override ``name``, with every number of a range in its place."""
    counted: list[str] = []
    for value in values:
        if not (found := _RANGE.fullmatch(value)):
            counted.append(value)
            continue
        if max(map(len, found.groups())) > _MOST_DIGITS:
            raise InputError(f"the override {name} has a range of over {_MOST_DIGITS} digits.")
        first, last = map(int, found.groups())
        if last < first:
            raise InputError(
                f"the override {name}={value}: the range is empty. Write {last}..{first}."
            )
        if (count := len(counted) + last - first + 1) > most:
            raise InputError(
                f"the override {name}={value}: the range brings it to {count:,} values, and a run "
                f"takes at most {most} variants."
            )
        counted += map(str, range(first, last + 1))
    return counted
