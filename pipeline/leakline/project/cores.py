"""Resolves a FuseSoC core, and shows FuseSoC more than core files only if a generator runs."""

import contextlib
import posixpath
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from leakline.errors import InputError, some
from leakline.project.checkout import Checkout
from leakline.stages.resolve import Resolve, Resolved
from leakline.stages.sources import as_user_paths
from leakline.store import Store

__all__ = ["hinting_at", "with_generators"]

_MOST_ROUNDS = 8
"""A generated core may depend on one that calls another generator."""
_LARGEST_ROOT = 256 << 20


@contextlib.contextmanager
def hinting_at(unset_flags: Sequence[str]) -> Iterator[None]:
    """Files or a top that are missing from a design may be behind one of its cores' flags."""
    try:
        yield
    except InputError as error:
        if not unset_flags or error.at not in (None, ("top",), ("core",)):
            raise
        raise InputError(
            f"{error}\nIts core files ask for flags that are not set: {some(unset_flags, 8)}.\n"
            f"If it needs one, give it as in flags: [{unset_flags[0]}], or to init as --flag.",
            error.at,
        ) from None


def with_generators(
    stage: Resolve, checkout: Checkout, store: Store, run: Callable[[Resolve], Resolved]
) -> Resolved:
    """Runs ``stage`` until its generators have all the files that they may read."""
    stage = replace(stage, shown=())
    notes: list[str] = []
    inputs: dict[str, Path] = {}
    whole: dict[str, dict[str, Path] | None] = {}
    for _ in range(_MOST_ROUNDS):
        try:
            resolved = run(stage)
        except InputError as error:
            if not notes:
                raise
            raise InputError("\n".join([str(error), *dict.fromkeys(notes)]), error.at) from None
        if not resolved.wanted:
            return replace(resolved, notes=(*resolved.notes, *dict.fromkeys(notes)))
        for path, beyond in resolved.wanted:
            root = next((r for r in checkout.roots if f"{path}/".startswith(f"{r}/")), None)
            # A generator may have written this. With a .. it could name a place outside the tree.
            if root is None or path != posixpath.normpath(path) or "\0" in path:
                continue
            if beyond and root not in whole:
                whole[root] = checkout.inputs(root, _LARGEST_ROOT)
            files = whole[root] if beyond else None
            if beyond and files is None:
                notes.append(
                    f"Of {as_user_paths(f'{root}/').rstrip(':') or 'the repository'}, which has "
                    f"over {_LARGEST_ROOT >> 20} MiB, a generator saw only the folders of its own "
                    "core and of the core that calls it."
                )
            inputs |= files or checkout.inputs(path) or {}
        tree = store.add_files({**inputs, **checkout.cores()})
        stage = replace(stage, cores=tree, shown=(*(stage.shown or ()), *resolved.wanted))
    message = f"has generators that call for further generators over {_MOST_ROUNDS} times."
    raise InputError(message, (*stage.at, "core"))
