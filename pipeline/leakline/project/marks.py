"""Sources that were saved with a byte-order mark.

Verilator reads UTF-16 as if it were empty, so a header's macros would be lost in silence. The
linker, the assembler, ``$readmemh`` and Tcl refuse even the mark of UTF-8.
"""

import codecs
import json
import re
from pathlib import Path

__all__ = ["unmarked"]

_TABLES = {".hex", ".mem", ".vmem", ".txt", ".dat"}
"""These may as well be binary, and begin with the bytes of a mark by chance."""
_TEXTS = _TABLES | {
    *(".v", ".sv", ".vh", ".svh", ".vlt", ".vhd", ".vhdl", ".core", ".sdc"),
    *(".c", ".cc", ".cpp", ".h", ".inc", ".s", ".ld", ".lds", ".py"),
}
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_WRITTEN = re.compile(rb"(?=[\0-~])[^\0-\x08\x0e-\x19\x1b-\x1f]+")
"""Begins in ASCII, and has no control character but spacing and the end of a DOS file."""


def unmarked(path: Path, largest: int) -> bytes | None:
    """The file as plain UTF-8, or None if it is to be taken as it is. Its lines stay."""
    if path.suffix.lower() not in _TEXTS:
        return None
    try:
        if not path.is_file() or path.stat().st_size > largest:
            return None
        with path.open("rb") as file:
            if not (start := file.read(3)).startswith(_MARKS):
                return None
            content = start + file.read()
        if content.startswith(codecs.BOM_UTF8):
            plain = content.removeprefix(codecs.BOM_UTF8)
        else:
            plain = content.decode(json.detect_encoding(content)).encode()
    except (OSError, UnicodeError):  # Whoever reads it next says why.
        return None
    return None if path.suffix.lower() in _TABLES and not _WRITTEN.fullmatch(plain) else plain
