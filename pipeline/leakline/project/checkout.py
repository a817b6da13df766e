"""The repository and its libraries, under the names that files have in a stage's tree."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from leakline import paths
from leakline.errors import InputError, Key, suggest
from leakline.manifest.document import Node
from leakline.manifest.load import Repository, Variant
from leakline.meter import Meter
from leakline.project.libraries import STAMP, Folder, locate
from leakline.project.marks import unmarked
from leakline.stages.sources import LIBRARIES, REPOSITORY, as_user_paths
from leakline.store import Store

__all__ = ["RUNTIME", "Checkout", "walk"]

RUNTIME = "leakline"
"""The library that every manifest has: sw/runtime."""

_IGNORED = ("FUSESOC_IGNORE", "pyvenv.cfg", "CACHEDIR.TAG", STAMP)
_README = re.compile(r"readme(\.(md|rst|txt|adoc))?", re.IGNORECASE)
_COPIES = re.compile(rb"\bcopyto\b")
_ITEM = re.compile(rb"\n[ \t]*-")
_FILE_KEY = re.compile(rb"""(?<![\w./+-])([\w./+-]++)["']?\s*:""")

_LARGEST_SOURCE = 64 << 20
_MOST_BYTES = 2 << 30
_MOST_WORK = 50_000_000
_TOO_LARGE = f"needs over {_MOST_BYTES >> 30} GiB of files, counting each name of a file."
_TOO_MUCH = (
    "needs too many files to be looked for or read.\n"
    "Look for includes that multiply through links, and list fewer include folders."
)


class Checkout:
    def __init__(self, variant: Variant, repository: Repository, store: Store) -> None:
        """``store`` takes the copies of files that a library's ``rename`` changes."""
        self._library_names = tuple(variant.libraries)
        self._repository, self._store = repository, store
        self._work, self._bytes = (
            Meter(_MOST_WORK, _TOO_MUCH, ()),
            Meter(_MOST_BYTES, _TOO_LARGE, ()),
        )
        self._found: dict[str, Path | None] = {}
        self._cores: dict[str, Path] | None = None
        runtime = paths.example_dir() / "sw" / "runtime"
        self._folders = {f"{LIBRARIES}/{RUNTIME}": Folder(runtime, runtime)}
        for name, library in variant.libraries.items():
            self._folders[f"{LIBRARIES}/{name}"] = folder = locate(library, repository)
            self._work.spend(sum(map(len, folder.rewritten.values())))
        boundary = repository.root if repository.confined else None
        self._folders[REPOSITORY] = Folder(repository.root, boundary)

    @property
    def roots(self) -> tuple[str, ...]:
        """The libraries and then the repository, whose cores so take precedence."""
        return tuple(self._folders)

    def name(self, node: Node, text: str) -> str:
        """The tree's name for a path in the manifest, which may be ``library:path``."""
        library, colon, inside = text.replace("\\", "/").partition(":")
        if colon and f"{LIBRARIES}/{library}" in self._folders:
            name = posixpath.normpath(f"{LIBRARIES}/{library}/{inside}")
            if not name.startswith(f"{LIBRARIES}/{library}") or self.find(name) is None:
                raise node.place.error(f'"{text}" does not exist.{self.nearest(name)}')
            return name
        if colon and "/" not in library and not os.path.lexists(node.place.file.parent / text):
            if len(library) == 1 and inside.startswith("/"):
                raise node.place.error(f'"{text}" has a drive. Make it relative to the manifest.')
            known = [posixpath.basename(root) for root in self._folders if root != REPOSITORY]
            raise node.place.error(f'there is no library "{library}".{suggest(library, known)}')
        path = self._repository.path(node, text)
        if path.is_relative_to(self._repository.root):
            return posixpath.normpath(f"{REPOSITORY}/{path.relative_to(self._repository.root)}")
        # Only a manifest outside any repository gets here.
        self._folders[f"{LIBRARIES}/outside"] = Folder(Path("/"), None, cores=())
        return f"{LIBRARIES}/outside{path}"

    def find(self, name: str) -> Path | None:
        """The file or folder, if it exists. One that leads out of bounds is an error."""
        self._work.spend(2)
        if name not in self._found:
            self._work.spend(20 + len(name) // 4 + name.count("/") * 4)
            path = self._look_up(name)
            self._bytes.spend(path.stat().st_size if path and path.is_file() else 0)
            self._found[name] = path
        return self._found[name]

    def read(self, name: str, path: Path) -> bytes:
        """A file that is about to be searched."""
        if (size := path.stat().st_size) > _LARGEST_SOURCE:
            limit = f"{_LARGEST_SOURCE >> 20} MiB"
            raise InputError(f'needs "{as_user_paths(name)}", which is larger than {limit}.', ())
        self._work.spend(size // 32)
        text = path.read_bytes()
        self._work.spend(text.count(b'"') + text.count(b"/"))
        return text

    def _look_up(self, name: str) -> Path | None:
        for prefix, folder in self._folders.items():
            if name == prefix or name.startswith(f"{prefix}/"):
                path = Path(os.path.realpath(folder.root / name[len(prefix) + 1 :]))
                if folder.boundary and not path.is_relative_to(folder.boundary):
                    raise InputError(
                        f"{as_user_paths(name)} is a link that leads out of its folder"
                    )
                content = folder.rewritten.get(path) or unmarked(path, _LARGEST_SOURCE)
                if content is not None:
                    self._work.spend(len(content) // 32)
                    copy = self._store.add_files({path.name: content})
                    return self._store.path(copy) / path.name
                return path if os.path.exists(path) else None  # noqa: PTH110 (never raises)
        return None

    def nearest(self, name: str) -> str:
        """A hint for a name that :meth:`find` did not find."""
        folder, file = posixpath.split(name)
        return suggest(file, map(posixpath.basename, self.listing(folder)))

    def listing(self, folder: str) -> list[str]:
        path = self.find(folder)
        entries = list(path.glob("*")) if path else []
        self._work.spend(10 * len(entries))
        return sorted(f"{folder}/{entry.name}" for entry in entries if entry.is_file())

    def modules(self, folder: str) -> dict[str, Path]:
        """Every Python file below a folder."""
        return self._existing(folder, ".py")

    def importable(self, library: str, at: tuple[Key, ...]) -> dict[str, Path]:
        """The Python files of a library that the key ``at`` imports from."""
        if library not in self._library_names:
            hint = suggest(library, self._library_names)
            raise InputError(f'imports from "{library}", which is not in libraries.{hint}', at)
        if not (modules := self.modules(f"{LIBRARIES}/{library}")):
            raise InputError(f'imports from the library "{library}", which has no Python file.', at)
        return modules

    def cores(self) -> Mapping[str, Path]:
        """Every core file, and the files that they have FuseSoC copy."""
        if self._cores is not None:
            return self._cores
        files: dict[str, Path] = {}
        for prefix, folder in self._folders.items():
            if prefix == f"{LIBRARIES}/outside":
                continue
            own = {f"{prefix}/{core.name}": core for core in folder.cores}
            ignored = tuple(f"{prefix}/{name}/" for name in folder.ignored)
            for name, core in (own or self._existing(prefix, ".core")).items():
                if name.startswith(ignored):
                    continue
                files[name] = core
                text, beside = self.read(name, core), posixpath.dirname(name)
                if _COPIES.search(text):
                    for word in _copied(text):
                        other = posixpath.normpath(f"{beside}/{word}")
                        if (path := self.find(other)) and path.is_file():
                            files[other] = path
        self._cores = files
        return files

    def inputs(self, top: str, most: int = _MOST_BYTES) -> dict[str, Path] | None:
        """What a generator is shown of a file or folder, or None if that is over ``most`` bytes."""
        root = self.find(top)
        if root is None or root.is_file():
            return {top: root} if root else {}
        boundary = next(
            f.boundary for p, f in self._folders.items() if f"{top}/".startswith(f"{p}/")
        )
        below = list(walk(root))
        self._work.spend(10 * len(below))
        below = [name for name in _without_results(below) if not name.endswith(".core")]
        real = {f"{top}/{name}": Path(os.path.realpath(root / name)) for name in below}
        sizes = {
            name: path.stat().st_size
            for name, path in real.items()
            if path.is_relative_to(boundary or "/") and os.path.isfile(path)  # noqa: PTH113
        }
        if sum(sizes.values()) > most:
            return None
        cores = b"".join(
            self.read(n, path) for n, path in self.cores().items() if n.endswith(".core")
        )
        named = {os.fsdecode(name) for name in re.findall(rb"(?i)readme[\w.]*", cores)}
        shown = (name for name in sizes if not _is_unnamed_readme(name, named))
        return {name: path for name in shown if (path := self.find(name))}

    def _existing(self, top: str, suffix: str) -> dict[str, Path]:
        root = self.find(top)
        below = list(walk(root)) if root else []
        self._work.spend(10 * len(below))
        names = (f"{top}/{name}" for name in below if name.endswith(suffix))
        return {name: path for name in names if (path := self.find(name)) and path.is_file()}


def _is_unnamed_readme(name: str, named: set[str]) -> bool:
    """A generator is not shown it, so that editing it reruns nothing."""
    file = posixpath.basename(name)
    return _README.fullmatch(file) is not None and file not in named


def _without_results(names: list[str]) -> Iterator[str]:
    """Or each run would leave a new input for the next."""
    reports = {posixpath.dirname(name) for name in names if name.endswith("/report.html")}
    known = set(names)
    outs = tuple(f"{out}/" for out in reports if f"{out}/result.json" in known)
    return (name for name in names if not name.startswith(outs))


def _copied(core: bytes) -> Iterator[str]:
    """The keys that ``copyto`` follows in the same item of a list. Some of them are files."""
    for item in _ITEM.split(core):
        for key in _FILE_KEY.findall(item, 0, max(item.rfind(b"copyto"), 0)):
            yield key.decode()


def walk(root: Path) -> Iterator[str]:
    """Relative names. FuseSoC's work folders and exported libraries are left out, as their
    copies of cores would take the place of the real ones."""
    caches = (paths.cache_dir(), paths.toolchain_dir())
    for folder, subfolders, files in os.walk(root):
        here = Path(folder)
        ignored = here in caches or any(
            file in _IGNORED or file.endswith(".eda.yml") for file in files
        )
        if ignored and here != root:
            subfolders.clear()
            continue
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        yield from ((here / file).relative_to(root).as_posix() for file in files)
