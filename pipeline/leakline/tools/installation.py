"""Folders that are filled once, by one process at a time, and count only when complete."""

import contextlib
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from leakline import usage

__all__ = ["fill_once", "is_complete", "locked", "unstamp", "was_begun"]

_PATIENCE_SECONDS = 0.2


def is_complete(folder: Path) -> bool:
    return _stamp(folder).is_file() and folder.is_dir()


def was_begun(folder: Path) -> bool:
    """Whether it has ever been locked, and so is one of ours."""
    return _lock(folder).exists() or _stamp(folder).exists()


def fill_once(folder: Path, fill: Callable[[Path], None]) -> None:
    """Have ``fill`` fill the empty ``folder``, unless that has been done.

    Conda packages embed their prefix, so the folder cannot be made elsewhere and renamed. A stamp
    beside it marks it complete instead, and what an interrupted process left is cleared away.
    """
    usage.mark(folder)
    if is_complete(folder):
        return
    with locked(folder):
        if is_complete(folder):
            return
        unstamp(folder)
        if folder.exists():
            shutil.rmtree(folder)
        folder.mkdir()
        try:
            fill(folder)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        _stamp(folder).touch()


@contextlib.contextmanager
def locked(folder: Path, waiting: Callable[[], None] | None = None) -> Iterator[None]:
    """Keep other threads and processes from changing ``folder``.

    While another has it, ``waiting`` is called again and again. Cancelled work gives up.
    """
    import filelock  # Slow to import, and not needed once everything is installed.

    from leakline.tools import runner  # It imports this module.

    lock = filelock.FileLock(_lock(folder), timeout=_PATIENCE_SECONDS)
    with contextlib.ExitStack() as stack:
        while not lock.is_locked:
            try:
                stack.enter_context(lock)
            except filelock.Timeout:
                runner.check_wanted()
                if waiting:
                    waiting()
        yield


def unstamp(folder: Path) -> None:
    """The caller has the folder locked."""
    _stamp(folder).unlink(missing_ok=True)


def _lock(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.lock")


def _stamp(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.complete")
