"""The files of a bench. It can read no others, so the gate sees all that it is made of."""

import hashlib
import itertools
import json
import posixpath
import re
from dataclasses import dataclass
from pathlib import Path

from leakline.errors import InputError
from leakline.manifest.cocotb import Cocotb
from leakline.manifest.load import Variant
from leakline.project.checkout import Checkout
from leakline.stages.sources import LIBRARIES
from leakline.store import file_digest

__all__ = ["AT", "MODULES", "Files", "gather"]

AT = ("drive", "cocotb")
MODULES = ("*.py", "*.pyc", "*.so")
"""The design's files that are kept from the bench, as it would run them unseen by the gate."""

_LITTER = re.compile(r"(^|/)(\.|__pycache__)")


@dataclass(frozen=True)
class Files:
    """By their names in a tree."""

    main: str
    imports: tuple[str, ...]
    """Folders in which Python looks for modules, after that of ``main``."""
    paths: dict[str, Path]

    def digest(self) -> str:
        """It stays the same if the bench's folder moves."""
        folder = posixpath.dirname(self.main)
        contents = sorted(
            (name.removeprefix(f"{folder}/"), file_digest(path))
            for name, path in self.paths.items()
        )
        return hashlib.sha256(json.dumps(contents).encode()).hexdigest()

    def check_beside(self, data: Path) -> None:
        """``data`` has the files that the design opens, which go into the bench's folder."""
        for path in sorted(data.rglob("*")):
            name = path.relative_to(data).as_posix()
            own = self.paths.get(f"{posixpath.dirname(self.main)}/{name}")
            if own is None or any(map(path.match, MODULES)):
                continue
            if not path.is_file() or file_digest(path) != file_digest(own):
                raise InputError(
                    f'has a design and a cocotb bench that read two files called "{name}".\n'
                    "They run in one folder, so rename one.",
                    AT,
                )


def gather(keys: Cocotb, variant: Variant, checkout: Checkout) -> Files:
    text = keys.function.rpartition(":")[0]
    main = checkout.name(variant.find(*AT, "function"), text)
    if (path := checkout.find(main)) is None or not path.is_file():
        raise InputError(f'has the cocotb bench "{text}", which is no Python file.', AT)
    paths, imports = _imported({main: path}, posixpath.dirname(main), checkout), []
    for index, name in enumerate(keys.imports):
        paths |= checkout.importable(name, (*AT, "imports", index))
        imports.append(f"{LIBRARIES}/{name}")
    for index, text in enumerate(keys.files):
        at = (*AT, "files", index)
        if not (data := _at_or_below(checkout.name(variant.find(*at), text), checkout)):
            raise InputError(f'has a bench that reads "{text}", which holds no file.', at)
        paths |= data
    return Files(main, tuple(imports), paths)


def _imported(found: dict[str, Path], folder: str, checkout: Checkout) -> dict[str, Path]:
    """With the modules and packages in ``folder`` that their imports name, and so on."""
    unread, tried = list(found.items()), set[str]()
    while unread:
        source = re.sub(rb"\\\r?\n", b" ", checkout.read(*unread.pop()))
        lines = b" ".join(line for line in source.splitlines() if b"import" in line)
        words = {word.decode() for word in re.findall(rb"\b[A-Za-z_]\w{0,99}\b", lines)} - tried
        tried |= words
        for word in sorted(words):
            more = checkout.modules(f"{folder}/{word}")
            if (path := checkout.find(name := f"{folder}/{word}.py")) and path.is_file():
                more[name] = path
            unread += [item for item in more.items() if item[0] not in found]
            found |= more
    return found


def _at_or_below(name: str, checkout: Checkout) -> dict[str, Path]:
    if (root := checkout.find(name)) is None:
        return {}
    below = (path.relative_to(root) for path in root.rglob("*"))
    inside = (f"{name}/{path}" for path in below if not _LITTER.search(path.as_posix()))
    names = itertools.chain([name], inside)
    return {each: path for each in names if (path := checkout.find(each)) and path.is_file()}
