"""How the host gives up, and the words for why."""

import contextlib
import json
import linecache
import os
import re
import sys
import traceback
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn

from leakline.cocotb.host.bridge import Refusal
from leakline.errors import suggest

__all__ = ["FAILED", "Failures", "MistakeError"]

FAILED = 12
"""The exit status. The log's last line then has the message as JSON."""

_NO_CHILD = re.compile(r"\S+ contains no child object named (\S+)")


class MistakeError(Exception):
    """Its text follows "has a cocotb bench that"."""


class Failures:
    def __init__(self, orders: Any) -> None:
        self._orders, self._root = orders, Path.cwd()
        self._stderr = os.dup(2)

    def stop(self, words: str, is_input: bool = True) -> NoReturn:
        """A bench that fails may be right about the design, and one that is refused is not."""
        with contextlib.suppress(Exception):
            sys.stdout.flush()
        os.write(self._stderr, f"\n{json.dumps([words, is_input])}\n".encode())
        os._exit(FAILED)

    def raised(self, error: BaseException) -> NoReturn:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, MistakeError):
            self.stop(str(error))
        if isinstance(error, SyntaxError):
            name = self._name(error.filename or "") or error.filename
            self.stop(f"does not compile: {name}:{error.lineno}: {error.msg}")
        place, source = self._place(traceback.walk_tb(error.__traceback__))
        text = f"{error!s:.300}"
        if isinstance(error, AssertionError):
            self.stop(f"failed an assertion{place}: {text or source}", is_input=False)
        if isinstance(error, AttributeError) and (missing := _NO_CHILD.fullmatch(text)):
            names = [name for name, *_ in self._orders["ports"]] + [*self._orders["parameters"]]
            self.stop(
                f'uses "{missing[1]}"{place}, which is no port of {self._orders["top"]}.\n'
                "A bench sees only the ports, and the parameters that the variant sets."
                + suggest(missing[1], names)
            )
        hint = ""
        if isinstance(error, AttributeError | ImportError) and "'cocotb" in text:
            hint = "\nleakline runs cocotb 2. Is the bench written for cocotb 1?"
        elif isinstance(error, ModuleNotFoundError):
            hint = "\nPut it beside the bench, or in libraries and in drive.cocotb.imports."
        elif isinstance(error, FileNotFoundError):
            hint = "\nList the files that the bench reads in drive.cocotb.files."
        self.stop(f"raised {type(error).__name__}{place}: {text}{hint}")

    def stuck(self, seconds: int, frame: FrameType | None) -> NoReturn:
        place, _ = self._place(reversed(list(traceback.walk_stack(frame))))
        self.stop(f"ran for {seconds} s{place} and let no cycle pass.", is_input=False)

    def refused(self, why: Refusal, port: int, picoseconds: int, waiting: Any) -> NoReturn:
        """``waiting`` is the coroutine of the function that is running."""
        orders, ports = self._orders, self._orders["ports"]
        name, when = ports[port][0] if port < len(ports) else "", f"{picoseconds / 1000:g} ns"
        place, _ = self._place(reversed(list(traceback.walk_stack(sys._getframe()))))
        if why == Refusal.LIMIT:
            self.stop(
                f"still waited{self._place(_awaited(waiting))[0]} after {orders['limit']:,} cycles."
                "\nIf the design needs longer, raise drive.limit.",
                is_input=False,
            )
        as_driven = "or set drive.cocotb.timing to as-driven."
        words = {
            Refusal.OUTPUT: f'writes "{name}"{place}, which is an output of {orders["top"]}.',
            Refusal.CLOCK: f'drives the clock "{name}"{place} out of step with leakline, at {when}.'
            "\nLeave the clock to leakline. It starts high, and its period is drive.cocotb.period, "
            f"{orders['period']:g} ns.",
            Refusal.BESIDE_CLOCK: f'writes "{name}"{place}, a part of which is a clock.',
            Refusal.TIED: f'gives "{name}" another value{place} than drive.tie does.',
            Refusal.RANDOM: f'writes "{name}"{place}, which is in drive.random.',
            Refusal.FORCED: f'forces or releases "{name}"{place}. Assign its value instead.',
            Refusal.TWICE: f'changes "{name}" at {when}, before any rising edge has seen its last '
            f"value.\nChange it once in a cycle of {orders['period']:g} ns, {as_driven}",
            Refusal.MOVED: "changes inputs between rising edges, and the design's outputs differ "
            f"from {when} on if they change at the edge before.\n"
            f"Drive at rising edges, {as_driven}",
            Refusal.UNREPEATABLE: "did something else when it was given the same trace again.\n"
            "Keep no state from one trace to the next. Take randomness from values, from the "
            "functions of the module random, or from those of numpy.random.",
        }
        self.stop(words[why])

    def _place(self, frames: Iterable[tuple[FrameType, int]]) -> tuple[str, str]:
        """The innermost of the bench's own lines, and its text."""
        for frame, line in reversed(list(frames)):
            if name := self._name(file := frame.f_code.co_filename):
                return f" at {name}:{line}", linecache.getline(file, line).strip()[:200]
        return "", ""

    def _name(self, file: str) -> str | None:
        path = Path(file)
        return path.relative_to(self._root).as_posix() if path.is_relative_to(self._root) else None


def _awaited(coroutine: Any) -> Iterator[tuple[FrameType, int]]:
    while frame := getattr(coroutine, "cr_frame", None):
        yield frame, frame.f_lineno
        coroutine = coroutine.cr_await
