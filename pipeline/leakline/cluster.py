"""Runs jobs on Dask, and remembers what stages returned.

Workers need share no disk with the caller. One that lacks a tree says so and is sent it, and the
trees that it makes are fetched, all by hash and over Dask's own connections.
"""

import contextlib
import copy
import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent import futures
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from pydantic import TypeAdapter, ValidationError

from leakline import disks, paths, worker
from leakline.connection import Connection, Opener, in_background
from leakline.errors import CancelledError, InputError, ToolError
from leakline.logs import Log
from leakline.progress import Line
from leakline.scope import POLL_SECONDS, Scope
from leakline.shield import UNSHIELD, shielded
from leakline.slots import Slot, Slots
from leakline.stages.base import Job, Stage, trees_in
from leakline.store import Store
from leakline.stores import LockingStore, WatchedStore
from leakline.tools.sandbox import Policy
from leakline.worker import Answer

if TYPE_CHECKING:
    from distributed import Client, Future, Security

__all__ = ["DASK_SETTINGS", "Cluster"]

_T = TypeVar("_T")

MOST_DEATHS = 5
"""A job that so many workers died under is given up."""

_MOST_SETBACKS = 4
_SETTLE_SECONDS = 1
"""By then it is known whether the worker or the scheduler went."""
_DISCARD_SECONDS = 60
_CANCEL_SECONDS = 2
_RECONNECT_SECONDS = 60
_CONNECT_SECONDS = 10
DASK_SETTINGS = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.scheduler.work-stealing-interval": "2s",
}
"""Dask's watching of itself feeds a dashboard that is off, and takes time from the simulators."""


@dataclass
class _Flight(Generic[_T]):
    """A job on its way, for one caller or several.

    Whoever holds ``turn`` sees it through, or if cancelled leaves it running for the next. The last
    to leave ends it.
    """

    job: Job[_T]
    callers: int = 0
    turn: threading.Lock = field(default_factory=threading.Lock)
    slot: Slot | None = None
    future: "Future[Answer[_T]] | None" = None
    awaited: futures.Future[Answer[_T]] | None = None
    answer: Answer[_T] | None = None

    def end(self, slots: Slots) -> None:
        if self.future is not None:
            futures.wait([in_background(self.future.cancel)], _CANCEL_SECONDS)
        if self.slot is not None:
            slots.give_back(self.slot)
        self.future = self.awaited = self.slot = None


class _LostError(Exception):
    """A worker or a link went, so the job has no answer."""


class Cluster:
    """For use in a ``with`` block, from any number of threads."""

    def __init__(self, open_client: Opener, workers: int | None) -> None:
        self._connection = Connection(open_client, workers)
        self._computing: dict[tuple[str | None, str], _Flight[Any]] = {}
        self._joining = threading.Lock()
        # A view may have its own of these.
        self.store: Store = LockingStore(paths.cache_dir())
        self.scope = Scope()
        self._namespace: str | None = None
        self._project: str | None = None
        self._run_name: object | None = None
        self._last_worker = [""]
        """Where the run's trees are likeliest to be. Its views share the list."""
        self._on_fault: Callable[[str], None] | None = None
        self._log: Log | None = None
        self._label = ("", "")

    @classmethod
    def local(cls, workers: int | None = None, *, pin: bool = False) -> Self:
        """Worker processes on this machine, by default one a core. ``pin`` ties each to its own.

        They start with the first job that the cache cannot answer.
        """
        cores = sorted(os.sched_getaffinity(0))
        count = workers or len(cores)

        def start(stack: contextlib.ExitStack) -> "Client":
            import dask.config
            from distributed import Client, LocalCluster

            from leakline.nanny import LocalNanny

            if disks.is_full(temporary := disks.temporary_dir()):  # Dask keeps its keys there.
                raise disks.full(temporary)
            stack.enter_context(dask.config.set(DASK_SETTINGS))
            with shielded():
                cluster = LocalCluster(  # type: ignore[no-untyped-call]
                    n_workers=count,
                    worker_class=LocalNanny,
                    threads_per_worker=1,
                    memory_limit=0,  # Dask does not see the simulators. The runner limits them.
                    host="127.0.0.1",
                    security=True,  # A scheduler runs whatever any user of the machine sends it.
                    dashboard_address=None,
                    scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
                    silence_logs=logging.CRITICAL,
                    preload=[UNSHIELD],
                )
                stack.enter_context(cluster)
            client: Client = stack.enter_context(Client(cluster, set_as_default=False))  # type: ignore[no-untyped-call]
            for index, address in enumerate(client.nthreads() if pin else ()):  # type: ignore[no-untyped-call]
                client.run(worker.pin, cores[index % len(cores)], workers=[address])
            return client

        return cls(start, count)

    @classmethod
    def connect(cls, address: str, *, security: "Security | None" = None) -> Self:
        """A scheduler whose workers have this version of leakline."""

        def connect(stack: contextlib.ExitStack) -> "Client":
            from distributed import Client
            from distributed.comm.addressing import get_address_host

            try:
                get_address_host(address)
            except ValueError as error:
                raise InputError(f'"{address}" is not a scheduler\'s address: {error}') from None
            try:
                client = Client(
                    address, timeout=_CONNECT_SECONDS, security=security, set_as_default=False
                )  # type: ignore[no-untyped-call]
            except OSError:
                raise ToolError(f"no Dask scheduler answers at {address}") from None
            stack.enter_context(client)
            return client

        cluster = cls(connect, None)
        cluster.start()
        return cluster

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._connection.close()

    @contextlib.contextmanager
    def scoped(
        self,
        *,
        cancel: threading.Event | None = None,
        log: Callable[[Line], None] | None = None,
        namespace: str | None = None,
        policy: Policy | None = None,
        on_fault: Callable[[str], None] | None = None,
    ) -> Iterator[Self]:
        """A view on the same workers, whose jobs end when ``cancel`` is set or the block ends.

        With a ``namespace`` it has a cache of its own, here and on every worker. Its programs run
        under ``policy``. ``on_fault`` is told of a job that the machines failed again and again.
        With it, jobs wait for a scheduler and for workers however long that takes. A view
        inside this one inherits all three, and has the same share of the workers.
        """
        view = copy.copy(self) if namespace is None else self._within(namespace)
        view._on_fault = on_fault or self._on_fault
        if self._run_name is None or namespace is not None:
            view._project = view._namespace
            view._run_name, view._last_worker = object(), [""]
        view._log = self._log if log is None else Log(log)
        with Scope(self.scope, cancel, policy) as view.scope:
            yield view

    def _within(self, namespace: str | None) -> Self:
        view = copy.copy(self)
        view._namespace, view.store = namespace, WatchedStore(paths.store_dir(namespace))
        return view

    def labelled(self, variant: str, step: str) -> Self:
        """A view whose jobs are logged under these names."""
        view = copy.copy(self)
        view._label = (variant, step)
        return view

    @property
    def is_local(self) -> bool:
        return self._connection.local_workers is not None

    def intact(self) -> bool:
        """Whether every tree that a view with a namespace has used is still in its cache."""
        return not isinstance(self.store, WatchedStore) or self.store.intact()

    def start(self) -> None:
        """Start local workers now, and not with the first job."""
        self._connection.client()

    def worker_count(self) -> int:
        """How many jobs can run at once."""
        return self._connection.local_workers or sum(self._connection.threads.values())

    def discard(self, namespaces: list[str]) -> None:
        """Have every connected worker delete these stores."""
        client = self._connection.client()
        in_background(lambda: client.run(worker.discard, namespaces)).result(_DISCARD_SECONDS)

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
        self.scope.check()
        key = job.key() if isinstance(job, Stage) else None
        if (output := self._cached(job, key)) is not None:
            return output
        if key and self._namespace is not None and isinstance(job, Stage) and job.common:
            borrowed: _T = self._borrow(job, key, started)
            return borrowed
        started()
        with self._joined(job, key) as flight:
            answer = flight.answer = flight.answer or self._answer(flight, key)
        if self._log is not None and key is not None:
            self._log.stage(*self._label, key, answer.entries)
        elif self._log is not None:
            self._log.shard(*self._label, answer.entries)
        if answer.disturbed and self._on_fault is not None:
            self._on_fault(str(answer.error))
        if answer.output is None:
            raise answer.error or ToolError(f"{type(job).__name__} gave no result")
        return answer.output

    def _borrow(self, job: Job[_T], key: str, started: Callable[[], None]) -> _T:
        common = self._within(None)
        for _ in range(_MOST_SETBACKS):
            output = common.run(job, started)
            with contextlib.suppress(FileNotFoundError):
                trees = trees_in(output)
                if all(self.store.add_folder(common.store.path(tree)) == tree for tree in trees):
                    self.remember(key, output)
                    return output
        raise ToolError(f"the files of {type(job).__name__} are damaged in {common.store.root}")

    def _cached(self, job: Job[_T], key: str | None) -> _T | None:
        return self.recall(key, job.output) if key and isinstance(job, Stage) else None

    @contextlib.contextmanager
    def _joined(self, job: Job[_T], key: str | None) -> Iterator[_Flight[_T]]:
        """Waits for its turn, if another variant or evaluation is building the same thing."""
        with self._joining:
            flight = (
                self._computing.setdefault((self._namespace, key), _Flight(job))
                if key
                else _Flight(job)
            )
            flight.callers += 1
        try:
            while not flight.turn.acquire(timeout=POLL_SECONDS):
                self.scope.check()
            try:
                yield flight
            finally:
                flight.turn.release()
        finally:
            with self._joining:
                flight.callers -= 1
                if (last := not flight.callers) and key:
                    del self._computing[self._namespace, key]
            if last:
                flight.end(self._connection.slots)

    def _answer(self, flight: _Flight[_T], key: str | None) -> Answer[_T]:
        if flight.slot is None and (output := self._cached(flight.job, key)) is not None:
            return Answer(output=output)  # It landed just now.
        answer = self._run(flight)
        flight.end(self._connection.slots)
        if key and answer.output is not None:
            self.remember(key, answer.output)
        return answer

    def _run(self, flight: _Flight[_T]) -> Answer[_T]:
        """Tries again after whatever is not the job's doing."""
        name, link = type(flight.job).__name__, self._connection
        deaths = setbacks = 0
        while True:
            # After a death it has a worker to itself, so that a killer takes no other job with it.
            slot = flight.slot = flight.slot or self._slot(alone=deaths > 0)
            try:
                answer = self._attempt(flight, slot.worker)
                if not answer.disturbed:
                    self._last_worker[0] = slot.worker
                    return answer
            except _LostError as error:
                answer = _fault(f"Dask could not run {name}: {error}")
            flight.end(link.slots)
            self._pause(_SETTLE_SECONDS)
            if link.lost_at is not None:
                continue
            if slot.worker in link.threads:
                setbacks += 1
            elif (deaths := deaths + 1) == MOST_DEATHS:
                return _fault(f"workers keep dying in {name}. Is memory short?")
            if setbacks == _MOST_SETBACKS:
                return answer

    def _slot(self, *, alone: bool) -> Slot:
        link = self._connection
        link.client()
        slot = link.slots.ask(Slot((self._project, self._run_name), self._last_worker[0], alone))
        try:
            while not slot.granted.wait(POLL_SECONDS):
                self._check()
                if self._on_fault is None and link.refusal:
                    raise ToolError(link.refusal)
                lost_for = time.monotonic() - (link.lost_at or time.monotonic())
                if self._on_fault is None and lost_for > _RECONNECT_SECONDS:
                    raise ToolError("the Dask scheduler no longer answers")
        except BaseException:
            link.slots.give_back(slot)
            raise
        return slot

    def _attempt(self, flight: _Flight[_T], address: str) -> Answer[_T]:
        """Runs the job on this worker, and moves its trees there and back."""
        answer = self._submit(flight, address)
        if answer.missing:
            try:
                for tree in answer.missing:
                    self._call(address, worker.receive, tree, self.store.pack(tree))
            except FileNotFoundError:
                return _fault("files vanished from the cache")
            if (answer := self._submit(flight, address)).missing:
                raise _LostError("no worker kept its files")
        for tree in trees_in(answer.output):
            if not self.store.has(tree):
                self.store.unpack(tree, self._call(address, worker.send, tree))
        return answer

    def _submit(self, flight: _Flight[_T], address: str) -> Answer[_T]:
        from distributed import KilledWorker
        from distributed.client import ClosedClientError

        self.scope.check()
        try:
            if flight.awaited is None:
                arguments = (flight.job, self._namespace, self.scope.policy)
                flight.future = future = self._connection.client().submit(
                    worker.work, *arguments, key=self._connection.new_key(), workers=[address]
                )
                flight.awaited = in_background(future.result)
            answer = self._wait(flight.awaited, address)
        except (KilledWorker, ClosedClientError, futures.CancelledError, OSError) as error:
            raise _LostError(f"{type(error).__name__}: {error}") from None
        except RuntimeError as error:
            if self._connection.client().status == "running":
                raise
            raise _LostError(error) from None
        flight.future = flight.awaited = None
        return answer

    def _call(self, address: str, function: Callable[..., _T], *arguments: object) -> _T:
        client, given = self._connection.client(), (*arguments, self._namespace)
        call = in_background(lambda: client.run(function, *given, workers=[address])[address])
        try:
            result: _T = self._wait(call, address)
        except (CancelledError, _LostError):
            raise
        except Exception as error:
            raise _LostError(f"{type(error).__name__}: {error}") from None
        return result

    def _wait(self, call: futures.Future[_T], address: str) -> _T:
        link = self._connection
        while not futures.wait([call], POLL_SECONDS).done:
            self._check()
            if link.lost_at is None and address not in link.threads:
                raise _LostError(f"the worker at {address} is gone")
        return call.result()

    def _pause(self, seconds: float) -> None:
        for _ in range(round(seconds / POLL_SECONDS)):
            self._check()
            time.sleep(POLL_SECONDS)

    def _check(self) -> None:
        self.scope.check()
        self._connection.client()  # Says so, if the cluster was closed under the job.


def _fault(message: str) -> Answer[Any]:
    return Answer(error=ToolError(message), disturbed=True)
