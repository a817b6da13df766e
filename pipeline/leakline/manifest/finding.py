"""The file that a path means, whichever system it was written on."""

import os
import unicodedata
from pathlib import Path

__all__ = ["MANIFEST", "manifest_file", "on_disk"]

MANIFEST = "leakline.yml"


def manifest_file(path: Path) -> Path:
    """A folder stands for its leakline.yml, and that, if it is missing, for leakline.yaml."""
    file = path / MANIFEST if os.path.isdir(path) else path  # noqa: PTH112 (never raises)
    if file.name == MANIFEST and not os.path.lexists(file):
        other = file.with_suffix(".yaml")
        return other if os.path.lexists(other) else file
    return file


def on_disk(folder: Path, text: str) -> Path:
    """``folder / text``, unless that is missing and is found as Windows or macOS would spell it.

    Windows has \\ for /, and macOS may store é as two characters.
    """
    if os.path.lexists(folder / text):
        return folder / text
    path = folder
    for part in Path(text.replace("\\", "/")).parts:
        forms = (path / unicodedata.normalize(form, part) for form in ("NFC", "NFD"))
        path = next(filter(os.path.lexists, (path / part, *forms)), path / part)
    return path
