"""A loss against the standard as an objection, with the id by which it is accepted."""

import hashlib
from collections.abc import Collection
from typing import Literal

from leakline.comparison.model import Objection, VariantStandard
from leakline.comparison.rules import Loss
from leakline.comparison.spelling import canonical, stem
from leakline.comparison.weakening import Path

__all__ = ["identity", "objection_to"]

_NOUNS = {"leakage": "test", "attacks": "attack", "budgets": "budget for", "values": "value"}


def identity(variant: str, former: VariantStandard, path: Path, loss: Loss) -> str:
    known = {"": former.since} | former.origins
    origins = [known.get("/".join(path[:depth])) for depth in range(len(path) + 1)]
    described = canonical([stem(variant), path, origins, loss.what])
    return hashlib.sha256(described.encode()).hexdigest()[:20]


def objection_to(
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
    known_as = identity(variant, former, path, loss)
    return Objection(
        kind=kind,
        variant=variant,
        subject=subject,
        message=" ".join(f"{variant}: {words}".split()),
        id=known_as,
        accepted=known_as in accepted,
    )
