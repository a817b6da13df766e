"""Objections as workflow commands, which GitHub Actions shows beside the lines to blame."""

import posixpath

from leakline.comparison import Comparison, Objection
from leakline.report import changes

__all__ = ["workflow_commands"]

_IN_MESSAGE = {ord("%"): "%25"}
_IN_PROPERTY = _IN_MESSAGE | {ord(c): f"%{ord(c):02X}" for c in ":,"}


def workflow_commands(comparison: Comparison) -> list[str]:
    """One line for each objection, the gravest first. One that was accepted is a notice."""
    return [_command(objection) for objection in comparison.objections]


def _command(objection: Objection) -> str:
    properties = {}
    if file := changes.repository_file(objection.file):
        properties["file"] = posixpath.normpath(file)
        if objection.line:
            properties["line"] = str(objection.line)
    title = changes.TITLES[objection.kind] + " (accepted)" * objection.accepted
    properties["title"] = f"{title} in {objection.variant}"
    written = ",".join(
        f"{key}={changes.one_line(text).translate(_IN_PROPERTY)}"
        for key, text in properties.items()
    )
    message = changes.one_line(objection.message).translate(_IN_MESSAGE)
    return f"::{'notice' if objection.accepted else 'error'} {written}::{message}"
