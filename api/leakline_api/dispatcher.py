"""The thread that takes runs from the queue and writes back how they are going."""

import contextlib
import logging
import secrets
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import Connection, select
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from leakline import Cluster, paths, stores
from leakline.progress import Line
from leakline.result import Result
from leakline_api import admission, gates, queue
from leakline_api.execution import Execution
from leakline_api.settings import Settings
from leakline_api.store import logs
from leakline_api.store.database import Database, is_outage

__all__ = ["Dispatcher"]

_log = logging.getLogger(__name__)

_TICK_SECONDS = 0.5
_STALLED_SECONDS = 60


@dataclass
class _Held:
    execution: Execution
    place: admission.Place
    logged: int | None = None
    """The number of the run's last line in the database, at the last look."""


class Dispatcher:
    """Keeps several runs going on one cluster, so a short run need not wait for a long one.

    An outcome is held until it has been stored, and so survives a restart of the database.
    """

    def __init__(self, database: Database, cluster: Cluster, settings: Settings) -> None:
        self._database = database
        self._cluster = cluster
        self._settings = settings
        self._held: list[_Held] = []
        self._served: dict[int, float] = {}
        self._holder = secrets.randbits(62) + 1
        self._lifeline: Connection | None = None
        """Has the lock by which other services know that this one lives."""
        self._connected_at = self._ticked_at = time.monotonic()
        self._stopping = threading.Event()
        self.workers = 0
        """How many were connected a moment ago."""
        self._last_round: float | None = None

    @property
    def alive(self) -> bool:
        """For /healthz: false once the loop has died, hung or kept failing for a minute."""
        return self._last_round is None or time.monotonic() - self._last_round < _STALLED_SECONDS

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """When the block ends, the runs in progress go back to the queue."""
        stores.sweep(paths.cache_dir())
        self.workers = self._cluster.worker_count()
        self._last_round = time.monotonic()
        thread = threading.Thread(target=self._loop, name="dispatcher", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._stopping.set()
            thread.join()
            for held in self._held:
                held.execution.cancel.set()
            # Without a database, the next service finds that their holder is dead.
            with contextlib.suppress(SQLAlchemyError), self._database.begin() as session:
                queue.release_strays(session, self._holder, ())
            self._cut_lifeline()

    def _loop(self) -> None:
        while not self._stopping.wait(_TICK_SECONDS):
            try:
                self._tick()
                self._last_round = time.monotonic()
            except Exception as error:
                if is_outage(error):
                    _log.warning("the database is out of reach: %s", getattr(error, "orig", error))
                    self._connected_at = time.monotonic() + 1
                else:
                    _log.exception("the queue could not be served")
                self._stopping.wait(1)

    def _tick(self) -> None:
        self.workers = self._cluster.worker_count()
        self._age_runs()
        self._show_life()
        for held in list(self._held):
            if self._report(held):
                self._held.remove(held)
        gates.settle(self._database)
        if self._recover():
            while self.workers and self._start_next():
                pass

    def _age_runs(self) -> None:
        before, self._ticked_at = self._ticked_at, time.monotonic()
        for held in self._held:
            held.place.seconds += self._ticked_at - before if self.workers else 0
            held.place.seconds_left = held.execution.forecast.seconds_left()

    def _show_life(self) -> None:
        try:
            if self._lifeline is None:
                self._lifeline = self._database.kw["bind"].connect()
                queue.live(self._lifeline, self._holder)
                self._connected_at = time.monotonic()
            self._lifeline.execute(select(1))
            self._lifeline.commit()
        except SQLAlchemyError:
            self._cut_lifeline()
            raise

    def _cut_lifeline(self) -> None:
        if (lifeline := self._lifeline) is not None:
            self._lifeline = None
            lifeline.invalidate()  # Back in the pool it would keep the lock.
            lifeline.close()

    def _recover(self) -> bool:
        """Queue again the runs that nobody evaluates. False while it is too early to tell."""
        with self._database.begin() as session:
            known = [held.execution.claim.run_id for held in self._held]
            queue.release_strays(session, self._holder, known)
            # After an outage, the other services need a moment to show that they live.
            if time.monotonic() - self._connected_at < queue.SILENCE.total_seconds():
                return not queue.has_orphans(session)
            queue.reclaim(session, self._holder)
        return True

    def _start_next(self) -> bool:
        places, runs = [held.place for held in self._held], self._settings.concurrent_runs
        with self._database.begin() as session:
            choice = admission.choose(queue.waiting(session), places, runs, self._served)
            if not choice or not (claim := queue.take(session, choice.run.run_id, self._holder)):
                return False
            displaced = [held for held in self._held if held.place is choice.displaces]
            for held in displaced:
                held.execution.journal.log(Line("", "", "queued again, to make way for another"))
                self._store_progress(session, held)
                queue.release(session, held.execution.claim, displaced=True)
        for held in displaced:
            _log.info("run %d made way for run %d", held.execution.claim.run_id, claim.run_id)
            held.execution.cancel.set()
            self._held.remove(held)
        _log.info("run %d started, attempt %d", claim.run_id, claim.attempt)
        execution = Execution(claim, self._database, self._cluster, self._settings)
        execution.start()
        self._held.append(_Held(execution, admission.Place(choice.run)))
        self._served[choice.run.project_id] = time.monotonic()
        return True

    def _report(self, held: _Held) -> bool:
        """Store the progress and any outcome. True once nothing more is to come."""
        outcome, claim = held.execution.outcome, held.execution.claim
        if outcome is None and held.place.seconds > (limit := self._settings.run_seconds):
            outcome = f"The run passed the service's time limit of {limit:,} s (--run-timeout)."
        try:
            with self._database.begin() as session:
                ours = self._store_progress(session, held)
                if isinstance(outcome, Result):
                    queue.finish(session, claim, outcome)
                elif outcome is not None and queue.fail(session, claim, outcome):
                    _log.info("run %d ended: error", claim.run_id)
        except Exception as error:
            if is_outage(error):
                raise
            _log.exception("run %d could not be stored", claim.run_id)
            with self._database.begin() as session:
                queue.fail(session, claim, "The run could not be stored. See the service's log.")
            ours = False
        # If it is not ours, it was cancelled or has passed to another holder.
        if ended := outcome is not None or not ours:
            held.execution.cancel.set()
        return ended

    def _store_progress(self, session: Session, held: _Held) -> bool:
        claim, journal = held.execution.claim, held.execution.journal
        if not queue.renew(session, claim, journal.progress()):
            return False
        # Only the database knows what it has: a commit may succeed and go unacknowledged.
        last = logs.length(session, claim.run_id)
        journal.stored(0 if held.logged is None else max(0, last - held.logged))
        held.logged = last
        logs.append(session, claim.run_id, journal.unstored())
        return True
