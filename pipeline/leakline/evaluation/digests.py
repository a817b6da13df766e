"""Tells whether the Liberty and SDC files that a variant names are the same as another's."""

import hashlib
from pathlib import Path

from leakline.manifest.load import Repository, Variant
from leakline.project.checkout import Checkout
from leakline.store import Store

__all__ = ["digests"]


def digests(variant: Variant, repository: Repository, store: Store) -> dict[str, str]:
    """SHA-256 by the key that names the file, such as ``ppa.views.slow.liberty``."""
    spec = variant.spec
    named: dict[tuple[str, ...], str | None] = {
        ("liberty",): spec.liberty,
        ("ppa", "constraints"): spec.ppa.constraints,
    }
    for name, view in spec.ppa.views.items():
        named["ppa", "views", name, "liberty"] = view.liberty
        named["ppa", "views", name, "constraints"] = view.constraints
    files = {at: text for at, text in named.items() if text is not None}
    if not files:
        return {}
    checkout = Checkout(variant, repository, store)
    return {
        ".".join(at): _digest(checkout.find(checkout.name(variant.find(*at), text)))
        for at, text in files.items()
    }


def _digest(path: Path | None) -> str:
    if path is None or not path.is_file():
        return "deleted since the build"
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
