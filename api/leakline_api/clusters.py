"""The Dask cluster that the service evaluates on."""

import contextlib
from collections.abc import Iterator

from distributed import LocalCluster

from leakline import Cluster
from leakline.errors import ToolError
from leakline_api.settings import Settings

__all__ = ["start"]


@contextlib.contextmanager
def start(settings: Settings) -> Iterator[Cluster]:
    """Local workers, or else a scheduler alone that workers elsewhere connect to."""
    if settings.scheduler_listen is None:
        with Cluster.local(settings.workers) as cluster:
            cluster.start()  # So that /healthz counts workers that exist.
            yield cluster
        return
    host, port = settings.scheduler_listen
    try:
        scheduler = LocalCluster(  # type: ignore[no-untyped-call]
            n_workers=0, host=host, scheduler_port=port, dashboard_address=None
        )
    except (OSError, RuntimeError) as error:
        raise ToolError(f"the scheduler cannot listen on {host}:{port}: {error}") from None
    with scheduler, Cluster.connect(scheduler.scheduler_address) as cluster:
        yield cluster
