"""Checks an installation, and says what is missing and how to get it."""

from leakline.doctor import folders, machine, sources, tools
from leakline.doctor.finding import Finding

__all__ = ["Finding", "examine"]


def examine() -> list[Finding]:
    """Nothing is installed, and a package source is asked only if a tool must come from it."""
    missing = tools.missing()
    return [
        *machine.examine(),
        *folders.examine(missing),
        *tools.examine(),
        *sources.examine(missing),
    ]
