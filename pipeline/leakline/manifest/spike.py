"""The keys of a variant that runs its firmware on Spike."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from leakline.manifest.scalars import Count, Identifier, LargeCount, Name, listed
from leakline.manifest.section import Section

__all__ = ["Spike"]


def _vector_length(bits: int) -> int:
    if bits.bit_count() != 1 or not 32 <= bits <= 4096:
        raise ValueError(f"expected a power of two from 32 to 4096, got {bits}")
    return bits


_Files = Annotated[
    list[str], Field(min_length=1), BeforeValidator(listed, json_schema_input_type=list[str] | str)
]


class Spike(Section):
    """The reference simulator in place of RTL. It counts instructions, and knows no cycles."""

    isa: Name | None = None
    """By default ``firmware.march``."""
    vlen: Annotated[Count, AfterValidator(_vector_length)] | None = None
    """Bits in a vector register. By default the fewest that the ISA allows."""
    plugins: Annotated[dict[Identifier, _Files], Field(max_length=16)] = {}
    """By the name that each gives to ``REGISTER_EXTENSION``, its C++ sources and headers."""
    limit: LargeCount = 1_000_000_000
    """The most instructions in one run."""
