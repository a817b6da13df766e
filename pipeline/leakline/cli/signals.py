"""Ends a command in good order on Ctrl-C, SIGTERM and SIGHUP."""

import contextlib
import os
import signal
import threading
import time
from collections.abc import Iterator
from types import FrameType

__all__ = ["Interrupted", "interruptible", "report"]

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_ECHO_SECONDS = 1
"""make and timeout pass a signal on, so one often arrives twice."""
_SHOW_CURSOR = b"\x1b[?25h"


class Interrupted(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.number = number


def report(interruption: KeyboardInterrupt) -> int:
    """Says what happened, and returns the exit status."""
    number = interruption.number if isinstance(interruption, Interrupted) else signal.SIGINT
    cause = "" if number == signal.SIGINT else f" by {signal.Signals(number).name}"
    with contextlib.suppress(OSError):  # The terminal may be gone.
        cursor = _SHOW_CURSOR if os.isatty(2) else b""
        os.write(2, cursor + f"Interrupted{cause}. Finished steps are cached.\n".encode())
    return 128 + number


@contextlib.contextmanager
def interruptible() -> Iterator[None]:
    """The first signal raises :class:`Interrupted`, and a later one ends the process at once.

    That is as safe as SIGKILL, whereas a second exception could break off the clean-up anywhere.
    """
    first: float | None = None

    def interrupt(number: int, frame: FrameType | None) -> None:
        nonlocal first
        if first is None:
            first = time.monotonic()
            raise Interrupted(number)
        if time.monotonic() - first > _ECHO_SECONDS:
            os._exit(report(Interrupted(number)))

    before = {}
    if threading.current_thread() is threading.main_thread():
        # One that is ignored, as under nohup, stays so.
        usual = (signal.SIG_DFL, signal.default_int_handler)
        before = {n: signal.signal(n, interrupt) for n in _SIGNALS if signal.getsignal(n) in usual}
    try:
        yield
    finally:
        for number, handler in before.items():
            if first is None and signal.getsignal(number) is interrupt:
                signal.signal(number, handler)
