"""``run.log``"""

import contextlib
import logging
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Self

from leakline import outputs
from leakline.progress import Line

__all__ = ["LogFile"]


class LogFile:
    """Written as the run goes. A run that is refused leaves the last one's log alone."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file: IO[str] | None = None
        self._lost = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *rest: object) -> None:
        if kind is None and self._file is None:
            self._write("No program ran.\n")
        if self._file is not None:
            with self._giving_up(), self._file:
                if kind is None and not self._lost:
                    outputs.restore(self._path, self._file)

    def __call__(self, line: Line) -> None:
        headline, _, output = line.text.partition("\n")
        entry = f"{line.variant}, {line.step}: {headline}\n{textwrap.indent(output, '    ')}"
        self._write(entry.rstrip() + "\n")

    def _write(self, text: str) -> None:
        if not self._lost:
            with self._giving_up():
                self._file = self._file or outputs.open_afresh(self._path)
                self._file.write(text)

    @contextlib.contextmanager
    def _giving_up(self) -> Iterator[None]:
        """The run is worth more than its log."""
        try:
            yield
        except OSError as error:
            if not self._lost:
                logging.getLogger("leakline").warning(
                    "Warning: %s is incomplete: %s.", self._path, error.strerror
                )
            self._lost = True
