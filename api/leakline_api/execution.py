"""Evaluating one claimed run."""

import contextlib
import logging
import os
import threading
from collections.abc import Iterator
from pathlib import Path

from leakline import Cluster, evaluate, libraries
from leakline.errors import InputError, LeaklineError
from leakline.progress import Event
from leakline.result import Result
from leakline_api import queue, uploads
from leakline_api.settings import Settings
from leakline_api.store import blobs
from leakline_api.store.database import Database
from leakline_api.store.models import Run

__all__ = ["Execution"]

_log = logging.getLogger(__name__)


class Execution:
    """An evaluation in its own thread. The dispatcher collects its progress and outcome."""

    def __init__(
        self, claim: queue.Claim, database: Database, cluster: Cluster, settings: Settings
    ) -> None:
        self.claim = claim
        self.outcome: Result | str | None = None
        """The result or why there is none, once the evaluation has ended."""
        self._database = database
        self._cluster = cluster
        self._settings = settings
        self._steps: dict[tuple[str, str], Event] = {}
        self._lock = threading.Lock()

    def start(self) -> None:
        threading.Thread(target=self._work, name=f"run-{self.claim.run_id}", daemon=True).start()

    def progress(self) -> list[Event]:
        """The latest event of each step, in the order in which the steps began."""
        with self._lock:
            return list(self._steps.values())

    def _listen(self, event: Event) -> None:
        with self._lock:
            self._steps[event.variant, event.step] = event

    def _work(self) -> None:
        try:
            self.outcome = self._evaluate()
        except LeaklineError as error:
            self.outcome = str(error)
        except BaseException as error:  # A cancelled Dask future raises no Exception.
            _log.exception("run %d met an unexpected error", self.claim.run_id)
            self.outcome = f"leakline failed with {type(error).__name__}. See the service's log."

    def _evaluate(self) -> Result:
        with self._database() as session:
            run = session.get_one(Run, self.claim.run_id)
        with self._checkout(run) as root:
            manifest = root / run.manifest
            if not os.path.isfile(manifest):  # noqa: PTH113 (Path raises on a name too long)
                raise InputError(_no_manifest(run, root))
            try:
                return evaluate(
                    manifest, self._cluster, variants=run.variants, root=root, listener=self._listen
                )
            except LeaklineError as error:
                raise type(error)(str(error).replace(f"{root}/", "")) from None

    @contextlib.contextmanager
    def _checkout(self, run: Run) -> Iterator[Path]:
        if run.repository and run.commit:
            with self._step("fetch"):
                root = libraries.fetch(libraries.Git(run.repository, run.commit))
            yield root
            return
        assert run.archive is not None
        with uploads.workspace(self._settings.scratch) as workspace:
            with self._step("unpack"), self._database() as session:
                blobs.load(session, run.archive, workspace.file)
                root = workspace.unpack(run.manifest, self._settings.limits).root
            yield root

    @contextlib.contextmanager
    def _step(self, name: str) -> Iterator[None]:
        self._listen(Event("", name, "running"))
        try:
            yield
        except Exception:
            self._listen(Event("", name, "failed"))
            raise
        self._listen(Event("", name, "done"))


def _no_manifest(run: Run, root: Path) -> str:
    source = "commit" if run.archive is None else "archive"
    found = sorted(str(path.relative_to(root)) for path in root.rglob("leakline.y*ml"))
    hint = f'\nSet "manifest" to one of: {", ".join(found[:10])}.' if found else ""
    return f'The {source} has no manifest at "{run.manifest}".{hint}'
