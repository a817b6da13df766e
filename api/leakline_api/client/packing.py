"""A commit or a folder as a tar.gz. The same files give the same bytes."""

import gzip
import io
import os
import posixpath
import stat
import tarfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from leakline.errors import InputError, some
from leakline.report.files import NAMES
from leakline_api.client.git import Clone

__all__ = ["Member", "Say", "of_commit", "of_folder", "of_working_tree", "write"]

Say = Callable[[str], None]
"""Tells the user something."""

_SUBMODULE = 0o160000
_LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\n"
_NOT_DESIGN = ("pyvenv.cfg", "CACHEDIR.TAG")


@dataclass(frozen=True)
class Member:
    name: str
    mode: int
    content: bytes
    """Or a link's target."""


def of_commit(clone: Clone, commit: str, say: Say, prefix: str = "") -> Iterator[Member]:
    entries = clone.entries(commit)
    files = [entry for entry in entries if entry.mode != _SUBMODULE]
    for entry, content in zip(files, clone.contents(files), strict=True):
        yield Member(prefix + entry.name, entry.mode, content)
    for entry in (entry for entry in entries if entry.mode == _SUBMODULE):
        inner, name = Clone(clone.root / entry.name), prefix + entry.name
        if not (inner.root / ".git").exists():
            say(f'The submodule "{name}" is not checked out, and is left out.')
        elif inner.obtain(entry.hash):
            yield from of_commit(inner, entry.hash, say, f"{name}/")
        else:
            raise InputError(
                f'the submodule "{name}" lacks commit {entry.hash}, and git could not fetch it.'
            )


def of_working_tree(clone: Clone, out: Path, prefix: str = "") -> Iterator[Member]:
    """Every file that git does not ignore."""
    for name in sorted({name.rstrip("/") for name in (*clone.tracked(), *clone.untracked())}):
        path = clone.root / name
        if not path.is_symlink() and (path / ".git").exists():
            yield from of_working_tree(Clone(path), out, f"{prefix}{name}/")
        elif not _is_output(path, out):
            yield from _read(path, prefix + name)


def of_folder(root: Path, out: Path) -> Iterator[Member]:
    """All but hidden folders, virtual environments and caches."""
    for folder, subfolders, files in os.walk(root):
        here = Path(folder)
        if here != root and any(name in files for name in _NOT_DESIGN):
            subfolders.clear()
            continue
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        for path in (here / name for name in sorted([*files, *subfolders])):
            if not _is_output(path, out):
                yield from _read(path, path.relative_to(root).as_posix())


def write(members: Iterable[Member], target: Path, say: Say) -> None:
    pointers = []
    with (
        target.open("wb") as file,
        gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w") as archive,
    ):
        for member in members:
            entry = tarfile.TarInfo(member.name)
            if not stat.S_ISLNK(member.mode):
                entry.size, entry.mode = (
                    len(member.content),
                    0o755 if member.mode & 0o100 else 0o644,
                )
                archive.addfile(entry, io.BytesIO(member.content))
                if member.content.startswith(_LFS_POINTER):
                    pointers.append(member.name)
            elif _leads_out(member):
                say(f'The link "{member.name}" leads out of the repository, and is left out.')
            else:
                entry.type, entry.linkname = tarfile.SYMTYPE, os.fsdecode(member.content)
                archive.addfile(entry)
    if pointers:
        say(
            f"Git LFS pointers stand in for the content of {some(pointers, 3)}. If the design "
            "reads such a file, run git lfs pull and include uncommitted files."
        )


def _is_output(path: Path, out: Path) -> bool:
    return path.parent == out and path.name in NAMES.values()


def _read(path: Path, name: str) -> Iterator[Member]:
    if path.is_symlink():
        yield Member(name, stat.S_IFLNK, os.fsencode(path.readlink()))
    elif path.is_file():
        yield Member(name, path.stat().st_mode, path.read_bytes())


def _leads_out(link: Member) -> bool:
    target = posixpath.join(posixpath.dirname(link.name), os.fsdecode(link.content))
    return posixpath.normpath(target).split("/")[0] in ("", "..")
