"""Which waveform files a user means, and in what order."""

import re
from collections.abc import Sequence
from pathlib import Path

from leakline.errors import InputError

__all__ = ["by_number", "expand"]

_SUFFIXES = (".vcd", ".vcd.gz", ".fst", ".fst.gz")


def by_number(path: Path) -> list[str | int]:
    """A key that sorts ``t2`` before ``t10``."""
    parts = re.split(r"([0-9]+)", str(path))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def expand(paths: Sequence[Path]) -> list[Path]:
    """Each folder is replaced by its waveforms. A file that is missing or repeated is an error."""
    files: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: there is no such file.")
        for file in _inside(path) if path.is_dir() else [path]:
            if file.resolve() in files:
                raise InputError(f"{file} is given twice.")
            files[file.resolve()] = file
    return list(files.values())


def _inside(folder: Path) -> list[Path]:
    files = [path for path in folder.iterdir() if path.name.lower().endswith(_SUFFIXES)]
    if not files:
        raise InputError(f"{folder} holds no file that ends in {', '.join(_SUFFIXES)}.")
    return sorted(files, key=by_number)
