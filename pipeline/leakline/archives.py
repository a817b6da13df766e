"""Unpacking archives that somebody else made."""

import os
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from leakline.errors import InputError

__all__ = ["check_links", "unpack"]


@dataclass(frozen=True)
class _Member:
    name: str
    content: IO[bytes] | None = None
    executable: bool = False
    link: str | None = None
    """A symbolic link's target. A member with neither this nor content is a folder."""


class _RefusedError(Exception):
    pass


def unpack(archive: Path, folder: Path) -> None:
    """Unpack a zip or tar file into the empty ``folder``, writing nothing outside it.

    tarfile's own filters are missing from Python before 3.11.4, and they quietly accept absolute
    paths. zipfile quietly drops ``..``.
    """
    read = _zip_members if archive.suffix in (".whl", ".zip") else _tar_members
    try:
        for member in read(archive):
            _write(member, folder)
    except _RefusedError as error:
        raise InputError(f"{archive.name} is refused: {error}") from None
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError):
        raise InputError(f"{archive.name} is not a sound zip or tar archive") from None
    except (FileExistsError, IsADirectoryError, NotADirectoryError):
        raise InputError(f"{archive.name} is refused: two of its members have one name") from None


def check_links(folder: Path, origin: str) -> None:
    """Refuse a symbolic link under ``folder`` that leads out of it, alone or through others."""
    root = folder.resolve()
    for path in root.rglob("*"):
        if path.is_symlink():
            # The folder is about to be renamed, so a link may not leave it and come back either.
            name, target = path.relative_to(root), path.readlink()
            direct = Path(os.path.normpath(name.parent / target))
            leaves = direct.is_absolute() or direct.parts[:1] == ("..",)
            if leaves or not Path(os.path.realpath(path)).is_relative_to(root):
                raise InputError(f'{origin} is refused: "{name}" links to "{target}", outside it')


def _write(member: _Member, folder: Path) -> None:
    name = PurePosixPath(member.name)
    if name.is_absolute() or ".." in name.parts:
        raise _RefusedError(f'"{member.name}" is outside it')
    if any((folder / part).is_symlink() for part in (name, *name.parents)):
        raise _RefusedError(f'"{member.name}" would be written through a link')
    target = folder / name
    target.parent.mkdir(parents=True, exist_ok=True)
    if member.link is not None:
        target.symlink_to(member.link)
    elif member.content is None:
        target.mkdir(exist_ok=True)
    else:
        with target.open("wb") as file:
            shutil.copyfileobj(member.content, file)
        target.chmod(0o755 if member.executable else 0o644)


def _tar_members(archive: Path) -> Iterator[_Member]:
    with tarfile.open(archive) as tar:
        files: dict[str, tarfile.TarInfo] = {}
        for entry in tar:
            if entry.isdir():
                yield _Member(entry.name)
            elif entry.issym():
                yield _Member(entry.name, link=entry.linkname)
            elif entry.isfile() or (entry.islnk() and entry.linkname in files):
                source = files[entry.name] = entry if entry.isfile() else files[entry.linkname]
                yield _Member(entry.name, tar.extractfile(source), bool(source.mode & 0o100))
            else:
                raise _RefusedError(f'"{entry.name}" is not a file, a folder or a link inside it')


def _zip_members(archive: Path) -> Iterator[_Member]:
    with zipfile.ZipFile(archive) as opened:
        for entry in opened.infolist():
            mode = entry.external_attr >> 16
            if entry.is_dir():
                yield _Member(entry.filename)
            elif stat.S_ISLNK(mode):
                yield _Member(entry.filename, link=os.fsdecode(opened.read(entry)))
            else:
                with opened.open(entry) as content:
                    yield _Member(entry.filename, content, bool(mode & 0o100))
