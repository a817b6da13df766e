"""What several commands print alike."""

from __future__ import annotations

import io
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from leakline.comparison import Comparison

__all__ = ["prepare_stdout", "report_unused"]


def prepare_stdout(as_json: bool) -> None:
    """The locale may lack a table's symbols."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8" if as_json else None, errors="replace")


def report_unused(accepted: Iterable[str], comparison: Comparison) -> None:
    for unused in sorted(set(accepted) - {objection.id for objection in comparison.objections}):
        print(f"--accept {unused}: no objection has this id.", file=sys.stderr)
