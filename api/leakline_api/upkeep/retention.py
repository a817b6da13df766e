"""Removing what is old. Results, verdicts, standards and acceptances are never that."""

import contextlib
import functools
import logging
import threading
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError
from sqlalchemy import delete, func

from leakline import Cluster, paths, pruning
from leakline_api.settings import Settings
from leakline_api.store import blobs, logs
from leakline_api.store.database import Database
from leakline_api.store.models import BrowserSession
from leakline_api.upkeep import deletion, disks

__all__ = ["Pruning", "apply", "last", "running"]

_log = logging.getLogger(__name__)

_ARCHIVES_AT_ONCE = 20
_MIRRORS = "[0-9]*/[0-9a-f]*"
_LOOK_SECONDS = 60


class Pruning(BaseModel):
    """How many of each kind were removed, and what stayed."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    at: datetime
    archives: int = 0
    logs: int = 0
    sessions: int = 0
    mirrors: int = 0
    cache_entries: int = 0
    cache_bytes: int = 0
    """What stayed of stage results and libraries."""
    mirror_bytes: int = 0
    """With the git libraries that are kept beside them."""
    failed: list[str] = []
    """The parts that met an error, which is in the service's log."""


def apply(database: Database, settings: Settings) -> Pruning:
    """A part that fails does not keep the others from making room."""
    done = Pruning(at=datetime.now(UTC))
    for name, part in _PARTS.items():
        try:
            part(database, settings, done)
        except Exception:
            _log.exception("retention failed at the %s", name)
            done.failed.append(name)
    draft = _record(settings).with_suffix(".new")
    try:
        draft.write_text(done.model_dump_json())
        draft.replace(_record(settings))
    except OSError as error:
        _log.warning("cannot write %s: %s", draft, error.strerror)
    return done


def last(settings: Settings) -> Pruning | None:
    try:
        return Pruning.model_validate_json(_record(settings).read_bytes())
    except (OSError, ValidationError):
        return None


@contextlib.contextmanager
def running(database: Database, cluster: Cluster, settings: Settings) -> Iterator[None]:
    """Apply it now, at each interval, and each minute while the disk is short of room."""
    stopping = threading.Event()

    def loop() -> None:
        at = apply(database, settings).at
        while not stopping.wait(_LOOK_SECONDS):
            try:
                deletion.clear_workers(database, cluster)
            except Exception as error:  # Dask has no one error for a lost worker.
                _log.warning("deleted projects could not be cleared from the workers: %s", error)
            if datetime.now(UTC) - at >= settings.upkeep.interval or not disks.have_room(settings):
                at = apply(database, settings).at

    thread = threading.Thread(target=loop, name="retention", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join(5)  # Any part may be cut short.


def _cache(database: Database, settings: Settings, done: Pruning) -> None:
    cache, wanted = paths.cache_dir(), settings.upkeep
    prune = functools.partial(
        pruning.prune, cache, max_age=wanted.cache, libraries=settings.mirrors
    )
    pruned = prune(max_bytes=wanted.cache_bytes)
    done.cache_entries = pruned.entries
    if (free := disks.of(cache).free_bytes) < wanted.free_bytes:
        # Twice the least, or the next build would take the service below it again.
        smaller = pruned.kept_bytes - (2 * wanted.free_bytes - free)
        pruned = prune(max_bytes=max(0, smaller))
        done.cache_entries += pruned.entries
    done.cache_bytes = pruned.kept_bytes


def _mirrors(database: Database, settings: Settings, done: Pruning) -> None:
    if settings.upkeep.cache is not None:
        done.mirrors = pruning.prune_filled(settings.mirrors, _MIRRORS, settings.upkeep.cache)
    done.mirror_bytes = pruning.disk_bytes(settings.mirrors)


def _deleted_projects(database: Database, settings: Settings, done: Pruning) -> None:
    deletion.clear_files(database, settings)


def _archives(database: Database, settings: Settings, done: Pruning) -> None:
    age = settings.upkeep.archives
    with database() as session:
        unused = blobs.unused(session, age)
    for start in range(0, len(unused), _ARCHIVES_AT_ONCE):
        with database.begin() as session:
            removed = blobs.remove_unused(session, unused[start : start + _ARCHIVES_AT_ONCE], age)
        done.archives += removed


def _logs(database: Database, settings: Settings, done: Pruning) -> None:
    if (age := settings.upkeep.logs) is None:
        return
    with database() as session:
        expired = logs.expired(session, age)
    for run_id in expired:
        with database.begin() as session:
            logs.remove(session, run_id, age)
        done.logs += 1


def _sessions(database: Database, settings: Settings, done: Pruning) -> None:
    expired = delete(BrowserSession).where(BrowserSession.expires_at < func.now())
    with database.begin() as session:
        done.sessions = len(session.scalars(expired.returning(BrowserSession.digest)).all())


# Files first, as a database on a full disk cannot even delete.
_PARTS: dict[str, Callable[[Database, Settings, Pruning], None]] = {
    "cache": _cache,
    "mirrors": _mirrors,
    "deleted projects": _deleted_projects,
    "archives": _archives,
    "logs": _logs,
    "sessions": _sessions,
}


def _record(settings: Settings) -> Path:
    return settings.data / "last-pruning.json"
