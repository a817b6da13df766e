"""Watches the disks that a program writes to.

Yosys and Verilator do not check their writes. On a full disk they leave short files and succeed,
or the next program blames the design. So nothing counts that ran while a disk was nearly full.
"""

import errno
import os
from collections.abc import Sequence
from pathlib import Path

from leakline import disks

__all__ = ["Space"]

_NO_SPACE = os.strerror(errno.ENOSPC)


class Space:
    def __init__(self, folders: Sequence[Path], most_written: int) -> None:
        self._folders, self._most_written = folders, most_written
        self._full: Path | None = None

    def look(self) -> bool:
        """Whether any look so far has found a disk full."""
        self._full = self._full or next(filter(disks.is_full, self._folders), None)
        return self._full is not None

    def check(self) -> None:
        if self.look() and self._full:
            raise disks.full(self._full) from None

    def check_failure(self, log: str) -> None:
        """A program that failed for lack of space may have deleted what it wrote.

        Its word is taken only if it could have filled the disk, as a design can print anything.
        """
        self.check()
        fullest = min(self._folders, key=disks.free_bytes)
        if _NO_SPACE in log and disks.free_bytes(fullest) < self._most_written:
            raise disks.full(fullest) from None
