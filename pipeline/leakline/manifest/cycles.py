"""Sets of cycles, as people write them."""

import re
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator

from leakline.manifest.scalars import listed

__all__ = ["Cycles", "show_cycles"]


def _cycles(value: object) -> tuple[tuple[int, int], ...]:
    ranges = []
    for item in listed(value) or [""]:
        found = re.fullmatch(r"([0-9]{1,9})(?: *(?:-|–|\.\.) *([0-9]{1,9}))?", str(item).strip())
        if not found or int(found[2] or found[1]) < int(found[1]):
            raise ValueError(f"expected cycles such as 3, 3-5 or [3, 7-9], got {item!r}")
        ranges.append((int(found[1]), int(found[2] or found[1]) + 1))
    return tuple(ranges)


Cycles = Annotated[
    tuple[tuple[int, int], ...],
    PlainValidator(_cycles, json_schema_input_type=int | str | list[int | str]),
    PlainSerializer(list),
]
"""Written with both ends included, and held as the first and the one after the last."""


def show_cycles(cycles: Cycles) -> str:
    return ", ".join(str(a) if b == a + 1 else f"{a}-{b - 1}" for a, b in cycles)
