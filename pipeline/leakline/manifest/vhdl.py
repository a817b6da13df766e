"""The keys of ``vhdl``."""

from typing import Literal

from leakline.manifest.scalars import Identifier, Texts
from leakline.manifest.section import Section

__all__ = ["Vhdl"]


class Vhdl(Section):
    """How VHDL files are read."""

    standard: Literal["1993", "2002", "2008", "2019", "93", "02", "08", "19"] | None = None
    """By default 2008, or 1993 for a design that needs it."""
    libraries: dict[Identifier, Texts] = {}
    """The files of ``sources`` that belong to each library other than ``work``."""
