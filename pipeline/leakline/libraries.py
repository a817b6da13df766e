"""The trusted step that downloads and unpacks a library, and never runs any of it."""

import hashlib
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from leakline import archives, disks, paths
from leakline.errors import InputError, ToolError
from leakline.tools.installation import fill_once

if TYPE_CHECKING:
    from leakline.tools.git import Confinement

__all__ = ["Crate", "Git", "GitPolicy", "PyPI", "Source", "fetch"]


@dataclass(frozen=True)
class PyPI:
    """The wheel or source archive of a release that has this hash."""

    name: str
    version: str
    sha256: str


@dataclass(frozen=True)
class Crate:
    name: str
    version: str
    sha256: str


@dataclass(frozen=True)
class Git:
    url: str
    """An address, or the absolute path of a repository."""
    commit: str


Source = PyPI | Crate | Git


@dataclass(frozen=True)
class GitPolicy:
    """How git libraries are fetched for a manifest that somebody else wrote."""

    check: Callable[[str], None]
    """Raises ``InputError`` for an address that is not allowed."""
    authorization: Callable[[str], str | None]
    """The value of that HTTP header for an address."""
    folder: Path
    """Where they are kept, apart from those of other projects."""
    confinement: "Confinement"


_NAME = r"[A-Za-z0-9][A-Za-z0-9._-]{0,127}"
_VERSION = r"[A-Za-z0-9][A-Za-z0-9.!+_-]{0,63}"
_HOST = r"(\w[^\s/@]*@)?[\w\[]"
_GIT_URL = rf"((https?|ssh|git)://{_HOST}|file:///|/|(\w[\w.-]*@)?\w[\w.-]*:(?!:|//))[^\0-\x1f]+"


def fetch(source: Source, policy: GitPolicy | None = None) -> Path:
    """The library's files. Nothing may write there. Only the first call uses the network.

    The folder is a wheel's root, the one folder inside a source archive or crate, or the root of a
    git commit.
    """
    _validate(source)
    identity = hashlib.sha256(repr(source).encode()).hexdigest()[:24]
    label = "git" if isinstance(source, Git) else source.name
    folder = paths.cache_dir() / "libraries" / f"{label}-{identity}"
    if policy is not None and isinstance(source, Git):
        policy.check(source.url)
        folder = policy.folder / f"{identity}-git"
    try:
        fill_once(folder, lambda empty: _fill(source, empty, policy))
    except OSError as error:
        raise disks.explain(error, [folder]) or ToolError(
            f"cannot unpack a library into {folder}: {error.strerror or error}\n"
            "Set LEAKLINE_CACHE to a folder that you can write, with space free."
        ) from None
    return folder


def _validate(source: Source) -> None:
    def expect(value: str, pattern: str, what: str) -> None:
        if not re.fullmatch(pattern, value):
            raise InputError(f'expected {what}, not "{value}"')

    if isinstance(source, Git):
        expect(source.url, _GIT_URL, "an https, ssh, git or file address, or an absolute path")
        expect(source.commit, r"(?i)[0-9a-f]{40}|[0-9a-f]{64}", "a full commit hash")
    else:
        # A malformed hash is left to the index, whose answer shows the right ones.
        expect(source.name, _NAME, "a package name")
        expect(source.version, _VERSION, "one exact version")


def _fill(source: Source, folder: Path, policy: GitPolicy | None) -> None:
    from leakline.tools import crates, git, pypi  # Slow to import, and needed only this once.

    if isinstance(source, Git):
        terms = (policy.authorization(source.url), policy.confinement) if policy else (None, None)
        git.export(source.url, source.commit.lower(), folder, *terms)
        archives.check_links(folder, f"commit {source.commit}")
        return

    download = pypi.download if isinstance(source, PyPI) else crates.download
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        archive = download(source.name, source.version, source.sha256.lower(), Path(scratch))
        root = Path(scratch, "unpacked")
        root.mkdir()
        archives.unpack(archive, root)
        entries = list(root.iterdir())
        wrapped = len(entries) == 1 and entries[0].is_dir() and not entries[0].is_symlink()
        if wrapped and archive.suffix != ".whl":
            root = entries[0]
        archives.check_links(root, archive.name)
        for entry in list(root.iterdir()):
            entry.rename(folder / entry.name)
