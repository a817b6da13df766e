"""Holds a result to the checks that came before it, and says what the next must keep."""

import copy
import hashlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from leakline import metrics, parts
from leakline.comparison import outline, weakening
from leakline.comparison.costs import Stakes
from leakline.comparison.model import Objection, Standard, VariantStandard
from leakline.comparison.rules import Json, Loss
from leakline.comparison.spelling import canonical, stem
from leakline.comparison.weakening import Change, Path
from leakline.errors import some
from leakline.patterns import matches
from leakline.result import Result, VariantResult

__all__ = ["kept_as", "lapses", "next_standard"]

_NOUNS = {"leakage": "test", "attacks": "attack", "budgets": "budget for", "values": "value"}
_BOXES = ("black_boxes",)


@dataclass(frozen=True)
class _Review:
    """How one variant of a result differs from its standard."""

    defined: list[Change]
    outlined: list[Change]
    measured: list[Change]
    """Under the keys of :func:`_measurements`."""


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
        review = _review(stem(name), former, variant, standard.variants)
        for change in (*review.defined, *review.outlined, *review.measured):
            if change.loss is None:
                continue
            objection = _objection(name, former, change.path, change.loss, accepted)
            if objection.id not in seen:
                seen.add(objection.id)
                yield objection
    for name in _removed(standard, head, only):
        yield _objection(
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
        if _id(gone, variants[gone], (), _removal(variants[gone])) in accepted:
            del variants[gone]
    for key, variant in head.variants.items():
        if former := standard.of(key) or _unwaived(variant):
            review = _review(stem(key), former, variant, standard.variants)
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
    return _objection(name, former, ("unselected",), loss, accepted)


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
        black_boxes=_black_boxes(variant),
        outline=outline.of_result(variant) if variant.definition is None else None,
    )


def _review(
    name: str,
    former: VariantStandard,
    variant: VariantResult,
    others: Mapping[str, VariantStandard],
) -> _Review:
    old, new = former.definition, variant.definition
    defined: Iterable[Change] = ()
    outlined: Iterable[Change] = ()
    ratios = _ratios(name, others)
    if old is not None and new is not None:
        defined = weakening.between(old, new, ratios)
    if new is not None and former.outline:
        outlined = outline.changes(former.outline, outline.of_definition(new))
    elif new is None and variant.status != "error":
        known = (outline.of_definition(old) if old else {}) | (former.outline or {})
        outlined = outline.changes(known, outline.of_result(variant))
    told = any(change.loss and change.path == ("ppa", *_BOXES) for change in defined)
    boxed = _boxed(former, variant, None if told else Stakes(old or {}, ratios))
    return _Review(list(defined), list(outlined), [*_measurements(former, variant), *boxed])


def _ratios(name: str, others: Mapping[str, VariantStandard]) -> set[str]:
    definitions: list[Json] = [other.definition or {} for other in others.values()]
    return {
        metric.plain
        for other in definitions
        if stem(other.get("baseline", "")) == name
        for metric in metrics.known(other.get("budgets", ()))
        if metric.against_baseline
    }


def _of_ppa(names: Iterable[str]) -> set[str]:
    return {metric.name for metric in metrics.known(names) if metric.ppa}


def _black_boxes(variant: VariantResult) -> list[str] | None:
    area = variant.area
    return sorted(parts.inner_path(box.path, area) for box in area.black_boxes) if area else None


def _boxed(
    former: VariantStandard, variant: VariantResult, stakes: Stakes | None
) -> Iterator[Change]:
    """The RTL alone can bring more under a pattern of ``ppa.black_boxes``."""
    old, new = former.black_boxes, _black_boxes(variant)
    if new is None or old == new:
        return
    moved = []
    if old is not None and stakes is not None and stakes.on_netlist:
        moved = sorted({*new} ^ {*old} if stakes.is_yardstick else {*new} - {*old})
    yield Change(_BOXES, Loss(some(moved, 3), old, moved) if moved else None)


def _is_missed(name: str, former: VariantStandard, variant: VariantResult) -> bool:
    """Whether a metric that the result does not list is an objection of its own."""
    metric = metrics.find(name)
    if metric is None or metric.per != "view" or metric.part is None:
        return parts.value(variant, name) is None
    if metric.plain in former.metrics and metric.plain not in variant.metrics:
        return False
    # A view's removal is told once, and the only view has no metrics under its name.
    views = {other.part for other in metrics.known(variant.metrics) if other.per == "view"}
    return metric.part in views and len(views - {None}) > 1


def _measurements(former: VariantStandard, variant: VariantResult) -> Iterator[Change]:
    """Paths are ``metrics.NAME``, ``skipped.PART`` and ``unobserved``."""
    checks: Json = former.definition or former.outline or {}
    tested = bool(checks.get("leakage") or checks.get("attacks"))
    of_ppa = _of_ppa([*former.metrics, *checks.get("budgets", ())])
    needed = {"leakage": tested, "ppa": bool(of_ppa)}
    for part in sorted({*former.skipped} ^ {*variant.skipped}):
        lost = part in variant.skipped and needed[part]
        yield Change(("skipped", part), Loss("", None, None) if lost else None)
    for metric in sorted({*variant.metrics} - {*former.metrics}):
        yield Change(("metrics", metric), None)
    if variant.problems:  # They fail already, and explain what is missing.
        return
    for metric in former.metrics:
        if metric not in variant.metrics and not (metric in of_ppa and "ppa" in variant.skipped):
            missed = _is_missed(metric, former, variant)
            yield Change(("metrics", metric), Loss("", None, None) if missed else None)
    if former.unobserved != (signals := sorted(variant.unobserved)):
        allowed = signals if former.unobserved is None or not tested else former.unobserved
        hidden = sorted({*signals} - {*allowed})
        more = f" and {len(hidden) - 1:,} more" if hidden[1:] else ""
        kept = sorted({*signals} - {*hidden})
        yield Change(("unobserved",), Loss(hidden[0] + more, kept, hidden) if hidden else None)


def _follow(
    key: str,
    former: VariantStandard,
    variant: VariantResult,
    review: _Review,
    accepted: Collection[str],
    name: str,
) -> VariantStandard:
    if variant.definition is None and former.definition is not None:
        return former

    def still_open(changes: list[Change]) -> dict[Path, Loss]:
        losses = ((change.path, change.loss) for change in changes)
        return {
            at: loss for at, loss in losses if loss and _id(key, former, at, loss) not in accepted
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
        _of_ppa(former.metrics) if "ppa" in skipped else set()
    )
    unobserved = former.unobserved if variant.problems else sorted(variant.unobserved)
    following = former.model_copy(
        update={
            "definition": _with_digests(_restored(variant.definition, defined), former.definition),
            "black_boxes": _black_boxes(variant) if _BOXES in settled else former.black_boxes,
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


def _id(variant: str, former: VariantStandard, path: Path, loss: Loss) -> str:
    known = {"": former.since} | former.origins
    origins = [known.get("/".join(path[:depth])) for depth in range(len(path) + 1)]
    described = canonical([stem(variant), path, origins, loss.what])
    return hashlib.sha256(described.encode()).hexdigest()[:20]


def _objection(
    variant: str, former: VariantStandard, path: Path, loss: Loss, accepted: Collection[str]
) -> Objection:
    kind: Literal["weakened", "missing-metric"] = "weakened"
    subject = ".".join(path)
    match path:
        case ():
            words = "the variant was removed"
        case ("metrics", metric):
            kind, subject, words = "missing-metric", metric, f"{metric} is no longer measured"
        case ("skipped", "ppa"):
            kind, subject, words = "missing-metric", "ppa", "area, timing and power were skipped"
        case ("skipped", _):
            subject, words = "leakage", "the leakage tests and attacks were skipped"
        case ("unselected",):
            words = f"only selected tests and attacks ran, and not {loss.words}"
        case ("unobserved",):
            words = f"{loss.words} cannot be observed, so a leak there would be missed"
        case ("black_boxes",):
            words = f"the black boxes changed with the RTL: {loss.words}"
        case ("digests", key):
            words = f"the file that {key} names has other contents"
        case (section, name) if section in _NOUNS:
            words = f'the {_NOUNS[section]} "{name}" {loss.words}'
        case (section, name, key) if section in _NOUNS:
            words = f'{key} of the {_NOUNS[section]} "{name}" {loss.words}'
        case _:
            words = f"{subject} {loss.words}"
    identity = _id(variant, former, path, loss)
    return Objection(
        kind=kind,
        variant=variant,
        subject=subject,
        message=" ".join(f"{variant}: {words}".split()),
        id=identity,
        accepted=identity in accepted,
    )
