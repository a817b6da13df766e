"""Tells a full disk from every other failure, and says which one is full."""

import errno
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from leakline import paths
from leakline.errors import DiskFullError

__all__ = ["RESERVE_BYTES", "explain", "free_bytes", "full", "is_full", "temporary_dir"]

RESERVE_BYTES = 8 << 20
"""With less free, a disk counts as full. Between two looks it may have been."""

_RESERVE_FILES = 64
_SHORT = (errno.ENOSPC, errno.EDQUOT)
_UNKNOWN = 1 << 62


def temporary_dir() -> Path:
    try:
        return Path(tempfile.gettempdir())
    except FileNotFoundError:  # It tries to write to each candidate.
        return Path(os.environ.get("TMPDIR") or "/tmp")


def free_bytes(path: Path) -> int:
    """What we may still write at ``path``, which need not exist yet."""
    for folder in (path, *path.absolute().parents):
        try:
            disk = os.statvfs(folder)
        except OSError:
            continue
        if disk.f_blocks == 0 or disk.f_flag & os.ST_RDONLY:  # These give no figures.
            break
        if disk.f_files and disk.f_ffree < _RESERVE_FILES:
            return 0
        return disk.f_bavail * disk.f_frsize
    return _UNKNOWN


def is_full(path: Path) -> bool:
    return free_bytes(path) < RESERVE_BYTES


def full(path: Path, *, quota: bool = False) -> DiskFullError:
    """The error for the disk that holds ``path``."""
    remedies = {
        paths.cache_dir(): 'Run "leakline cache prune --all", or set LEAKLINE_CACHE elsewhere.',
        paths.toolchain_dir(): "Free some space, or set LEAKLINE_TOOLCHAIN to another folder.",
    }
    known = next(filter(path.absolute().is_relative_to, remedies), None)
    if known is not None:
        path, remedy = known, remedies[known]
    elif path == temporary_dir():
        remedy = "Free some space, or set TMPDIR to another folder."
    else:
        remedy = "Free some space, and run again."
    if quota:
        return DiskFullError(f"your quota is used up on the disk that holds {path}.\n{remedy}")
    return DiskFullError(f"the disk that holds {path} is full.\n{remedy}")


def explain(error: BaseException, suspects: Iterable[Path] = ()) -> DiskFullError | None:
    """What to report for ``error``, if it is the system's word for a full disk.

    A failed write names no file. It is then laid to the fullest of ``suspects``, by default of
    the cache and the temporary folder.
    """
    if not isinstance(error, OSError):
        return None
    if error.errno == errno.ENOENT and "No usable temporary directory" in str(error):
        return full(temporary_dir()) if is_full(temporary_dir()) else None
    # copytree gathers errors into one that has only their text.
    numbers = [n for n in _SHORT if error.errno == n or f"[Errno {n}]" in str(error)]
    if not numbers:
        return None
    name = error.filename2 or error.filename  # A copy names its source first.
    if not (places := list(suspects)):
        places = [paths.cache_dir(), temporary_dir()]
        if isinstance(name, str | os.PathLike):
            places = [Path(name).parent]
    return full(min(places, key=free_bytes), quota=errno.EDQUOT in numbers)
