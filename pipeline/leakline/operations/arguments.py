"""Arguments as Python programs give them, and what they stand for."""

from __future__ import annotations

import contextlib
import operator
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, SupportsIndex, TypeVar

from leakline.errors import InputError, suggest

if TYPE_CHECKING:
    from leakline.cluster import Cluster
    from leakline.progress import Listener

__all__ = [
    "Location",
    "Names",
    "Sweep",
    "check_writable",
    "choose",
    "listening",
    "names",
    "swept",
    "whole",
    "working",
]

_T = TypeVar("_T")

Location = str | os.PathLike[str]
Names = str | Iterable[str]
"""One name or pattern, or several."""
Sweep = Mapping[str, str | float | Iterable[str | float]]


def names(given: Names) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def whole(name: str, given: SupportsIndex, least: int = 0, most: int = (1 << 53) - 1) -> int:
    """By default up to what JSON's readers and Postgres hold exactly."""
    with contextlib.suppress(TypeError):
        if least <= (number := operator.index(given)) <= most:
            return number
    raise InputError(f"{name}: expected a whole number from {least:,} to {most:,}, got {given!r}.")


def swept(parameters: Sweep) -> dict[str, list[str]]:
    """Each value as a manifest would have it."""

    def texts(values: str | float | Iterable[str | float]) -> list[str]:
        several = values if isinstance(values, Iterable) and not isinstance(values, str) else None
        listed = [values] if several is None else several
        return [str(value).lower() if isinstance(value, bool) else str(value) for value in listed]

    return {name: texts(values) for name, values in parameters.items()}


def check_writable(folder: Path) -> None:
    """Before the run, not after it."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(f"--out {folder}: {existing} is not a folder that can be written")


def working(
    cluster: Cluster | None, workers: int | None
) -> contextlib.AbstractContextManager[Cluster]:
    """The caller's cluster, which stays open, or else one for the block."""
    from leakline.cluster import Cluster

    if cluster is None:
        return Cluster.local(None if workers is None else whole("workers", workers, 1))
    if workers is not None:
        raise InputError("give either cluster or workers, as a cluster has its own.")
    return contextlib.nullcontext(cluster)


@contextlib.contextmanager
def listening(progress: bool | Listener) -> Iterator[Listener]:
    """If ``progress`` is true, it is shown on standard error."""
    from rich.console import Console

    from leakline.progress import ignore
    from leakline.report.display import ProgressDisplay

    if callable(progress):
        yield progress
    elif progress:
        console = Console(stderr=True)
        if console.is_jupyter:  # Each line would be an output of its own.
            console = Console(stderr=True, force_jupyter=False, force_terminal=False)
        with ProgressDisplay(console) as display:
            yield display
    else:
        yield ignore


def choose(what: str, name: str | None, choices: Mapping[str, _T]) -> _T:
    """The one of that name, or else the only one."""
    if name is None and len(choices) == 1:
        return next(iter(choices.values()))
    if name is None:
        problem = f"name a {what}." if choices else f"there is no {what}."
        raise InputError(problem + suggest("", choices))
    if name not in choices:
        raise InputError(f'there is no {what} "{name}".{suggest(name, choices)}')
    return choices[name]
