"""A manifest's variants at the points of a sweep, or on another engine."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from leakline.errors import InputError, suggest
from leakline.manifest import sweep
from leakline.manifest.budget import Budget
from leakline.manifest.document import Node, Place
from leakline.manifest.inheritance import Draft
from leakline.manifest.load import Manifest, UnsettledError, Variant
from leakline.manifest.schema import VariantSpec
from leakline.manifest.simulated import EngineName
from leakline.manifest.validation import validate

__all__ = ["on_engine", "swept"]

_NAMED = ("attacks", "leakage", "values")
"""An override changes their entries and adds none, so that a misspelt name is an error."""


def on_engine(manifest: Manifest, engine: EngineName | None) -> Manifest:
    """As if each test and attack named it. So a result's definition shows it, as a gate needs."""
    if engine is None:
        return manifest
    variants = dict(manifest.variants)
    for name, variant in manifest.variants.items():
        if isinstance(variant, Variant):
            spec = variant.spec
            moved = {
                "leakage": {key: test.on(engine) for key, test in spec.leakage.items()},
                "attacks": {key: attack.on(engine) for key, attack in spec.attacks.items()},
            }
            variants[name] = replace(variant, spec=spec.model_copy(update=moved))
    return replace(manifest, variants=variants)


def swept(
    manifest: Manifest, chosen: Sequence[str], parameters: Mapping[str, Sequence[str]]
) -> tuple[Manifest, list[str]]:
    """The manifest with each chosen variant added at each point, and the names of those."""
    if not parameters:
        return manifest, list(chosen)
    sweep.check_count(parameters, len(chosen))
    added: dict[str, Variant | InputError] = {}
    points, budget = sweep.points(parameters), Budget()
    for name in chosen:
        if not isinstance(written := _written(manifest, name), InputError):
            written.node.charge(budget, len(points))
        for point in points:
            try:
                added[name + sweep.label(point)] = _at(manifest, name, point, chosen)
            except InputError as error:
                added[name + sweep.label(point)] = error
    return replace(manifest, variants={**manifest.variants, **added}), list(added)


def _written(manifest: Manifest, name: str) -> Variant | Draft | InputError:
    variant = manifest.variants[name]
    return variant.draft if isinstance(variant, UnsettledError) else variant


def _at(manifest: Manifest, name: str, point: sweep.Point, chosen: Collection[str]) -> Variant:
    if isinstance(variant := _written(manifest, name), InputError):
        raise variant
    node, subject = variant.node, f'variant "{name}"'
    for override in point:
        for path in override.paths:
            node = _set(node, (), path, override, subject)
    # If the variant was sound as written, no line of the manifest is to blame.
    blame = replace(node.place, override=",".join(map(str, point)))
    spec = validate(VariantSpec, node, subject, blame if isinstance(variant, Variant) else None)
    if spec.baseline is not None and spec.baseline not in manifest.variants:
        raise node.find(("baseline",)).place.error(
            f'there is no variant "{spec.baseline}".{suggest(spec.baseline, manifest.variants)}'
        )
    if spec.baseline in chosen:
        spec = spec.model_copy(update={"baseline": f"{spec.baseline}{sweep.label(point)}"})
    return Variant(name + sweep.label(point), spec, node, variant.libraries)


def _set(
    node: Node, at: tuple[str, ...], path: tuple[str, ...], override: sweep.Override, subject: str
) -> Node:
    """``node``, which is at ``at``, with the value at ``path`` below it."""
    place = replace(node.place, override=str(override))
    if not path:
        return Node(override.text, place)
    where = ".".join(at)
    if isinstance(node.content, list):
        items = list(node.content)
        if not path[0].isdecimal() or (index := int(path[0])) >= len(items):
            raise place.error(f"{subject}, {where}: is a list of {len(items)}, numbered from 0.")
        items[index] = _set(items[index], (*at, path[0]), path[1:], override, subject)
        return Node(items, node.place)
    if isinstance(node.content, str):
        raise place.error(f'{subject}, {where}: is a single value, with no "{path[0]}" in it.')
    key, rest = _first_key(node, path)
    child = node.entries.get(key) or _absent(node, at, key, place, subject)
    changed = _set(child, (*at, key), rest, override, subject)
    return Node({**node.entries, key: changed}, node.place)


def _first_key(node: Node, path: tuple[str, ...]) -> tuple[str, tuple[str, ...]]:
    """A test's name may itself have dots."""
    length = max(
        (n for n in range(1, len(path) + 1) if ".".join(path[:n]) in node.entries), default=1
    )
    return ".".join(path[:length]), path[length:]


def _absent(parent: Node, at: tuple[str, ...], key: str, place: Place, subject: str) -> Node:
    if len(at) == 1 and at[0] in _NAMED:
        raise place.error(f'{subject} has no "{key}" in {at[0]}.{suggest(key, parent.entries)}')
    if not at and key == "firmware":
        raise place.error(f"{subject} has no firmware.")
    return Node(None, place)
