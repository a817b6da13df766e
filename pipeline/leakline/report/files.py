"""The files that a run or a comparison leaves behind."""

import os
from collections.abc import Collection
from pathlib import Path

from leakline import outputs
from leakline.comparison import Comparison
from leakline.report.html import render_report
from leakline.report.junit import junit
from leakline.report.markdown import summary
from leakline.report.sarif import sarif
from leakline.result import Result

__all__ = ["NAMES", "write"]

NAMES = {
    "result": "result.json",
    "comparison": "comparison.json",
    "report": "report.html",
    "junit": "junit.xml",
    "sarif": "leakline.sarif",
    "summary": "summary.md",
}


def write(
    folder: str | os.PathLike[str],
    result: Result,
    comparison: Comparison,
    *,
    base: str | None = None,
    manifest: str = "leakline.yml",
    kinds: Collection[str] = NAMES,
) -> None:
    """``base`` says in words what was compared with. ``manifest`` is its path in the repository."""
    makers = {
        # The result goes first, as all else can be made from it again.
        "result": lambda: result.model_dump_json(indent=2) + "\n",
        "comparison": lambda: comparison.model_dump_json(indent=2) + "\n",
        "summary": lambda: summary(result, comparison, base=base),
        "junit": lambda: junit(result, comparison),
        "sarif": lambda: sarif(result, comparison, manifest=manifest),
        "report": lambda: render_report(result),
    }
    outputs.replace_all(
        Path(folder), {NAMES[kind]: make for kind, make in makers.items() if kind in kinds}
    )
