"""Where the libraries of a manifest are on this machine."""

import contextlib
import os
import posixpath
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from leakline import libraries
from leakline.errors import CancelledError, InputError, suggest
from leakline.manifest.load import NamedLibrary, Repository
from leakline.project.renaming import renamed

__all__ = ["STAMP", "Folder", "export", "locate", "restricted"]

STAMP = ".leakline-library"
"""The file in an exported library that says what it is a copy of."""

_policies: dict[Path, libraries.GitPolicy] = {}


@dataclass(frozen=True)
class Folder:
    root: Path
    boundary: Path | None
    """What no link or ``..`` may lead out of."""
    cores: tuple[Path, ...] = ()
    """Core files that count as lying in ``root``, in place of the folder's own."""
    rewritten: Mapping[Path, bytes] = field(default_factory=dict)
    """What some files below ``root`` count as holding, by their paths with no links."""
    ignored: tuple[str, ...] = ()
    """Folders below ``root`` whose core files do not count."""


@contextlib.contextmanager
def restricted(root: Path, policy: libraries.GitPolicy) -> Iterator[None]:
    """Hold the manifests of the repository at ``root`` to a policy. Remove it within the block."""
    _policies[root := root.resolve()] = policy
    try:
        yield
    finally:
        del _policies[root]


def locate(library: NamedLibrary, repository: Repository) -> Folder:
    """Downloads the library if this is its first use."""
    spec, node = library.spec, library.node
    boundary: Path | None
    if spec.folder is not None:
        top = repository.path(node.find(("folder",)), spec.folder)
        boundary = repository.root if repository.confined else None
    else:
        policy = _policies.get(repository.root)
        if not repository.root.exists():  # A thread has outlived its evaluation, and the policy.
            raise CancelledError
        try:
            top = boundary = libraries.fetch(_source(library), policy)
        except InputError as error:
            raise node.place.error(f'library "{library.name}": {error}') from None
    root = (top / spec.path).resolve()
    if not root.is_dir() or (boundary and not root.is_relative_to(boundary)):
        beside = [other.name for other in top.glob("*") if other.is_dir()]
        raise node.find(("path",)).place.error(
            f'library "{library.name}" has no folder "{spec.path}".{suggest(spec.path, beside)}'
        )
    cores = tuple(repository.path(node.find(("cores",)), core) for core in spec.cores)
    return Folder(root, boundary, cores, renamed(library, root), _ignored(library, root))


def _ignored(library: NamedLibrary, root: Path) -> tuple[str, ...]:
    names = tuple(posixpath.normpath(name) for name in library.spec.ignore)
    for name in names:
        inside = name.split("/")[0] not in ("", ".", "..")
        if not (inside and os.path.isdir(root / name)):  # noqa: PTH112 (never raises)
            parent = posixpath.dirname(name)
            known = inside and os.path.isdir(root / parent)  # noqa: PTH112
            beside = (root / parent).glob("*/") if known else ()
            hint = suggest(name, (other.relative_to(root).as_posix() for other in beside))
            raise library.node.find(("ignore",)).place.error(
                f'library "{library.name}" has no folder "{name}" to ignore.{hint}'
            )
    return names


def export(folder: Folder, target: Path) -> None:
    """Lay the library out for FuseSoC's own command line, replacing what ``target`` holds."""
    ignored = shutil.ignore_patterns("*.core") if folder.cores else None
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(folder.root, target, symlinks=True, ignore=ignored)
    for path, content in folder.rewritten.items():
        copy = target / path.relative_to(folder.root)
        copy.unlink(missing_ok=True)  # It may be read-only.
        copy.write_bytes(content)
    for core in folder.cores:
        shutil.copyfile(core, target / core.name)
    for name in folder.ignored:
        marker = target.resolve() / name / "FUSESOC_IGNORE"
        if marker.parent.is_dir() and marker.resolve() == marker:  # Never through a link.
            marker.touch()


def _source(library: NamedLibrary) -> libraries.Source:
    spec = library.spec
    if spec.git is not None:
        return libraries.Git(spec.git, spec.commit or "")
    if spec.crate is not None:
        return libraries.Crate(spec.crate, spec.version or "", spec.sha256 or "")
    return libraries.PyPI(spec.pypi or "", spec.version or "", spec.sha256 or "")
