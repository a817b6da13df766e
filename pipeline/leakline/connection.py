"""The link to Dask's scheduler, and which of its workers may be used."""

import contextlib
import logging
import threading
import time
import uuid
from collections.abc import Callable
from concurrent import futures
from typing import TYPE_CHECKING, TypeVar

from leakline import disks, worker
from leakline.errors import ToolError
from leakline.slots import Slots

if TYPE_CHECKING:
    from distributed import Client

__all__ = ["Connection", "Opener", "in_background"]

_log = logging.getLogger(__name__)

_T = TypeVar("_T")

Opener = Callable[[contextlib.ExitStack], "Client"]

_LOOK_SECONDS = 0.5
_ANSWER_SECONDS = 10
_RESTART_SECONDS = 60
"""How long a dead local worker has to come back, before all are started anew."""


def in_background(call: Callable[[], _T]) -> futures.Future[_T]:
    """For Dask's blocking calls, which may never return once a worker is gone."""
    future = futures.Future[_T]()

    def run() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="dask-call", daemon=True).start()
    return future


class Connection:
    """What all views of a cluster share. A thread follows the workers, and reconnects."""

    def __init__(self, open_client: Opener, local_workers: int | None) -> None:
        self.local_workers = local_workers
        self.slots = Slots()
        self.threads: dict[str, int] = {}
        """Of each worker that may be used."""
        self.refusal = ""
        """Why none may, if some are connected."""
        self.lost_at: float | None = None
        """Since when the scheduler has been out of reach."""
        self._name = uuid.uuid4().hex
        self._open_client = open_client
        self._client: Client | None = None
        self._versions: dict[str, futures.Future[str]] = {}
        self._refused: set[str] = set()
        self._complete_at = time.monotonic()
        self._closed = threading.Event()
        self._stack = contextlib.ExitStack()
        self._opening = threading.Lock()

    def client(self) -> "Client":
        """Opened by the first call. Later ones do not wait, so it may be a broken one."""
        if self._client is None:
            with self._opening:
                if self._client is None and not self._closed.is_set():
                    self._open()
                    self._look(wait=_ANSWER_SECONDS)
                    threading.Thread(target=self._follow, name="dask-link", daemon=True).start()
        if self._client is None or self._closed.is_set():
            raise ToolError("the cluster was closed")
        return self._client

    def close(self) -> None:
        self._closed.set()
        with self._opening:
            self._stack.close()

    def new_key(self) -> str:
        return f"work-{self._name}-{uuid.uuid4().hex}"

    def _open(self) -> None:
        try:
            self._client = self._open_client(self._stack)
        except (OSError, RuntimeError) as error:
            failure = ToolError(f"Dask's workers did not start: {error}")
            raise disks.explain(error) or failure from None
        self._complete_at = time.monotonic()

    def _follow(self) -> None:
        while not self._closed.wait(_LOOK_SECONDS):
            short = time.monotonic() - self._complete_at > _RESTART_SECONDS
            if self._client and (self._client.status == "closed" or (self.local_workers and short)):
                self._reopen()
            self._look()

    def _reopen(self) -> None:
        with self._opening:
            with contextlib.suppress(Exception):
                self._stack.close()
            if not self._closed.is_set():
                with contextlib.suppress(Exception):  # The next look tries again.
                    self._open()

    def _look(self, wait: float = 0) -> None:
        try:
            threads, others = in_background(self._survey).result(_ANSWER_SECONDS)
        except Exception:  # Dask has no one error for a lost scheduler.
            self.lost_at = self.lost_at or time.monotonic()
            self.threads, others = {}, {}
        else:
            self.threads = threads if self.local_workers else self._of_our_version(threads, wait)
            self.lost_at = None
        if len(self.threads) >= (self.local_workers or 0):
            self._complete_at = time.monotonic()
        self.slots.offer(self.threads, others)

    def _survey(self) -> tuple[dict[str, int], dict[str, int]]:
        if (client := self._client) is None or client.status != "running":
            raise ConnectionError
        jobs = {} if self.local_workers else client.processing()  # type: ignore[no-untyped-call]
        others = {at: sum(self._name not in str(key) for key in keys) for at, keys in jobs.items()}
        return client.nthreads(), others  # type: ignore[no-untyped-call]

    def _of_our_version(self, threads: dict[str, int], wait: float) -> dict[str, int]:
        """Another version's results would be cached as ours."""
        self._versions = {at: self._versions.get(at) or self._ask_version(at) for at in threads}
        futures.wait(self._versions.values(), wait)
        versions = {}
        for at, asked in list(self._versions.items()):
            if asked.done() and isinstance(asked.exception(), OSError | KeyError):
                del self._versions[at]  # It was out of reach, and is asked again.
            elif asked.done():
                versions[at] = "another version or none" if asked.exception() else asked.result()
        ours = worker.version()
        refusals = {
            at: f"the worker at {at} is refused: it needs leakline {ours}, and has {theirs}"
            for at, theirs in versions.items()
            if theirs != ours
        }
        for at in refusals.keys() - self._refused:
            _log.warning("%s", refusals[at])
        self._refused = set(refusals)
        self.refusal = min(refusals.values(), default="") if len(refusals) == len(threads) else ""
        return {at: threads[at] for at in versions.keys() - refusals}

    def _ask_version(self, address: str) -> futures.Future[str]:
        client = self._client
        assert client is not None
        return in_background(lambda: client.run(worker.version, workers=[address])[address])
