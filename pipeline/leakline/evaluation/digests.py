"""Tells whether the Liberty, SDC and cocotb files of a variant are the same as another's."""

from pathlib import Path

from leakline.cocotb import files as bench
from leakline.errors import InputError
from leakline.manifest.load import Repository, Variant
from leakline.project.checkout import Checkout
from leakline.store import Store, file_digest

__all__ = ["digests"]

_DELETED = "deleted since the build"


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
    if not (files or spec.drive.cocotb):
        return {}
    checkout = Checkout(variant, repository, store)
    found = {
        ".".join(at): _digest(checkout.find(checkout.name(variant.find(*at), text)))
        for at, text in files.items()
    }
    if spec.drive.cocotb:
        try:
            found["drive.cocotb"] = bench.gather(spec.drive.cocotb, variant, checkout).digest()
        except (InputError, OSError):
            found["drive.cocotb"] = _DELETED
    return found


def _digest(path: Path | None) -> str:
    return file_digest(path) if path and path.is_file() else _DELETED
