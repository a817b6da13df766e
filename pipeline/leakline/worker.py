"""What runs in a Dask worker."""

import asyncio
import errno
import functools
import importlib.metadata
import os
import signal
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from leakline import disks, paths, pruning, stores, usage
from leakline.errors import CancelledError, DiskFullError, LeaklineError, ToolError
from leakline.logs import Entry, Transcript
from leakline.stages.base import Job, Workspace, cache_key, trees_in
from leakline.store import Tree
from leakline.tools import runner, sandbox, toolchain

__all__ = ["Answer", "discard", "pin", "receive", "send", "version", "work"]

_T = TypeVar("_T")

_CODE = ("*.py", "[!e]*/**/*.py", "evaluation/*.py", "[!e]*/**/*.tcl", "*/bench/*", "*/bridge/*")
"""All of the package but the example, which only a wheel has there."""
_SHORTAGES = (errno.EIO, errno.EROFS, errno.ENOMEM, errno.EMFILE)
_KILLS = tuple(
    f" was killed: {signal.strsignal(number)}"
    for number in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
)


@dataclass(frozen=True)
class Answer(Generic[_T]):
    worker: str = ""
    output: _T | None = None
    error: LeaklineError | None = None
    """Returned, as Dask would log one that was raised."""
    missing: tuple[Tree, ...] = ()
    entries: tuple[Entry, ...] = ()
    disturbed: bool = False
    """The error may well be the machine's and not the job's."""


def work(job: Job[_T], namespace: str | None, policy: sandbox.Policy) -> Answer[_T]:
    from distributed import get_worker

    _sweep_once()
    store, worker = stores.WatchedStore(paths.store_dir(namespace)), get_worker()
    if missing := {tree for tree in trees_in(job) if not store.has(tree)}:
        return Answer(worker.address, missing=tuple(missing))
    key, transcript = worker.get_current_task(), Transcript(store)
    cancelled = False

    def unwanted() -> bool:
        """Dask marks a task whose caller cancelled it or died, and lets it run on.

        It may take the mark back, but by then a program may have been killed.
        """
        nonlocal cancelled
        if (task := worker.state.tasks.get(key)) is None or task.state == "cancelled":
            cancelled = True
        return cancelled

    with runner.supervised(unwanted, transcript.add), sandbox.applying(policy):
        answer = _attempt(job, store)
    return replace(answer, worker=worker.address, entries=transcript.entries)


def _attempt(job: Job[_T], store: stores.WatchedStore) -> Answer[_T]:
    try:
        with usage.hold(paths.cache_dir()), store.scratch() as folder:
            answer = Answer(output=job.run(Workspace(store, folder)))
    except LeaklineError as error:
        killed = isinstance(error, ToolError) and str(error).partition("\n")[0].endswith(_KILLS)
        disturbed = killed or isinstance(error, CancelledError | DiskFullError)
        answer = Answer(error=error, disturbed=disturbed)
    except OSError as error:
        full = disks.explain(error)
        failure = full or ToolError(f"a worker failed in {type(job).__name__}: {error}")
        answer = Answer(error=failure, disturbed=bool(full) or error.errno in _SHORTAGES)
    except Exception:
        if store.intact():
            raise
    if not store.intact():
        return Answer(error=ToolError("files keep vanishing from a worker's cache"), disturbed=True)
    return answer


@functools.cache
def _sweep_once() -> None:
    stores.sweep(paths.cache_dir())


@functools.cache
def version() -> str:
    """The release, and a hash of the code and the tools' versions."""
    digest = cache_key("leakline", (), tuple(toolchain.VERSIONS), _CODE)
    return f"{importlib.metadata.version('leakline')}+{digest[:12]}"


def receive(tree: Tree, packed: bytes, namespace: str | None) -> None:
    stores.LockingStore(paths.store_dir(namespace)).unpack(tree, packed)


def send(tree: Tree, namespace: str | None) -> bytes:
    return stores.LockingStore(paths.store_dir(namespace)).pack(tree)


async def discard(namespaces: list[str]) -> None:
    """In a thread, as Dask calls this on the loop that tells the scheduler that we live."""
    for namespace in namespaces:
        await asyncio.to_thread(pruning.discard, paths.store_dir(namespace), paths.cache_dir())


def pin(core: int) -> None:
    for thread in os.listdir("/proc/self/task"):  # noqa: PTH208
        os.sched_setaffinity(int(thread), {core})
