"""Keeps a cache within an age and a size, while other processes use it.

An entry leaves by one rename, so a killed pruning leaves nothing half deleted under its name.
"""

import contextlib
import errno
import os
import re
import shutil
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from leakline import usage
from leakline.tools.installation import locked, unstamp

__all__ = [
    "KINDS",
    "MAX_AGE",
    "MAX_BYTES",
    "Entry",
    "Pruned",
    "discard",
    "disk_bytes",
    "entries",
    "prune",
    "prune_filled",
]

MAX_AGE = timedelta(days=30)
MAX_BYTES = 20 << 30

_GRACE = timedelta(minutes=10)
"""A worker's output waits to be fetched, under no hold."""
_SCRATCH_SECONDS = 3600
_TRASH = ".pruned"

# By their names, in case the cache is a folder that holds something else too.
KINDS = {
    "trees": re.compile(r"[0-9a-f]{64}"),
    "results": re.compile(r"[0-9a-f]{64}"),
    "headers": re.compile(r"[0-9a-f]{64}"),
    "libraries": re.compile(r"[^.].*-[0-9a-f]{24}"),
    "scratch": re.compile(r"tmp\w{8}"),
}


@dataclass(frozen=True)
class Pruned:
    entries: int = 0
    freed_bytes: int = 0
    kept_bytes: int = 0


@dataclass(frozen=True, order=True)
class Entry:
    used: float
    path: Path
    size: int
    kind: str
    root: Path
    """Where its trash is, on the same file system."""


def prune(
    cache: Path,
    *,
    max_age: timedelta | None = MAX_AGE,
    max_bytes: int | None = MAX_BYTES,
    grace: timedelta = _GRACE,
    libraries: Path | None = None,
) -> Pruned:
    """Remove what killed jobs left, what is too old, and the least recently used past the size.

    It covers every project's store below ``cache``, and folders of git libraries in ``libraries``.
    What a running evaluation or job has used, or anything has within ``grace``, stays even if that
    exceeds the size. None sets no limit.
    """
    now = time.time()
    needed = usage.held_since(cache) - grace.total_seconds()
    _empty_trash(cache)
    if libraries is not None:
        _empty_trash(libraries)
    found = entries(cache, libraries)
    total = kept = sum(entry.size for entry in found)
    removed = 0
    # Leftovers first, so that nothing useful goes to make room for them.
    for entry in sorted(found, key=lambda entry: entry.kind != "scratch"):
        if entry.kind == "scratch":
            due = entry.used < now - _SCRATCH_SECONDS
        else:
            due = max_age is not None and now - entry.used > max_age.total_seconds()
            due = due or (max_bytes is not None and kept > max_bytes)
        remove = _remove_filled if entry.kind in ("headers", "libraries") else _remove
        if due and entry.used < needed and remove(entry.path, needed, entry.root):
            removed, kept = removed + 1, kept - entry.size
    return Pruned(removed, total - kept, kept)


def entries(cache: Path, libraries: Path | None = None) -> list[Entry]:
    """All that :func:`prune` considers, the least recently used first."""
    stores = (cache, *cache.glob("projects/*"))
    places = [(store / kind, kind, cache) for store in stores for kind in KINDS]
    if libraries is not None:
        places += [(folder, "libraries", libraries) for folder in libraries.glob("*")]
    return sorted(entry for place in places for entry in _entries(*place))


def prune_filled(root: Path, pattern: str, max_age: timedelta) -> int:
    """Remove the folders that ``fill_once`` has not been asked for in so long, and count them."""
    _empty_trash(root)
    limit = time.time() - max_age.total_seconds()
    old = (entry for entry in map(_last_use, root.glob(pattern)) if entry and entry[0] < limit)
    return sum(_remove_filled(path, limit, root) for _, path in list(old))


def discard(path: Path, root: Path) -> None:
    """Remove something below ``root``, whether or not it is in use."""
    with contextlib.suppress(FileNotFoundError):
        path.lstat()
        _delete(_to_trash(path, root))


def disk_bytes(path: Path) -> int:
    """What a file or a folder takes on the disk. Links are not followed."""
    below = (
        f"{folder}/{name}" for folder, folders, files in os.walk(path) for name in folders + files
    )
    return sum(dict(map(_blocks, (str(path), *below))).values())


def _blocks(path: str) -> tuple[int, int]:
    """By inode, as a file may have several names."""
    try:
        status = os.lstat(path)
    except OSError:
        return 0, 0
    return status.st_ino, status.st_blocks * 512


def _entries(folder: Path, kind: str, root: Path) -> Iterator[Entry]:
    for path in folder.glob("*"):
        if KINDS[kind].fullmatch(path.name) and (found := _last_use(path)):
            yield Entry(*found, disk_bytes(path), kind, root)


def _last_use(path: Path) -> tuple[float, Path] | None:
    try:
        return None if path.is_symlink() else (path.stat().st_mtime, path)
    except FileNotFoundError:
        return None


def _remove(path: Path, unused_since: float, root: Path) -> bool:
    try:
        with usage.claim(path, unused_since) as unused:
            if not unused:
                return False
            trash = _to_trash(path, root)
    except (FileNotFoundError, PermissionError):  # Another pruning was first, or it is not ours.
        return False
    _delete(trash)
    return True


def _remove_filled(folder: Path, unused_since: float, root: Path) -> bool:
    with locked(folder):
        if removed := _remove(folder, unused_since, root):
            unstamp(folder)
    return removed


def _to_trash(path: Path, root: Path) -> Path:
    try:
        (root / _TRASH).mkdir(exist_ok=True)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        return path.rename(root / f"{_TRASH}-{uuid.uuid4().hex}")  # A folder takes space.
    return path.rename(root / _TRASH / uuid.uuid4().hex)


def _empty_trash(root: Path) -> None:
    for path in [*(root / _TRASH).glob("*"), *root.glob(f"{_TRASH}-{'?' * 32}")]:
        _delete(path)


def _delete(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():  # A job left a folder that may not be written.
        _open_up(path)
        shutil.rmtree(path, ignore_errors=True)


def _open_up(top: Path) -> None:
    waiting = [top]
    while waiting:
        with contextlib.suppress(OSError):
            (folder := waiting.pop()).chmod(0o700)
            waiting += [
                path for path in folder.iterdir() if not path.is_symlink() and path.is_dir()
            ]
