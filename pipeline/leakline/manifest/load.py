"""From files to variants: imports, templates, and which folder is the repository."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from leakline.errors import InputError, Key, LeaklineError, suggest
from leakline.manifest import document, expansion
from leakline.manifest.bounds import MOST_VARIANTS
from leakline.manifest.budget import LONGEST_CHAIN, Budget, OversizeError, limit
from leakline.manifest.document import Node, Place
from leakline.manifest.expansion import Expanded
from leakline.manifest.finding import MANIFEST, manifest_file, on_disk
from leakline.manifest.formulas import formulas
from leakline.manifest.inheritance import Draft, Family, NamedLibrary
from leakline.manifest.scalars import NAME
from leakline.manifest.schema import Import, ManifestSpec, VariantSpec
from leakline.manifest.validation import unreplaced, validate

__all__ = ["Manifest", "NamedLibrary", "Repository", "UnsettledError", "Variant", "load", "locate"]

_MARKERS = (MANIFEST, "leakline.yaml", "fusesoc.core", "fusesoc.conf")
_MOST_LIBRARIES = 100


@dataclass(frozen=True)
class Repository:
    root: Path
    confined: bool
    """Whether paths must stay inside. A manifest that is in no repository may name any file."""

    def path(self, node: Node, text: str) -> Path:
        """The existing file or folder that ``text`` names, relative to the node's own manifest."""
        try:
            path = on_disk(node.place.file.parent, text).resolve()
            if self.confined and not path.is_relative_to(self.root):
                raise node.place.error(f'"{text}" is outside the repository.')
            if path.exists():
                return path
            missing = next(each for each in (path, *path.parents) if each.parent.exists())
            beside = [other.name for other in missing.parent.glob("*")]
        except (OSError, RuntimeError) as error:
            raise node.place.error(f'"{text}" cannot be followed: {error}') from None
        if any(character < " " for character in text):
            raise node.place.error(
                f"{text!r} does not exist. In double quotes, \\ starts an escape: write a path "
                "with /."
            )
        hint = suggest(missing.name, beside)
        if "*" in text:
            hint = " Name each file, with no wildcard."
        raise node.place.error(f'"{text}" does not exist.{hint}')


@dataclass(frozen=True)
class Variant:
    name: str
    spec: VariantSpec
    node: Node
    libraries: Mapping[str, NamedLibrary]

    def locate(self, error: LeaklineError) -> LeaklineError:
        """The error with the file and line of the key that it blames, if it blames one."""
        if error.at is None:
            return error
        return type(error)(f'{self.node.find(error.at).place}: variant "{self.name}" {error}')

    def find(self, *path: Key) -> Node:
        return self.node.find(path)


class UnsettledError(InputError):
    """A mistake in a variant with formulas, which a sweep's parameters may put right."""

    draft: Draft


@dataclass(frozen=True)
class Manifest:
    project: str
    repository: Repository
    variants: Mapping[str, Variant | InputError]
    """A mistake in one variant stands in its place, and leaves the others usable."""


@dataclass(frozen=True)
class _Reading:
    """What the files of one manifest share."""

    repository: Repository
    shown_from: Path
    budget: Budget = field(default_factory=Budget)
    offered: dict[Path, dict[str, Draft | InputError]] = field(default_factory=dict)
    """A file is read once, however many import it."""


def load(file: Path, root: Path | None = None) -> Manifest:
    """Read a manifest, or the leakline.yml in a folder. No path may lead out of ``root``."""
    file, repository = locate(file, root)
    shown_from = repository.root if root else Path.cwd()
    project, drafts = _read(file, _Reading(repository, shown_from), ())
    return Manifest(project, repository, {name: _finish(name, drafts) for name in drafts})


def locate(file: Path, root: Path | None = None) -> tuple[Path, Repository]:
    """The manifest that :func:`load` would read, and its repository."""
    file = manifest_file(file).resolve()
    repository = Repository(root.resolve(), True) if root else _find_repository(file.parent)
    if not file.is_relative_to(repository.root):
        raise InputError(f"{file.name}: the manifest is outside the repository.")
    return file, repository


def _find_repository(folder: Path) -> Repository:
    folders = [folder, *folder.parents]
    for candidate in folders:
        if (candidate / ".git").exists():
            return Repository(candidate, True)
    marked = [f for f in folders if any((f / marker).is_file() for marker in _MARKERS)]
    return Repository(marked[-1] if marked else folder, False)


def _read(
    file: Path, reading: _Reading, importers: tuple[Path, ...]
) -> tuple[str, dict[str, Draft | InputError]]:
    top = document.read(file, reading.shown_from, reading.budget)
    spec = validate(ManifestSpec, top, "the manifest")
    limit(top.find(("libraries",)).place, len(spec.libraries), _MOST_LIBRARIES, "libraries")
    limit(top.find(("variants",)).place, len(spec.variants), MOST_VARIANTS, "variants")
    limit(top.place, len(importers), LONGEST_CHAIN, "imports in a chain")
    libraries = {
        name: NamedLibrary(name, library, top.find(("libraries", name)))
        for name, library in spec.libraries.items()
    }
    drafts: dict[str, Draft | InputError] = {}

    def claim(name: str, place: Place) -> None:
        limit(place, len(drafts) + 1, MOST_VARIANTS, "variants")
        if name in drafts:
            raise place.error(f'there are two variants named "{name}".')

    for index, entry in enumerate(spec.imports):
        node = top.find(("imports", index))
        offered = _offered(entry, node, reading, (file, *importers))
        for name, draft in _imported(entry, node, offered, reading.budget):
            claim(name, node.place)
            drafts[name] = draft

    written = top.entries["variants"].entries if "variants" in top.entries else {}
    own = expansion.variants(written, reading.budget)
    for name, made in own.items():
        _check_name(name, made)
        claim(name, made.place)
    bodies = {name: made.body for name, made in own.items()}
    family = Family(bodies, dict(drafts), libraries, reading.budget)
    for name in (name for name in own if not name.startswith(".")):
        try:
            drafts[name] = family.draft(name)
        except OversizeError:
            raise
        except InputError as error:
            drafts[name] = error
    limit(top.place, len(drafts), MOST_VARIANTS, "variants")
    if not drafts:
        raise top.place.error(f"the manifest has no variants{', only templates' if own else ''}.")
    return spec.project, drafts


def _check_name(name: str, made: Expanded) -> None:
    """A variable's value may not turn a variant into a template, which would never run."""
    if not re.fullmatch(rf"\.{NAME}" if made.written.startswith(".") else NAME, name, re.ASCII):
        raise made.place.error(
            f"the manifest, variants: expected a name of letters, digits and . _ + -, got {name!r}."
            + unreplaced(name)
        )


def _offered(
    entry: Import, node: Node, reading: _Reading, importers: tuple[Path, ...]
) -> dict[str, Draft | InputError]:
    path = reading.repository.path(node, entry.manifest)
    if path.is_dir():
        path = manifest_file(path)
        if path.is_symlink():  # It may not lead out either.
            reading.repository.path(node, f"{entry.manifest}/{path.name}")
    if path in importers:
        raise node.place.error(f'"{entry.manifest}" imports itself.')
    if path not in reading.offered:
        _, reading.offered[path] = _read(path, reading, importers)
    return reading.offered[path]


def _imported(
    entry: Import, node: Node, offered: Mapping[str, Draft | InputError], budget: Budget
) -> Iterator[tuple[str, Draft | InputError]]:
    listed = node.find(("variants",))
    overrides = expansion.variants(listed.entries, budget) if entry.variants is not None else {}
    for name in overrides or (offered if entry.variants is None else entry.variants):
        override = overrides.get(name)
        if name not in offered:
            hint = " Templates are not imported." if name.startswith(".") else unreplaced(name)
            raise (override or listed).place.error(
                f'{entry.manifest} has no variant "{name}".{hint}{suggest(name, offered)}'
            )
        yield name, _overridden(offered[name], override, budget) if override else offered[name]


def _overridden(
    draft: Draft | InputError, override: Expanded, budget: Budget
) -> Draft | InputError:
    if isinstance(draft, InputError):
        return draft
    if isinstance(body := override.body, InputError):
        return body
    if not body.content:
        return draft
    parents = body.entries["extends"].content if "extends" in body.entries else None
    if isinstance(parents, list) or (isinstance(parents, str) and parents.startswith(".")):
        return body.entries["extends"].place.error(
            "an override cannot extend. Write a variant that extends the imported one."
        )
    draft.node.charge(budget)
    return draft.under([body], {})


def _finish(name: str, drafts: Mapping[str, Draft | InputError]) -> Variant | InputError:
    if isinstance(draft := drafts[name], InputError):
        return draft
    try:
        spec = validate(VariantSpec, draft.node, f'variant "{name}"')
    except InputError as error:
        if not any(formulas(draft.node)):
            return error
        unsettled = UnsettledError(str(error))
        unsettled.draft = draft
        return unsettled
    if spec.baseline is not None and spec.baseline not in drafts:
        return draft.node.find(("baseline",)).place.error(
            f'variant "{name}" has the baseline "{spec.baseline}", which is not among the variants.'
            + suggest(spec.baseline, drafts)
        )
    return Variant(name, spec, draft.node, draft.libraries)
