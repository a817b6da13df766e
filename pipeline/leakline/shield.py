"""Keeps the terminal's signals from the processes that a local cluster starts.

Ctrl-C reaches the whole process group, and each would print a traceback. Closing the cluster, or
the caller's death, ends them.
"""

import contextlib
import signal
import sys
from collections.abc import Iterator

__all__ = ["UNSHIELD", "shielded"]

UNSHIELD = """\
import signal
signal.signal(signal.SIGINT, lambda number, frame: None)
signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
"""
"""For a worker to run once it has started, so that its programs inherit no blocked signal."""

_QUIET = "ignore::UserWarning:multiprocessing.resource_tracker"


@contextlib.contextmanager
def shielded() -> Iterator[None]:
    """The threads and processes that the block starts have SIGINT blocked from the outset."""
    from multiprocessing import resource_tracker

    # The tracker removes a killed caller's semaphores. It must outlive a hang-up, and need not
    # report them. Starting it unblocks SIGINT, so it goes first.
    sys.warnoptions.append(_QUIET)
    try:
        with _blocked(signal.SIGHUP):
            resource_tracker.ensure_running()
    finally:
        sys.warnoptions.remove(_QUIET)
    with _blocked(signal.SIGINT):
        yield


@contextlib.contextmanager
def _blocked(number: int) -> Iterator[None]:
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [number])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
