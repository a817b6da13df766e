"""Files in a folder that another run may be writing too, on a disk that may fill up."""

import contextlib
import errno
import fcntl
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import IO

__all__ = ["open_afresh", "replace_all", "replace_each", "restore"]

_DRAFT = ".leakline-draft"


def replace_all(folder: Path, makers: Mapping[str, Callable[[], str]]) -> None:
    """Write each text under its name. However that ends, those files are whole and of one run."""
    first, *others = makers
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _alone_in(folder):
            draft = _draft(folder / first, makers[first]())
            for name in others:
                _remove(folder / name)
            draft.replace(folder / first)
            for name in others:
                _draft(folder / name, makers[name]()).replace(folder / name)
    except OSError as error:
        error.filename = error.filename or str(folder / first)  # A failed write names no file.
        raise


def replace_each(texts: Mapping[Path, str]) -> None:
    """No file is replaced until all the texts are on disk."""
    drafts: dict[Path, Path] = {}
    try:
        for file, text in texts.items():
            file.parent.mkdir(parents=True, exist_ok=True)
            if (target := file.resolve()).is_dir():
                raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
            drafts[target] = target.with_name(f"{_DRAFT}-{os.getpid()}-{len(drafts)}")
            drafts[target].write_text(text, encoding="utf-8")
        for file, draft in drafts.items():
            draft.replace(file)
    except OSError as error:
        error.filename = str(file)
        raise
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def open_afresh(file: Path) -> IO[str]:
    """For text that grows. Another run that has the file open keeps its own."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with _alone_in(file.parent):
        _remove(file)
        return file.open("w+" if _is_plain(file) else "w", 1, "utf-8", "replace")


def restore(file: Path, opened: IO[str]) -> None:
    """Put back what :func:`open_afresh` gave, if another run has taken its name since."""
    if opened.readable() and not (file.exists() and file.stat().st_ino == _inode(opened)):
        opened.seek(0)
        replace_all(file.parent, {file.name: opened.read})


def _inode(opened: IO[str]) -> int:
    return os.fstat(opened.fileno()).st_ino


def _draft(file: Path, text: str) -> Path:
    """What is to be renamed to ``file``."""
    draft = file.with_name(_DRAFT) if _is_plain(file) else file
    try:
        draft.write_text(text, encoding="utf-8")
    except BaseException:
        file.with_name(_DRAFT).unlink(missing_ok=True)
        raise
    return draft


def _remove(file: Path) -> None:
    if _is_plain(file):
        file.unlink(missing_ok=True)


def _is_plain(file: Path) -> bool:
    """A link or a pipe is written through, and not replaced."""
    return not file.is_symlink() and (file.is_file() or not file.exists())


@contextlib.contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with contextlib.suppress(OSError):  # NFS locks no folders.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
