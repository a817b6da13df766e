"""The keys of ``drive.registers``."""

from typing import Literal

from leakline.manifest.scalars import Count, Identifier, Natural
from leakline.manifest.section import Section

__all__ = ["Registers"]


class Registers(Section):
    """The bus to a peripheral's registers, for the steps ``write``, ``fetch`` and ``poll``."""

    protocol: Literal["apb", "axi4-lite", "wishbone", "wishbone-pipelined", "tl-ul"]
    prefix: str = ""
    """Ports are found as prefix + signal, or as members of the structs that start with it."""
    ports: dict[str, str] = {}
    """The port of each signal that is named otherwise."""
    addresses: dict[Identifier, Natural] = {}
    """Names for the registers' addresses."""
    stride: Count | None = None
    """From one word's address to the next. By default the bytes in a word."""
    idle: Literal["hold", "zero"] | None = None
    """Whether address and data stay on the bus between transfers, as by default, or return to 0."""
