"""Where a commit's manifest was in an earlier commit."""

import contextlib
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from leakline.errors import InputError, some
from leakline.manifest import document
from leakline.manifest.budget import LARGEST, Budget
from leakline_api.client.git import Clone
from leakline_api.client.subject import Subject

__all__ = ["Place", "UnclearError", "trace"]

_USUAL = ("leakline.yml", "leakline.yaml")


class UnclearError(InputError):
    """The history is there, and does not tell which manifest had the checks to keep."""


@dataclass(frozen=True)
class Place:
    commit: str
    manifest: str


@dataclass(frozen=True)
class _Heading:
    project: str | None = None
    imports: tuple[str, ...] = ()


def trace(subject: Subject, clone: Clone, commit: str) -> Place | None:
    """The newest of the commit and its first parents with the manifest, or one it comes from."""
    own, named = subject.manifest, subject.request.base_manifest
    last = clone.last_with(commit, own)
    if named is not None and (named := posixpath.normpath(named)) != own:
        # It may stay in a job's definition, and must not then hide our own manifest.
        if last == commit and (_keeps(subject, clone, named) or not clone.has(commit, named)):
            return Place(commit, own)
        if found := clone.last_with(commit, named):
            return Place(found, named)
        raise UnclearError(f"--base-manifest: no commit up to {commit[:7]} has {named}.")
    if named is None:
        project = _project(subject, clone)
        if path := _forerunner(subject, clone, commit, project):
            return Place(commit, path)
        for earlier, paths in clone.removals(commit, since=last):
            headings = dict(_headings(clone, earlier, _plausible(subject, paths)))
            if ours := [path for path, found in headings.items() if found.project == project]:
                return Place(earlier, _only(subject, earlier, ours, headings))
    return None if last is None else Place(last, own)


def _forerunner(subject: Subject, clone: Clone, commit: str, project: str | None) -> str | None:
    """A manifest may be renamed, copied, or deleted in favour of one that was there already."""
    own = subject.manifest
    paths = _plausible(subject, [entry.name for entry in clone.entries(commit) if entry.is_file])
    kept = _kept(subject, clone)
    if clone.has(commit, own):
        headings = dict(_headings(clone, commit, [own, *(p for p in paths if p not in kept)]))
        alike = [path for path, found in headings.items() if found.project == project]
        ours, *theirs = clone.read(commit, [own, *alike])
        rivals = [path for path, content in zip(alike, theirs, strict=True) if content != ours]
        return _only(subject, commit, [own, *rivals], headings)
    headings = dict(_headings(clone, commit, paths))
    alike = [path for path, found in headings.items() if found.project == project]
    gone = [path for path in headings if path not in kept]
    candidates = sorted({*alike} & {*gone} or {*alike, *gone})
    return _only(subject, commit, candidates, headings) if candidates else None


def _only(subject: Subject, commit: str, paths: list[str], headings: dict[str, _Heading]) -> str:
    """One that another imports has its checks there."""
    imported = {name for path in paths for name in headings.get(path, _Heading()).imports}
    paths = [path for path in paths if path == subject.manifest or path not in imported] or paths
    if paths[1:]:
        raise UnclearError(
            f"{subject.manifest} may take the place of any of these manifests of {commit[:7]}: "
            f"{some(paths, 3)}.\nName the one whose checks it must keep with --base-manifest, "
            "or base-manifest in the action. If it replaces no other, name itself."
        )
    return paths[0]


def _plausible(subject: Subject, paths: list[str]) -> list[str]:
    endings = (".yml", ".yaml", posixpath.splitext(subject.manifest)[1] or ".yml")
    return [path for path in paths if path.endswith(endings) and path != subject.manifest]


def _kept(subject: Subject, clone: Clone) -> set[str]:
    if subject.request.uncommitted:
        return {name for name in clone.tracked() if (clone.root / name).is_file()}
    return {entry.name for entry in clone.entries(str(subject.commit))}


def _keeps(subject: Subject, clone: Clone, path: str) -> bool:
    if subject.request.uncommitted:
        return (clone.root / path).is_file()
    return clone.has(str(subject.commit), path)


def _project(subject: Subject, clone: Clone) -> str:
    """Empty if the manifest does not say, which its evaluation will report."""
    if subject.request.uncommitted:
        file = clone.root / subject.manifest
        content = file.read_bytes() if file.is_file() else b""
    else:
        [content] = clone.read(str(subject.commit), [subject.manifest])
    heading = _heading(subject.manifest, content)
    return (heading and heading.project) or ""


def _headings(clone: Clone, commit: str, paths: list[str]) -> Iterator[tuple[str, _Heading]]:
    """Of those that are manifests. One with the usual name counts even if it has a mistake."""
    for path, content in zip(paths, clone.read(commit, paths), strict=True):
        if heading := _heading(path, content):
            yield path, heading
        elif posixpath.basename(path) in _USUAL:
            yield path, _Heading()


def _heading(path: str, content: bytes) -> _Heading | None:
    if len(content) > LARGEST or b"project" not in content.replace(b"\0", b""):  # Or UTF-16.
        return None
    top = _plain(path, content)
    if not (isinstance(top, dict) and isinstance(top.get("project"), str)):
        return None
    if not top.keys() & {"variants", "imports"}:
        return None
    listed = top["imports"] if isinstance(top.get("imports"), list) else []
    names = (entry.get("manifest") if isinstance(entry, dict) else entry for entry in listed)
    written = (name.replace("\\", "/") for name in names if isinstance(name, str))
    joined = (posixpath.join(path, "..", name) for name in written)
    files = (posixpath.normpath(f"{name}/{each}") for name in joined for each in ("", *_USUAL))
    return _Heading(top["project"], tuple(files))


def _plain(path: str, content: bytes) -> Any:
    """As a run reads it, or else as YAML does, as a mistake in a variant leaves the heading."""
    with contextlib.suppress(InputError):
        return document.parse(content, Path(path), path, Budget()).plain()
    with contextlib.suppress(yaml.YAMLError, ValueError, OverflowError, RecursionError):
        return yaml.load(content, yaml.BaseLoader)
    return None
