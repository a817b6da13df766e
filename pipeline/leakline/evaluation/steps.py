"""Runs stages for one variant, and tells the listener."""

import contextlib
import contextvars
import functools
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

from leakline.cluster import Cluster
from leakline.errors import LeaklineError
from leakline.manifest import Variant
from leakline.meter import Meter
from leakline.progress import Event, Listener
from leakline.stages.base import Stage
from leakline.tools import toolchain

__all__ = ["Step", "Steps", "side_by_side"]

_T = TypeVar("_T")

_MOST_THREADS = 64


def side_by_side(tasks: Sequence[Callable[[], _T]]) -> list[_T]:
    """Every task's result, or the error of the first that failed, once all have ended."""
    with ThreadPoolExecutor(_MOST_THREADS, "leakline") as pool:
        futures: list[Future[_T]] = [
            pool.submit(contextvars.copy_context().run, task) for task in tasks
        ]
    return [future.result() for future in futures]


@dataclass
class Step:
    """One line of the progress display."""

    steps: "Steps"
    name: str
    worked: bool = field(default=False, init=False)

    def progress(self, done: int = 0, total: int = 0) -> None:
        self.worked = True
        self.steps.listener(Event(self.steps.variant.name, self.name, "running", done, total))

    @property
    def cluster(self) -> Cluster:
        return self.steps.cluster.labelled(self.steps.variant.name, self.name)

    def run(self, stage: Stage[_T]) -> _T:
        return self._run(self.cluster, stage)

    def run_all(self, stages: Sequence[Stage[_T]]) -> list[_T]:
        """Side by side. A failure ends those that are left."""
        with self.cluster.scoped() as cluster:
            tasks = (functools.partial(self._run, cluster, stage) for stage in stages)
            return [cluster.scope.result(future) for future in [*map(cluster.scope.submit, tasks)]]

    def _run(self, cluster: Cluster, stage: Stage[_T]) -> _T:
        def started() -> None:
            if cluster.is_local:  # Here the user sees why the first run takes longer.
                toolchain.ensure(*stage.tools, listener=self.steps.listener)
            if not self.worked:
                self.progress()

        return cluster.run(stage, started)


@dataclass(frozen=True)
class Steps:
    variant: Variant
    cluster: Cluster
    listener: Listener
    meter: Meter | None = None
    """Shared by the variants of one evaluation."""
    turns: threading.Semaphore | None = None
    """Likewise. A test of a large netlist holds one while it runs."""

    @contextlib.contextmanager
    def step(self, name: str) -> Iterator[Step]:
        self.cluster.scope.check()
        step = Step(self, name)
        try:
            yield step
        except LeaklineError as error:
            message = str(self.variant.locate(error))
            self.listener(Event(self.variant.name, name, "failed", message=message))
            raise
        self.listener(Event(self.variant.name, name, "done" if step.worked else "cached"))

    def spend(self, units: int) -> None:
        """Of the evaluation's quota of work, if it has one."""
        if self.meter is not None:
            self.meter.spend(units)

    def run(self, name: str, stage: Stage[_T]) -> _T:
        with self.step(name) as step:
            return step.run(stage)
