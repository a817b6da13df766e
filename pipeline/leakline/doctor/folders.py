"""Whether the folders that a run uses can be written, and have room."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from leakline import disks, paths
from leakline.doctor.finding import Finding
from leakline.report.sizes import size
from leakline.tools import toolchain

__all__ = ["examine"]

_ROOMY_CACHE = 1 << 30
_ROOMY_TEMPORARY = 100 << 20
_DOWNLOADS = 1.25
"""Conda's index and archives are beside the tools until those are installed."""


def examine(missing: Sequence[str]) -> Iterator[Finding]:
    yield _examine("cache", paths.cache_dir(), "LEAKLINE_CACHE", _ROOMY_CACHE, runs=True)
    if missing:
        megabytes = sum(toolchain.PACKAGES[name].megabytes for name in missing)
        needed = int(megabytes * _DOWNLOADS) << 20
        yield _examine("toolchain", paths.toolchain_dir(), "LEAKLINE_TOOLCHAIN", needed, runs=True)
    else:
        yield Finding("toolchain", "ok", str(paths.toolchain_dir()))
    yield _examine("temporary", disks.temporary_dir(), "TMPDIR", _ROOMY_TEMPORARY, runs=False)


def _examine(name: str, folder: Path, variable: str, wanted: int, *, runs: bool) -> Finding:
    """``runs`` says whether programs are started from there."""
    elsewhere, free = f"Set {variable} to another folder.", disks.free_bytes(folder)
    if disks.is_full(folder):
        return Finding.problem(name, disks.full(folder))
    existing = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    try:
        with tempfile.TemporaryFile(dir=existing, buffering=0) as file:
            file.write(b".")
    except OSError as error:
        return Finding(name, "problem", f"{folder} cannot be written: {error.strerror}", elsewhere)
    disk = os.statvfs(existing)
    if runs and disk.f_flag & os.ST_NOEXEC:
        detail = f"{folder} is on a disk that runs no programs (noexec)"
        return Finding(name, "problem", detail, elsewhere)
    detail = f"{folder}, {size(free)} free" if disk.f_blocks else str(folder)
    if free < wanted:
        remedy = f"Free some space, or set {variable} to another folder."
        return Finding(name, "warning", f"{detail}, and it may need {size(wanted)}", remedy)
    return Finding(name, "ok", detail)
