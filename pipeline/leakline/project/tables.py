"""The files that RTL opens by name, as ``$readmemh`` does."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from leakline.errors import InputError
from leakline.stages.sources import DATA, as_user_paths
from leakline.store import file_digest

__all__ = ["reject_absolute", "with_tables", "without_comments"]

_STRING_OR_COMMENT = re.compile(rb'("(?:[^"\\\n]|\\.)*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_FILE_NAME = re.compile(rb'"([\w./ +-]+\.\w+)"')
_READ = re.compile(rb'(\$readmem[hb]\s*\(\s*)"([\w./ +-]+)"')
_ABSOLUTE = re.compile(rb'(\$(?:fopen|dumpfile|writemem[hb])\s*\(\s*)?"(/[^"/\n]+/[^"\n]+)"')


def without_comments(text: bytes) -> bytes:
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or b" ", text)


def reject_absolute(literal: bytes, source: str) -> None:
    """The tools would read the file behind the cache's back, and an edit to it go unseen."""
    if literal.startswith(b"/") and os.path.exists(literal):  # noqa: PTH110 (never raises)
        raise InputError(
            f'{as_user_paths(source)} names "{os.fsdecode(literal)}" by an absolute path.\n'
            "Make it relative, so that leakline sees when the file changes."
        )


def with_tables(
    files: Mapping[str, Path],
    settings: Iterable[str],
    home: str,
    include_dirs: Sequence[str],
    search: Callable[[str, Iterable[str]], Mapping[str, Path]],
) -> dict[str, Path | bytes]:
    """``files``, and under ``data/`` those that a string in them or in ``settings`` names.

    ``home`` is the manifest's folder, and ``search`` finds a relative name in some folders.
    """
    texts = {name: path.read_bytes() for name, path in files.items()}
    contents: dict[str, Path | bytes] = dict(files)
    if not any(b"$readmem" in text for text in texts.values()):
        return contents
    given = f"{home}/a parameter or define"
    texts[given] = " ".join(settings).encode()
    tables: dict[str, Path] = {}
    for name, text in texts.items():
        code = without_comments(text)
        for writes, absolute in _ABSOLUTE.findall(code):
            if not writes:
                reject_absolute(absolute, posixpath.basename(name) if name == given else name)
        opened = {literal for _, literal in _READ.findall(code)}
        for literal in sorted({*_FILE_NAME.findall(code), *opened}):
            found = search(literal.decode(), [home, posixpath.dirname(name), *include_dirs])
            if not found or literal.startswith(b"/"):
                continue
            path = next(iter(found.values()))
            place = posixpath.normpath(f"{DATA}/{literal.decode()}")
            if place.startswith(f"{DATA}/") and tables.setdefault(place, path) == path:
                contents.setdefault(place, path)
            elif literal in opened and name != given:
                # The simulator runs in one folder, which has no "..", nor two files of one name.
                alias = f"{file_digest(path)[:16]}-{path.name}"
                contents[f"{DATA}/{alias}"] = path
                contents[name] = text = _redirect(text, literal, alias)
    return contents


def _redirect(text: bytes, literal: bytes, alias: str) -> bytes:
    quoted = f'"{alias}"'.encode()
    return _READ.sub(lambda found: found[1] + quoted if found[2] == literal else found[0], text)
