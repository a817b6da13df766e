"""Runs jobs on Dask, and remembers what stages returned.

Workers need share no disk with the caller. One that lacks a tree says so and is sent it, and the
trees that it makes are fetched, all by hash and over Dask's own connections.
"""

import collections
import contextlib
import logging
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from pydantic import TypeAdapter, ValidationError

from leakline import paths
from leakline.errors import InputError, LeaklineError, ToolError
from leakline.stages.base import Job, Stage, Workspace, trees_in
from leakline.store import Store, Tree

if TYPE_CHECKING:
    from distributed import Client

__all__ = ["Cluster"]

_T = TypeVar("_T")

_ATTEMPTS = 8
_CONNECT_SECONDS = 10
_QUIET = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.scheduler.work-stealing-interval": "2s",
}
"""Dask's watching of itself feeds a dashboard that is off, and takes time from the simulators."""
# Ctrl-C reaches the workers too, and each would print a traceback. Closing the cluster ends them.
_IGNORE_CTRL_C = "import signal; signal.signal(signal.SIGINT, lambda number, frame: None)"


class Cluster:
    """For use in a ``with`` block, from any number of threads."""

    def __init__(
        self, open_client: Callable[[contextlib.ExitStack], "Client"], workers: int | None
    ) -> None:
        self.store = Store(paths.cache_dir())
        self._open_client, self._workers = open_client, workers
        self._client: Client | None = None
        self._closed = False
        self._stack = contextlib.ExitStack()
        self._opening = threading.Lock()
        self._changed = threading.Condition()
        self._waiting: collections.deque[object] = collections.deque()
        self._running = 0
        self._computing: dict[str, Future[Any]] = {}

    @classmethod
    def local(cls, workers: int | None = None, *, pin: bool = False) -> Self:
        """Worker processes on this machine, by default one a core. ``pin`` ties each to its own.

        They start with the first job that the cache cannot answer. Each imports the main module,
        so a script needs ``if __name__ == "__main__":``.
        """
        cores = sorted(os.sched_getaffinity(0))
        count = workers or len(cores)

        def start(stack: contextlib.ExitStack) -> "Client":
            import dask.config
            from distributed import Client, LocalCluster

            stack.enter_context(dask.config.set(_QUIET))
            cluster = LocalCluster(  # type: ignore[no-untyped-call]
                n_workers=count,
                threads_per_worker=1,
                memory_limit=0,  # Dask does not see the simulators. The runner limits them.
                host="127.0.0.1",
                security=True,  # A scheduler runs whatever it is sent, by any user of the machine.
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
                silence_logs=logging.CRITICAL,
                preload=[_IGNORE_CTRL_C],
            )
            stack.enter_context(cluster)
            client: Client = stack.enter_context(Client(cluster, set_as_default=False))  # type: ignore[no-untyped-call]
            for index, address in enumerate(client.nthreads() if pin else ()):  # type: ignore[no-untyped-call]
                client.run(_pin, cores[index % len(cores)], workers=[address])
            return client

        return cls(start, count)

    @classmethod
    def connect(cls, address: str) -> Self:
        """A scheduler whose workers have this version of leakline."""

        def connect(stack: contextlib.ExitStack) -> "Client":
            from distributed import Client
            from distributed.comm.addressing import get_address_host

            try:
                get_address_host(address)
            except ValueError as error:
                raise InputError(f'"{address}" is not a scheduler\'s address: {error}') from None
            try:
                client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
            except OSError:
                raise ToolError(f"no Dask scheduler answers at {address}") from None
            stack.enter_context(client)
            return client

        cluster = cls(connect, None)
        cluster._connected()
        return cluster

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._opening:
            self._closed = True
            self._stack.close()

    @property
    def is_local(self) -> bool:
        return self._workers is not None

    def start(self) -> None:
        """Start local workers now, and not with the first job."""
        self._connected()

    def worker_count(self) -> int:
        """How many jobs can run at once."""
        if self._workers is not None:
            return self._workers
        return sum(self._connected().nthreads().values())  # type: ignore[no-untyped-call]

    def recall(self, key: str, kind: type[_T]) -> _T | None:
        """What :meth:`remember` was given, unless it or one of its trees is gone."""
        stored = self.store.recall(key)
        try:
            value = None if stored is None else TypeAdapter(kind).validate_json(stored)
        except ValidationError:
            return None
        return value if all(map(self.store.has, trees_in(value))) else None

    def remember(self, key: str, value: object) -> None:
        self.store.remember(key, TypeAdapter(type(value)).dump_json(value))

    def run(self, job: Job[_T], started: Callable[[], None] = lambda: None) -> _T:
        """Wait for the job's result. ``started`` is called unless the cache has it."""
        if not isinstance(job, Stage):
            started()
            return self._run(job)
        key = job.key()
        mine: Future[_T] = Future()
        shared: Future[_T] = self._computing.setdefault(key, mine)
        if shared is not mine:  # Another variant or run is building the same thing.
            if self.recall(key, job.output) is None:
                started()
            return shared.result()
        try:
            output: _T | None = self.recall(key, job.output)
            if output is None:
                started()
                self.remember(key, output := self._run(job))
            mine.set_result(output)
            return output
        except BaseException as error:
            mine.set_exception(error)
            raise
        finally:
            del self._computing[key]

    def _connected(self) -> "Client":
        with self._opening:
            if self._closed:
                raise ToolError("the cluster was closed")
            if self._client is None:
                try:
                    self._client = self._open_client(self._stack)
                except (OSError, RuntimeError) as error:
                    raise ToolError(f"Dask's workers did not start: {error}") from None
            return self._client

    def _run(self, job: Job[_T]) -> _T:
        from distributed import KilledWorker

        name = type(job).__name__
        with self._slot():
            worker: str | None = None
            lost = "no worker kept its files"
            for _ in range(_ATTEMPTS):
                client = self._connected()
                try:
                    preferred = {"workers": [worker], "allow_other_workers": True} if worker else {}
                    answer: _Answer[_T] = client.submit(
                        _work, job, pure=False, **preferred
                    ).result()
                    worker = answer.worker
                    self._exchange(client, answer)
                except KilledWorker:
                    raise ToolError(f"workers keep dying in {name}. Is memory short?") from None
                except (CancelledError, OSError, KeyError) as error:  # A worker or link went away.
                    worker, lost = None, f"{type(error).__name__}: {error}"
                    continue
                if answer.error is not None:
                    raise answer.error
                if answer.output is not None:
                    return answer.output
        raise ToolError(f"Dask could not run {name}: {lost}")

    def _exchange(self, client: "Client", answer: "_Answer[_T]") -> None:
        for tree in answer.missing:
            client.run(_receive, tree, self.store.pack(tree), workers=[answer.worker])
        for tree in trees_in(answer.output):
            if not self.store.has(tree):
                packed = client.run(_send, tree, workers=[answer.worker])[answer.worker]
                self.store.unpack(tree, packed)

    @contextlib.contextmanager
    def _slot(self) -> Iterator[None]:
        """First come, first served. Dask would queue a short job behind a worker's long one."""
        ticket = object()
        with self._changed:
            self._waiting.append(ticket)
            try:
                while self._waiting[0] is not ticket or self._running >= (self.worker_count() or 1):
                    self._changed.wait(1)
                self._running += 1
            finally:
                self._waiting.remove(ticket)
                self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()


@dataclass(frozen=True)
class _Answer(Generic[_T]):
    worker: str
    output: _T | None = None
    error: LeaklineError | None = None
    """Returned, as Dask would log one that was raised."""
    missing: tuple[Tree, ...] = ()


def _work(job: Job[_T]) -> _Answer[_T]:
    from distributed import get_worker

    store, worker = Store(paths.cache_dir()), get_worker().address
    if missing := {tree for tree in trees_in(job) if not store.has(tree)}:
        return _Answer(worker, missing=tuple(missing))
    try:
        with store.scratch() as folder:
            return _Answer(worker, job.run(Workspace(store, folder)))
    except LeaklineError as error:
        return _Answer(worker, error=error)
    except OSError as error:
        return _Answer(worker, error=ToolError(f"a worker failed in {type(job).__name__}: {error}"))


def _receive(tree: Tree, packed: bytes) -> None:
    Store(paths.cache_dir()).unpack(tree, packed)


def _send(tree: Tree) -> bytes:
    return Store(paths.cache_dir()).pack(tree)


def _pin(core: int) -> None:
    for thread in os.listdir("/proc/self/task"):  # noqa: PTH208
        os.sched_setaffinity(int(thread), {core})
