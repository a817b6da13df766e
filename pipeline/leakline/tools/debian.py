"""Unpacks a distribution's package and its libraries into a folder, which needs no root."""

import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from leakline.errors import ToolError
from leakline.tools import runner

__all__ = ["has_apt", "library_path", "on_path", "unpack"]

# apt itself needs these, so every machine that has apt has them.
_BASE_SYSTEM = re.compile(r"libc6|libgcc.*|libstdc\+\+6|zlib1g")
_MIRROR = "http://deb.debian.org/debian"
_KEYRING = "usr/share/keyrings/debian-archive-keyring.gpg"

_APT_CONF = """\
Dir::State::Lists "{0}/lists";
Dir::Cache "{0}/cache";
Acquire::Languages "none";
Acquire::Retries "3";
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
"""
_OTHER_RELEASE = """\
Dir::Etc::SourceList "{0}/sources.list";
Dir::Etc::SourceParts "{0}/none";
Dir::Etc::Preferences "{0}/none/preferences";
Dir::Etc::PreferencesParts "{0}/none";
Dir::State::status "/dev/null";
APT::Default-Release "";
"""


def has_apt() -> bool:
    return bool(shutil.which("apt-get") and shutil.which("dpkg-deb"))


def on_path(name: str, toolchain: Path) -> Path | None:
    """The user's own program, which is not the one in ``toolchain``."""
    folders = (
        folder for folder in os.get_exec_path() if not Path(folder).is_relative_to(toolchain)
    )
    found = shutil.which(name, path=os.pathsep.join(folders))
    return Path(found).absolute() if found else None


def unpack(package: str, prefix: Path, release: str | None = None) -> None:
    """From the machine's own sources, or from a ``release`` of Debian with its own C library."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for part in ("lists/partial", "cache/archives/partial", "none"):
            (folder / part).mkdir(parents=True)
        settings = _APT_CONF + (_OTHER_RELEASE if release else "")
        (folder / "apt.conf").write_text(settings.format(folder))
        if release:
            source = f"deb [signed-by={_keyring(folder)}] {_mirror(folder)} {release} main\n"
            (folder / "sources.list").write_text(source)
            folder.chmod(0o755)  # Under root, apt reads the keys as another user.
        for file in _download(package, folder, whole=release is not None):
            runner.run(["dpkg-deb", "--extract", file, prefix], cwd=prefix, trusted=True).check()


def library_path(prefix: Path) -> str:
    """The folders of the unpacked libraries, for a script that has ``prefix`` in ``$root``."""
    folders = sorted({path.parent.relative_to(prefix) for path in prefix.rglob("lib*.so*")})
    return ":".join(f"$root/{folder}" for folder in folders)


def _download(package: str, folder: Path, whole: bool) -> list[Path]:
    """With private lists. ``whole`` takes in the libraries that every machine has."""

    def apt(program: str, *arguments: str) -> runner.Finished:
        return _run([program, "-q", "-c", str(folder / "apt.conf"), *arguments], folder)

    # One broken third-party source fails the update, which matters only if the package is missing.
    update = apt("apt-get", "update")
    depends = apt("apt-cache", "depends", "--important", package)
    if depends.status != 0 or not re.search(rf"^{re.escape(package)}$", depends.log, re.M):
        problems = re.findall(r"^[EW]: .*", update.log, re.MULTILINE)[:3]
        raise ToolError("\n  ".join(["apt does not know it", *problems]))
    # Names differ by release, such as libreadline8t64. apt shows a virtual package as <name>, with
    # its providers on the lines below.
    names = re.findall(r"^ +(?:Pre)?Depends: (?:<.*>\n +)?([a-z0-9][\w.+-]*)", depends.log, re.M)
    libraries = [name for name in names if whole or not _BASE_SYSTEM.fullmatch(name)]
    apt("apt-get", "download", package, *libraries).check()
    return sorted(folder.glob("*.deb"))


def _keyring(folder: Path) -> Path:
    """Ubuntu has Debian's keys only as a package."""
    if (own := Path("/", _KEYRING)).is_file():
        return own
    unpack("debian-archive-keyring", folder)
    return folder / _KEYRING


def _mirror(folder: Path) -> str:
    """The one that the machine takes Debian from, if it does."""
    listed = _run(["apt-get", "update", "--print-uris"], folder).log
    found = re.search(r"^'(\S+/debian)/dists/(?:bullseye|bookworm|trixie|forky|sid)/", listed, re.M)
    return found[1] if found else _MIRROR


def _run(command: Sequence[str], folder: Path) -> runner.Finished:
    return runner.run(command, cwd=folder, env={**os.environ, "LC_ALL": "C"}, trusted=True)
