"""Immutable folders named by their content, and stage results named by their inputs.

Everything appears by an atomic rename, so processes can share a store and a killed one
leaves nothing half written in it.
"""

import contextlib
import errno
import hashlib
import io
import os
import shutil
import tarfile
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from leakline import usage
from leakline.errors import InputError, ToolError

__all__ = ["Store", "Tree", "file_digest"]


@dataclass(frozen=True)
class Tree:
    """A folder of regular files, by the SHA-256 of their names, contents and execute bits."""

    digest: str


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root

    def path(self, tree: Tree) -> Path:
        """Where the tree is. Nothing may write there."""
        return self.root / "trees" / tree.digest

    def has(self, tree: Tree) -> bool:
        usage.mark(self.path(tree))
        return self.path(tree).is_dir()

    @contextlib.contextmanager
    def scratch(self) -> Iterator[Path]:
        """An empty folder on the store's file system, removed afterwards."""
        (self.root / "scratch").mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.root / "scratch") as folder:
            yield Path(folder)

    def add_folder(self, folder: Path) -> Tree:
        """Store a copy of every regular file under ``folder``. Links are not followed."""
        return self.add_files(_files_in(folder))

    def is_damaged(self, tree: Tree) -> bool:
        """Whether it is there, with other files than its name stands for."""
        try:
            return _name(_files_in(self.path(tree))) != tree and self.path(tree).exists()
        except OSError:
            return self.path(tree).exists()

    def add_files(self, files: Mapping[str, Path | bytes]) -> Tree:
        """Store a tree that has these files or contents under these relative names."""
        for name in files:  # A design may have chosen it.
            if os.path.normpath(name).split("/")[0] in ("", ".."):
                raise InputError(f'the file name "{name[:200]}" leads out of its folder')
        tree = _name(files)
        if self.has(tree):
            return tree
        with self.scratch() as scratch:
            draft = scratch / "tree"
            draft.mkdir()
            for name, source in files.items():
                target = draft / name
                target.parent.mkdir(parents=True, exist_ok=True)
                if isinstance(source, bytes):
                    target.write_bytes(source)
                else:
                    shutil.copyfile(source, target)
                target.chmod(0o555 if _executable(source) else 0o444)
            # Name the copy, in case an editor saved one of the files meanwhile.
            tree = _name({name: draft / name for name in files})
            self.path(tree).parent.mkdir(exist_ok=True)
            try:
                draft.rename(self.path(tree))
            except OSError as error:
                if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                    raise
        return tree

    def pack(self, tree: Tree) -> bytes:
        """The tree as an archive, for a machine with another store."""
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as archive:
            archive.add(self.path(tree), ".")
        return buffer.getvalue()

    def unpack(self, tree: Tree, packed: bytes) -> None:
        """Add what :meth:`pack` made, and check that it is ``tree``."""
        with self.scratch() as scratch, tarfile.open(fileobj=io.BytesIO(packed)) as archive:
            for member in archive:
                target = (scratch / member.name).resolve()
                content = archive.extractfile(member) if member.isfile() else None
                if content is not None and target.is_relative_to(scratch.resolve()):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with target.open("wb") as file:
                        shutil.copyfileobj(content, file)
                    target.chmod(member.mode & 0o755 | 0o400)
            if self.add_folder(scratch) != tree:
                raise ToolError(f"the files sent as {tree.digest[:12]} have another hash")

    def recall(self, key: str) -> bytes | None:
        usage.mark(self.root / "results" / key)
        try:
            return (self.root / "results" / key).read_bytes()
        except FileNotFoundError:
            return None

    def remember(self, key: str, result: bytes) -> None:
        (self.root / "results").mkdir(parents=True, exist_ok=True)
        with self.scratch() as scratch:
            (scratch / key).write_bytes(result)
            (scratch / key).replace(self.root / "results" / key)


def _files_in(folder: Path) -> dict[str, Path]:
    files = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return {path.relative_to(folder).as_posix(): path for path in files}


def _executable(source: Path | bytes) -> bool:
    return isinstance(source, Path) and bool(source.stat().st_mode & 0o100)


def _name(files: Mapping[str, Path | bytes]) -> Tree:
    digest = hashlib.sha256()
    for name, source in sorted(files.items()):
        if isinstance(source, bytes):
            content = hashlib.sha256(source).hexdigest()
        else:
            content = file_digest(source)
        digest.update(os.fsencode(f"{name}\0{_executable(source):d}{content}"))
    return Tree(digest.hexdigest())
