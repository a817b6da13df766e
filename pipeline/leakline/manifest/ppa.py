"""The keys under ``ppa``."""

from decimal import Decimal
from typing import Annotated

from pydantic import Field

from leakline.manifest.scalars import Name, Texts
from leakline.manifest.section import Section

__all__ = ["AnalysisView", "Ppa"]


class AnalysisView(Section):
    """A corner of the cell library, and a frequency."""

    liberty: str | None = None
    """A .lib or .lib.gz with the netlist's cells. By default the variant's own."""
    mhz: Annotated[Decimal, Field(gt=0, le=100_000, decimal_places=6)] = Decimal(100)
    """Of the first clock. Other clocks keep their ratios to it."""
    constraints: str | None = None
    """An SDC file, in place of the one for all views."""


class Ppa(Section):
    """How area, timing and power are measured."""

    views: Annotated[dict[Name, AnalysisView], Field(max_length=32)] = {}
    """The first gives the metrics that name no view. By default there is one, at 100 MHz."""
    constraints: str | None = None
    """An SDC file."""
    black_boxes: Texts = []
    """Memories, instances or modules that are left out."""
    latches: Texts = []
    """Signals, instances or modules whose latches are meant, though not in an always_latch."""
    skip_fpga: bool = False
    skip_power: bool = False

    @property
    def all_views(self) -> dict[str, AnalysisView]:
        return self.views or {"default": AnalysisView()}
