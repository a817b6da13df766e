"""Unpacking archives that somebody else made."""

import contextlib
import os
import posixpath
import re
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from leakline.errors import InputError

__all__ = ["check_links", "unpack", "zip_name"]

_UTF8_NAME = 0x800
_Parts = tuple[str, ...]

_MOST_HOPS = 40
_DEEPEST = 200
_ROOTED = re.compile(r"[/\\]|[A-Za-z]:[/\\]")
"""Absolute here or on Windows."""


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
    zipped = archive.suffix in (".whl", ".zip")
    try:
        for member in _zip_members(archive) if zipped else _tar_members(archive, folder):
            _write(member, folder)
    except _RefusedError as error:
        raise InputError(f"{archive.name} is refused: {error}") from None
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError):
        raise InputError(f"{archive.name} is not a sound zip or tar archive") from None
    except (FileExistsError, IsADirectoryError, NotADirectoryError):
        raise InputError(f"{archive.name} is refused: two of its members have one name") from None


def check_links(folder: Path, origin: str) -> None:
    """Refuse a symbolic link under ``folder`` that leads out of it, alone or through others."""
    links = {
        path.relative_to(folder).parts: str(path.readlink())
        for path in folder.rglob("*")
        if path.is_symlink()
    }
    ends: dict[_Parts, _Parts] = {}
    for link, target in links.items():
        try:
            _follow(link, links, ends, 0)
        except _RefusedError as error:
            name = "/".join(link)
            raise InputError(
                f'{origin} is refused: "{name}" links to "{target}", {error}'
            ) from None


def _follow(
    link: _Parts, links: Mapping[_Parts, str], ends: dict[_Parts, _Parts], hops: int
) -> _Parts:
    """Where a link ends. It may not leave and come back, as the folder is about to be renamed."""
    if link in ends:
        return ends[link]
    if hops > _MOST_HOPS:
        raise _RefusedError(f"in a loop or a chain of over {_MOST_HOPS} links")
    here, target = link[:-1], links[link]
    direct = posixpath.normpath("/".join((*here, target.replace("\\", "/"))))
    if _ROOTED.match(target) or direct.partition("/")[0] == "..":
        raise _RefusedError("outside it")
    for part in PurePosixPath(target).parts:
        if part == ".." and not here:
            raise _RefusedError("outside it")
        here = here[:-1] if part == ".." else (*here, part)
        if len(here) > _DEEPEST:
            raise _RefusedError(f"over {_DEEPEST} folders deep")
        if here in links:
            here = _follow(here, links, ends, hops + 1)
    ends[link] = here
    return here


def zip_name(entry: zipfile.ZipInfo) -> str:
    """Windows PowerShell parts folders with backslashes."""
    name = entry.filename
    if not entry.flag_bits & _UTF8_NAME:  # macOS and Info-ZIP write UTF-8 and do not say so.
        with contextlib.suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/") if entry.create_system == 0 else name


def _write(member: _Member, folder: Path) -> None:
    name = PurePosixPath(member.name)
    if _ROOTED.match(member.name) or ".." in re.split(r"[/\\]", member.name):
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


def _tar_members(archive: Path, folder: Path) -> Iterator[_Member]:
    with tarfile.open(archive) as tar:
        executable: dict[PurePosixPath, bool] = {}
        for entry in tar:
            name, source = PurePosixPath(entry.name), PurePosixPath(entry.linkname)
            if entry.isdir():
                yield _Member(entry.name)
            elif entry.issym():
                yield _Member(entry.name, link=entry.linkname)
            elif entry.isfile():
                executable[name] = bool(entry.mode & 0o100)
                yield _Member(entry.name, tar.extractfile(entry), executable[name])
            elif not (entry.islnk() and source in executable):
                raise _RefusedError(f'"{entry.name}" is not a file, a folder or a link inside it')
            elif name != source:
                executable[name] = executable[source]
                # Going back in a compressed archive would inflate it again from its start.
                with (folder / source).open("rb") as content:
                    yield _Member(entry.name, content, executable[name])


def _zip_members(archive: Path) -> Iterator[_Member]:
    with zipfile.ZipFile(archive) as opened:
        for entry in opened.infolist():
            name, mode = zip_name(entry), entry.external_attr >> 16
            if name.endswith("/"):
                yield _Member(name)
            elif stat.S_ISLNK(mode):
                yield _Member(name, link=os.fsdecode(opened.read(entry)))
            else:
                with opened.open(entry) as content:
                    yield _Member(name, content, bool(mode & 0o100))
