"""The files that RTL opens by name, as ``$readmemh`` does."""

import functools
import os
import posixpath
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from leakline.errors import InputError
from leakline.stages.sources import DATA, as_user_paths
from leakline.store import file_digest

__all__ = ["reject_absolute", "with_tables", "without_comments"]

# Whatever begins is matched to its end, closed or not, so that nothing is searched twice.
_STRING_OR_LINE = rb'("(?:[^"\\\n]|\\.)*+"?)|//[^\n]*'
_STRING_OR_COMMENT = re.compile(_STRING_OR_LINE + rb"|/\*(?:.*?\*/|(.*))", re.DOTALL)
_AFTER_LAST_BLOCK = re.compile(_STRING_OR_LINE, re.DOTALL)
_FILE_NAME = re.compile(rb'"([\w./ +\x80-\xff-]+\.\w+)"')
_OPENS = re.compile(rb"\$readmem|(?i:\bstd\.textio\b)")
_READ = re.compile(rb'(\$readmem[hb]\s*\(\s*)"([\w./ +\x80-\xff-]+)"')
_ABSOLUTE = re.compile(rb'(\$(?:fopen|dumpfile|writemem[hb])\s*\(\s*)?"(/[^"/\n]+/[^"\n]+)"')


def without_comments(text: bytes) -> bytes:
    def kept(found: re.Match[bytes]) -> bytes:
        if found[2] is not None:  # No comment, as it is never closed.
            return b"/*" + _AFTER_LAST_BLOCK.sub(lambda later: later[1] or b" ", found[2])
        return found[1] or b" "

    return _STRING_OR_COMMENT.sub(kept, text)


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
    read: Callable[[str, Path], bytes] = lambda name, path: path.read_bytes(),
) -> dict[str, Path | bytes]:
    """``files``, and under ``data/`` those that a string in them or in ``settings`` names.

    ``home`` is the manifest's folder, and ``search`` finds a relative name in some folders.
    """
    contents: dict[str, Path | bytes] = dict(files)
    if not any(_OPENS.search(read(name, path)) for name, path in files.items()):
        return contents
    given = f"{home}/a parameter or define"
    tables: dict[str, Path] = {}
    digest = functools.cache(file_digest)
    for name in (*files, given):
        text = " ".join(settings).encode() if name == given else read(name, files[name])
        aliases: dict[bytes, bytes] = {}
        code = without_comments(text)
        for writes, absolute in _ABSOLUTE.findall(code):
            if not writes:
                reject_absolute(absolute, posixpath.basename(name) if name == given else name)
        opened = {literal for _, literal in _READ.findall(code)}
        for literal in sorted({*_FILE_NAME.findall(code), *opened}):
            found = search(os.fsdecode(literal), [home, posixpath.dirname(name), *include_dirs])
            if not found or literal.startswith(b"/"):
                continue
            path = next(iter(found.values()))
            place = posixpath.normpath(f"{DATA}/{os.fsdecode(literal)}")
            if place.startswith(f"{DATA}/") and tables.setdefault(place, path) == path:
                contents.setdefault(place, path)
            elif literal in opened and name != given:
                # The simulator runs in one folder, which has no "..", nor two files of one name.
                alias = f"{digest(path)[:16]}-{path.name}"
                contents[f"{DATA}/{alias}"] = path
                aliases[literal] = f'"{alias}"'.encode()
        if aliases:
            contents[name] = _redirect(text, aliases)
    return contents


def _redirect(text: bytes, aliases: Mapping[bytes, bytes]) -> bytes:
    return _READ.sub(lambda it: it[1] + aliases[it[2]] if it[2] in aliases else it[0], text)
