"""FST files as VCD text.

The library that decodes them trusts the sizes in a file, and a damaged one can abort it. So it runs
in a child process, under limits of time and memory.
"""

import contextlib
import json
import multiprocessing
import sys
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path

from leakline.tools import runner

__all__ = ["FstDecoder"]

_PATIENCE_SECONDS = 300
_LIMITS = runner.Limits(memory_bytes=8 << 30)


class FstDecoder(contextlib.ExitStack):
    """One child serves file after file, and starts with the first."""

    def __init__(self) -> None:
        super().__init__()
        self._idle: Connection | None = None

    def decode(self, path: Path, hier: Path | None) -> Iterator[bytes]:
        """Raises EOFError after all that a file cut short holds, and ValueError for damage."""
        child, self._idle = self._idle or self._start(), None
        child.send_bytes(json.dumps([p and str(p.absolute()) for p in (path, hier)]).encode())
        while (reply := _receive(child)).startswith(b"d"):
            yield reply[1:]
        self._idle = child
        if reply == b"c":
            raise EOFError
        if reply == b"n":
            raise ValueError(
                "it is cut short before the names of its signals, which FST stores last. "
                "If the simulator left a .hier file, put it beside this one"
            )
        if reply != b"w":
            raise ValueError(reply[1:].decode())

    def _start(self) -> Connection:
        self.close()
        ours, theirs = multiprocessing.Pipe()
        self.enter_context(ours)
        script = Path(__file__).with_name("fst_main.py")
        with theirs:
            number = theirs.fileno()
            command = [sys.executable, "-I", "-B", str(script), str(number)]
            self.enter_context(
                runner.start(command, cwd=script.parent, limits=_LIMITS, pass_fds=[number])
            )
        return ours


def _receive(child: Connection) -> bytes:
    if not child.poll(_PATIENCE_SECONDS):
        raise ValueError(f"decoding it made no progress for {_PATIENCE_SECONDS} s")
    try:
        return child.recv_bytes()
    except (EOFError, OSError):
        raise ValueError("it is damaged, as its sizes do not fit its content") from None
