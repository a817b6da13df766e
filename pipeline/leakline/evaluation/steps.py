"""Runs stages for one variant, and tells the listener."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

from leakline.cluster import Cluster
from leakline.errors import LeaklineError
from leakline.manifest import Variant
from leakline.progress import Event, Listener
from leakline.stages.base import Stage
from leakline.tools import toolchain

__all__ = ["Step", "Steps", "side_by_side"]

_T = TypeVar("_T")

_MOST_THREADS = 64


def side_by_side(tasks: Sequence[Callable[[], _T]]) -> list[_T]:
    """Every task's result, or the error of the first that failed."""
    pool = ThreadPoolExecutor(_MOST_THREADS)
    try:
        futures: list[Future[_T]] = [pool.submit(task) for task in tasks]
        return [future.result() for future in futures]
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C must not wait for a compiler.


@dataclass
class Step:
    """One line of the progress display."""

    steps: "Steps"
    name: str
    worked: bool = field(default=False, init=False)

    def progress(self, done: int = 0, total: int = 0) -> None:
        self.worked = True
        self.steps.listener(Event(self.steps.variant.name, self.name, "running", done, total))

    def run(self, stage: Stage[_T]) -> _T:
        def started() -> None:
            if self.steps.cluster.is_local:  # Here the user sees why the first run takes longer.
                toolchain.ensure(*stage.tools, listener=self.steps.listener)
            if not self.worked:
                self.progress()

        return self.steps.cluster.run(stage, started)

    def run_all(self, stages: Sequence[Stage[_T]]) -> list[_T]:
        return side_by_side([functools.partial(self.run, stage) for stage in stages])


@dataclass(frozen=True)
class Steps:
    variant: Variant
    cluster: Cluster
    listener: Listener

    @contextlib.contextmanager
    def step(self, name: str) -> Iterator[Step]:
        step = Step(self, name)
        try:
            yield step
        except LeaklineError as error:
            message = str(self.variant.locate(error))
            self.listener(Event(self.variant.name, name, "failed", message=message))
            raise
        self.listener(Event(self.variant.name, name, "done" if step.worked else "cached"))

    def run(self, name: str, stage: Stage[_T]) -> _T:
        with self.step(name) as step:
            return step.run(stage)
