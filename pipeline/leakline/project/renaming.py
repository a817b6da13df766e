"""A library's ``rename``: what its files hold once identifiers are replaced."""

import os
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from leakline.errors import InputError, suggest
from leakline.manifest.load import NamedLibrary

__all__ = ["renamed"]

_MOST_BYTES = 16 << 20
_TOO_LARGE = f"the files under rename have over {_MOST_BYTES >> 20} MiB in all."

# Strings, comments and the digits of a based number are matched only to be passed over.
# Whatever begins is matched to its end, closed or not, so that nothing is searched twice.
_TOKEN = re.compile(
    rb'"(?:[^"\\\n]|\\.)*+"?|//[^\n]*|/\*.*?(?:\*/|\Z)'
    rb"|'[sS]?[bodhBODH][ \t]*+[\w?]*"
    rb"|\\(?P<escaped>[^\s`\"]+)|(?P<plain>[\w$]+)",
    re.DOTALL,
)


def renamed(library: NamedLibrary, root: Path) -> dict[Path, bytes]:
    """The new contents of the files, by their paths with no links. Nothing is written."""
    contents: dict[Path, bytes] = {}
    room = _MOST_BYTES
    for file, names in library.spec.rename.items():
        path = _file(library, root, file)
        if path in contents:
            raise _error(library, f'"{file}" is a file that rename has already named.', file)
        if (size := path.stat().st_size) > room:
            raise _error(library, _TOO_LARGE, file)
        text = path.read_bytes()
        counts = Counter(_name(token) for token in _TOKEN.finditer(text))
        del counts[""]
        for old, new in names.items():
            if old not in counts:
                message = f'"{file}" has no identifier "{old}" to rename.{suggest(old, counts)}'
                raise _error(library, message, file, old)
            size += counts[old] * max(0, len(new) - len(old))
        if (room := room - size) < 0:
            raise _error(library, _TOO_LARGE, file)
        contents[path] = _replace(text, names)
    return contents


def _file(library: NamedLibrary, root: Path, file: str) -> Path:
    path = Path(os.path.realpath(root / file))
    if not path.is_relative_to(root):
        raise _error(library, f'"{file}" under rename is outside the library.', file)
    if os.path.isdir(path):  # noqa: PTH112 (never raises)
        raise _error(library, f'"{file}" under rename is a folder. Name each file.', file)
    if not os.path.isfile(path):  # noqa: PTH113
        beside = path.parent.glob("*") if os.path.isdir(path.parent) else ()  # noqa: PTH112
        hint = suggest(path.name, (other.name for other in beside))
        raise _error(library, f'"{file}" under rename does not exist.{hint}', file)
    return path


def _name(token: re.Match[bytes]) -> str:
    """Empty for what is no identifier."""
    return token[token.lastgroup].decode(errors="replace") if token.lastgroup else ""


def _replace(text: bytes, names: Mapping[str, str]) -> bytes:
    """In one pass, so that two names can swap."""

    def replaced(token: re.Match[bytes]) -> bytes:
        if (new := names.get(_name(token))) is None:
            return token[0]
        return (b"\\" if token["escaped"] else b"") + new.encode()

    return _TOKEN.sub(replaced, text)


def _error(library: NamedLibrary, message: str, *at: str) -> InputError:
    return library.node.find(("rename", *at)).place.error(f'library "{library.name}": {message}')
