"""Files from a Python package index, chosen by SHA-256. pip is not used: it would run setup.py."""

import configparser
import contextlib
import os
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

import platformdirs
from packaging import utils

from leakline.errors import InputError, ToolError, suggest
from leakline.store import file_digest
from leakline.tools.download import NotFoundError, Web, without_secrets

__all__ = ["download", "index_with", "wheel"]


@dataclass(frozen=True)
class _Link:
    url: str
    filename: str
    version: str
    sha256: str | None


def download(name: str, version: str, sha256: str, folder: Path) -> Path:
    """Save into ``folder`` the wheel or source archive of that release that has this hash."""
    web, indexes = _sources()
    links = [link for index in indexes for link in _links(web, index, name)]
    if not links:
        raise _absent(name, indexes)

    wanted = utils.canonicalize_version(version)
    release = [link for link in links if utils.canonicalize_version(link.version) == wanted]
    if not release:
        newest = "".join(_describe(link.filename, link.sha256) for link in links[-4:])
        hint = suggest(version, {link.version for link in links})
        raise InputError(f'{name} has no version "{version}".{hint}\nIts latest files are:{newest}')

    hashes = {link.filename: link.sha256 for link in release}
    # An index need not publish hashes, and then only the file itself can tell.
    for link in sorted(release, key=lambda link: link.sha256 is None):
        if link.sha256 in (sha256, None):
            target = folder / link.filename
            web.save(link.url, target)
            hashes[link.filename] = file_digest(target)
            if hashes[link.filename] == sha256:
                return target
    files = "".join(_describe(*item) for item in hashes.items())
    raise InputError(f"no file of {name} {version} has the SHA-256 {sha256}. Its files are:{files}")


@contextlib.contextmanager
def wheel(
    what: str, pin: tuple[str, str, str], folder: Path, otherwise: str = ""
) -> Iterator[zipfile.ZipFile]:
    """A wheel that leakline itself pins, by name, version and SHA-256, saved under ``folder``.

    ``what`` names it in an error, and ``otherwise`` says how to do without it.
    """
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        try:
            file = download(*pin, Path(scratch))
        except InputError as error:
            alternative = f", or {otherwise}" if otherwise else ""
            raise ToolError(
                f"{what} could not be downloaded: {error}\n"
                f"Set PIP_INDEX_URL to an index that mirrors PyPI{alternative}."
            ) from None
        with zipfile.ZipFile(file) as archive:
            yield archive


def index_with(name: str, seconds: float) -> str:
    """The first configured index that has the project, as it may be shown."""
    web, indexes = _sources()
    for index in indexes:
        if _links(replace(web, seconds=seconds), index, name):
            return without_secrets(index)
    raise ToolError(f"{_absent(name, indexes)}\nSet PIP_INDEX_URL to an index that mirrors PyPI.")


def _sources() -> tuple[Web, list[str]]:
    settings = _pip_settings()
    indexes = [settings.get("index-url") or "https://pypi.org/simple"]
    indexes += settings.get("extra-index-url", "").split()
    return Web(settings.get("cert"), settings.get("proxy")), indexes


def _absent(name: str, indexes: list[str]) -> InputError:
    searched = " or ".join(map(without_secrets, indexes))
    return InputError(f'there is no package "{name}" at {searched}')


def _describe(filename: str, sha256: str | None) -> str:
    return f"\n  {sha256 or 'no published hash'}  {filename}"


class _Anchors(HTMLParser):
    def __init__(self, page: str) -> None:
        super().__init__()
        self.targets: list[str] = []
        self.feed(page)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a" and (target := dict(attrs).get("href")):
            self.targets.append(target)


def _links(web: Web, index: str, name: str) -> list[_Link]:
    """The project's files by the HTML form of the simple API, which every index serves."""
    try:
        page = web.get(f"{index.rstrip('/')}/{utils.canonicalize_name(name)}/", "text/html")
    except NotFoundError:
        return []
    links = []
    for target in _Anchors(page.text).targets:
        url, fragment = urldefrag(urljoin(str(page.url), target))
        filename = unquote(urlsplit(url).path).rpartition("/")[2]
        algorithm, _, digest = fragment.partition("=")
        if version := _version_of(filename):
            url = _with_credentials(url, index)
            links.append(_Link(url, filename, version, digest if algorithm == "sha256" else None))
    return links


def _with_credentials(url: str, index: str) -> str:
    """A private index's login also opens the files on that same server, and no others."""
    file, home = urlsplit(url), urlsplit(index)
    same = (file.scheme, file.netloc) == (home.scheme, home.netloc.rpartition("@")[2])
    return file._replace(netloc=home.netloc).geturl() if same else url


def _version_of(filename: str) -> str | None:
    parse = utils.parse_wheel_filename if filename.endswith(".whl") else utils.parse_sdist_filename
    try:
        return str(parse(filename)[1])
    except ValueError:
        return None


def _pip_settings() -> dict[str, str]:
    """What ``pip download`` would use: its files in rising precedence, then its variables."""
    shared = platformdirs.site_config_dir("pip", multipath=True).split(os.pathsep)
    files = [*(Path(folder, "pip.conf") for folder in shared), Path("/etc/pip.conf")]
    chosen = os.environ.get("PIP_CONFIG_FILE")
    if not (chosen and Path(chosen).exists()):
        files.append(Path("~/.pip/pip.conf").expanduser())
        files.append(platformdirs.user_config_path("pip") / "pip.conf")
    files.append(Path(sys.prefix, "pip.conf"))
    if chosen:
        files = [] if chosen == os.devnull else [*files, Path(chosen)]

    parser = configparser.RawConfigParser()
    try:
        parser.read(files)
    except (configparser.Error, UnicodeError) as error:
        # The parser's own message quotes the line, which may hold a password.
        source = getattr(error, "source", "pip.conf")
        raise InputError(f"{source} is not a valid pip configuration file") from None
    sections = [name for name in ("global", "install", "download") if parser.has_section(name)]
    items = [item for section in sections for item in parser.items(section)]
    items += [(key[4:], value) for key, value in os.environ.items() if key.startswith("PIP_")]
    return {key.lower().replace("_", "-"): value for key, value in items if value}
