"""Holds a result to the checks that came before it, and says what the next must keep."""

import copy
from collections.abc import Collection, Iterable, Iterator, Mapping

from leakline.comparison import outline, weakening
from leakline.comparison.losses import identity, objection_to
from leakline.comparison.model import Objection, Standard, VariantStandard
from leakline.comparison.review import BOXES, Review, black_boxes, ppa_metrics, review_of
from leakline.comparison.rules import Json, Loss
from leakline.comparison.spelling import stem
from leakline.comparison.weakening import Change, Path
from leakline.errors import some
from leakline.patterns import matches
from leakline.result import Result, VariantResult

__all__ = ["kept_as", "lapses", "next_standard"]


def lapses(
    standard: Standard | None, head: Result, accepted: Collection[str], only: Collection[str]
) -> Iterator[Objection]:
    """The weakenings and missing metrics. Those that a sweep shares are told once."""
    if standard is None:
        return
    seen: set[str | None] = set()
    for name, variant in head.variants.items():
        # Whatever the base ran, and an acceptance does not lower the standard.
        if (part := _partial(name, variant, standard, accepted)) and part.id not in seen:
            seen.add(part.id)
            yield part
        if (former := standard.of(name) or _unwaived(variant)) is None:
            continue
        review = review_of(stem(name), former, variant, standard.variants)
        for change in (*review.defined, *review.outlined, *review.measured):
            if change.loss is None:
                continue
            objection = objection_to(name, former, change.path, change.loss, accepted)
            if objection.id not in seen:
                seen.add(objection.id)
                yield objection
    for name in _removed(standard, head, only):
        yield objection_to(
            name, standard.variants[name], (), _removal(standard.variants[name]), accepted
        )


def next_standard(
    standard: Standard | None,
    head: Result,
    *,
    accepted: Collection[str] = (),
    only: Collection[str] = (),
    name: str = "",
) -> Standard:
    """What the commit after ``head`` must keep. ``name`` tells ``head`` from other results."""
    if standard is None:
        variants = {key: _first(variant, name) for key, variant in head.variants.items()}
        return Standard(variants=variants, values=_values({}, head, variants))
    variants = dict(standard.variants)
    for gone in _removed(standard, head, only):
        if identity(gone, variants[gone], (), _removal(variants[gone])) in accepted:
            del variants[gone]
    for key, variant in head.variants.items():
        if former := standard.of(key) or _unwaived(variant):
            review = review_of(stem(key), former, variant, standard.variants)
            broken = variant.status == "error"
            variants[key] = (
                former if broken else _follow(key, former, variant, review, accepted, name)
            )
        elif variant.definition is not None or variant.status != "error":
            variants[key] = _first(variant, name)
    return Standard(variants=variants, values=_values(standard.values, head, variants))


def kept_as(metric: str, variant: VariantResult) -> str:
    """Its key in :attr:`Standard.values`. Only values of one key may be compared."""
    return "speedup in instructions" if metric == "speedup" and variant.on_spike else metric


def _partial(
    name: str, variant: VariantResult, standard: Standard, accepted: Collection[str]
) -> Objection | None:
    if (left := variant.unselected) is None:
        return None
    loss = Loss(some([*left.leakage, *left.attacks], 3), None, left.model_dump())
    former = standard.of(name) or _first(variant, "")
    return objection_to(name, former, ("unselected",), loss, accepted)


def _values(
    former: Mapping[str, dict[str, int | float]], head: Result, names: Iterable[str]
) -> dict[str, dict[str, int | float]]:
    measured = {
        name: {kept_as(metric, variant): value for metric, value in variant.metrics.items()}
        for name, variant in head.variants.items()
    }
    return {name: former.get(name, {}) | measured.get(name, {}) for name in names}


def _unwaived(variant: VariantResult) -> VariantStandard | None:
    """The standard of a new variant that has waivers: itself without them."""
    definition = dict(variant.definition or {})
    if not definition.pop("waivers", None):
        return None
    return _first(variant, "").model_copy(update={"definition": definition})


def _removal(former: VariantStandard) -> Loss:
    return Loss("was removed", None, former.definition or former.outline)


def _removed(standard: Standard, head: Result, only: Collection[str]) -> list[str]:
    present, asked = set(map(stem, head.variants)), set(map(stem, only))
    gone = (name for name in standard.variants if stem(name) not in present)
    return [name for name in gone if not only or matches(stem(name), asked)]


def _first(variant: VariantResult, name: str) -> VariantStandard:
    return VariantStandard(
        definition=variant.definition,
        metrics=sorted(variant.metrics),
        since=name,
        origins={"": name},
        skipped=variant.skipped,
        unobserved=None if variant.problems else sorted(variant.unobserved),
        black_boxes=black_boxes(variant),
        outline=outline.of_result(variant) if variant.definition is None else None,
    )


def _follow(
    key: str,
    former: VariantStandard,
    variant: VariantResult,
    review: Review,
    accepted: Collection[str],
    name: str,
) -> VariantStandard:
    if variant.definition is None and former.definition is not None:
        return former

    def still_open(changes: list[Change]) -> dict[Path, Loss]:
        losses = ((change.path, change.loss) for change in changes)
        return {
            at: loss
            for at, loss in losses
            if loss and identity(key, former, at, loss) not in accepted
        }

    defined, outlined, measured = map(
        still_open, (review.defined, review.outlined, review.measured)
    )
    every = (*review.defined, *review.outlined, *review.measured)
    settled = {change.path for change in every} - {*defined, *outlined, *measured}
    shown = _first(variant, name).outline
    if shown is not None:  # What this result does not show stays as it was.
        shown = (former.outline or {}) | shown
    elif outlined and variant.definition is not None:
        shown = outline.of_definition(variant.definition)
    skipped = [part for part in variant.skipped if ("skipped", part) not in measured]
    dropped = {at[1] for at in settled if at[0] == "metrics"} | (
        ppa_metrics(former.metrics) if "ppa" in skipped else set()
    )
    unobserved = former.unobserved if variant.problems else sorted(variant.unobserved)
    following = former.model_copy(
        update={
            "definition": _with_digests(_restored(variant.definition, defined), former.definition),
            "black_boxes": black_boxes(variant) if BOXES in settled else former.black_boxes,
            "outline": _restored(shown, outlined, keep_null=True),
            "metrics": sorted({*former.metrics} - dropped | {*variant.metrics}),
            "skipped": skipped,
            "unobserved": hidden.kept if (hidden := measured.get(("unobserved",))) else unobserved,
        }
    )
    if not settled and _alike(former, following):
        return former
    origins = {"": former.since} | former.origins | {"/".join(at): name for at in settled}
    return following.model_copy(update={"since": name, "origins": origins})


def _with_digests(definition: Json | None, former: Json | None) -> Json | None:
    """A file that is dropped for one commit must not come back with other contents unseen."""
    if definition is None or former is None or not isinstance(former.get("digests"), dict):
        return definition
    own = definition.get("digests", {})
    return (
        definition | {"digests": former["digests"] | own} if isinstance(own, dict) else definition
    )


def _alike(former: VariantStandard, following: VariantStandard) -> bool:
    """Whether they ask the same, though the design may differ."""
    old, new = former.definition, following.definition
    if old is not None and new is not None:
        if weakening.between(old, new):
            return False
        following = following.model_copy(update={"definition": old})
    return former == following


def _restored(
    definition: Json | None, losses: Mapping[Path, Loss], keep_null: bool = False
) -> Json | None:
    """In an outline an absent key is unknown, so there a null must stay."""
    if definition is None:
        return None
    restored = copy.deepcopy(definition)
    for (*parents, key), loss in losses.items():
        section = restored
        for parent in parents:
            section = section.setdefault(parent, {})
        section[key] = loss.kept
        if loss.kept is None and not keep_null:
            del section[key]
    return restored
