"""Cuts a range of traces into shards of about equal time, and keeps the workers busy with them."""

import bisect
import contextlib
import functools
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from typing import Generic, Protocol, Self, TypeVar

from leakline.cluster import Cluster
from leakline.stages.base import Job

__all__ = ["Pace", "Scheduler", "Sizer"]

_SHARD_SECONDS = 2.0
_STARTS = 3
"""A shard lasts at least so many times as long as its programs take to start."""
_MOST_IN_FLIGHT = 256
_BATCHES = 16
_SECONDS_FOR_BATCHES = 20.0
"""A shard's last batch of each group is half empty, so it takes several batches if time allows."""


class _Timed(Protocol):
    @property
    def seconds(self) -> float: ...

    @property
    def size(self) -> int:
        """The bytes of its sums."""


_Summed = TypeVar("_Summed", bound=_Timed)


@dataclass(frozen=True)
class Pace:
    first: int
    """The traces of a shard, until one has been timed."""
    bytes_a_second: int
    """A shard with large sums runs longer, so that moving and merging them stays a small part."""
    bytes_in_flight: int | None = None
    """If set, only two shards start before the size of their sums is known."""
    lanes: int = 1
    """So many traces take no longer than one. A shard is a multiple, unless a cut ends it."""


class Sizer:
    """Learns from finished shards how many traces the next should have."""

    def __init__(self, pace: Pace) -> None:
        self._pace = pace
        self._extremes: list[tuple[int, float]] = []
        """The batches and seconds of the smallest shard and of the largest."""

    def after(self, traces: int, seconds: float, size: int) -> int:
        """``size`` is the bytes of the shard's sums."""
        lanes = self._pace.lanes
        timed = [*self._extremes, (-(-traces // lanes), seconds)]
        self._extremes = [min(timed), max(timed)]
        wanted = max(_SHARD_SECONDS, _STARTS * self._start()) + size / self._pace.bytes_a_second
        rate = traces / max(seconds, 1e-4)
        least = min(_BATCHES * lanes, rate * _SECONDS_FOR_BATCHES) if lanes > 1 else 1
        return int(max(1, least, rate * wanted))

    def _start(self) -> float:
        """The seconds that no smaller shard saves. Unheeded, they lead to single traces."""
        (few, short), (many, long) = self._extremes
        if many < 2 * few:
            return 0.0
        return short - few * max(0.0, long - short) / (many - few)


class Scheduler(Generic[_Summed]):
    """Runs the traces from the least of ``cuts`` on, in shards that cross no cut.

    How traces fall into shards depends on timing. Their sums do not, as they are exact. Shards
    that are still running when the ``with`` block ends are killed.
    """

    def __init__(
        self,
        cluster: Cluster,
        shard: Callable[[range], Job[_Summed]],
        cuts: Iterable[int],
        pace: Pace,
    ) -> None:
        self._stack = contextlib.ExitStack()
        self._cluster = self._stack.enter_context(cluster.scoped())
        self._shard, self._cuts, self._pace = shard, sorted(cuts), pace
        self._in_flight: dict[Future[_Summed], range] = {}
        self._next, self._size, self._sizer = self._cuts[0], pace.first, Sizer(pace)
        self._room = 2 if pace.bytes_in_flight else _MOST_IN_FLIGHT

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def take(self, horizon: int, *, in_order: bool = False) -> tuple[range, _Summed]:
        """The next shard to finish, or else the earliest. None starts at ``horizon`` or later."""
        self._fill(horizon)
        if in_order:
            future = next(iter(self._in_flight))
        else:
            done = wait(self._in_flight, return_when=FIRST_COMPLETED).done
            future = next(future for future in self._in_flight if future in done)
        traces, summed = self._in_flight.pop(future), future.result()
        self._size = self._sizer.after(len(traces), summed.seconds, summed.size)
        if self._pace.bytes_in_flight:
            self._room = max(1, self._pace.bytes_in_flight // max(summed.size, 1))
        return traces, summed

    def _fill(self, horizon: int) -> None:
        workers = min(self._cluster.worker_count() or 1, _MOST_IN_FLIGHT, self._room)
        while self._next < horizon and len(self._in_flight) < workers:
            # Shards shrink towards the end, so that the workers finish together.
            share = max(self._size // 8, -(-(horizon - self._next) // workers), 1)
            cut = self._cuts[bisect.bisect_right(self._cuts, self._next)]
            size = -(-min(self._size, share) // self._pace.lanes) * self._pace.lanes
            traces = range(self._next, min(self._next + size, cut))
            task = functools.partial(self._cluster.run, self._shard(traces))
            self._in_flight[self._cluster.scope.submit(task)], self._next = traces, traces.stop
