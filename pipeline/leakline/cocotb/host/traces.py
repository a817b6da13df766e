"""Makes one cocotb test of each trace."""

import ctypes
import functools
import gc
import importlib.util
import json
import logging
import os
import random
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

import cocotb
import cocotb._init
import cocotb.logging
from cocotb._gpi_triggers import GPITrigger
from cocotb._test_manager import TestManager

from leakline.cocotb.host.bridge import Bridge, Refusal, Turn
from leakline.cocotb.host.failures import Failures, MistakeError
from leakline.cocotb.host.function import Function
from leakline.cocotb.host.values import Value
from leakline.errors import suggest

__all__ = ["serve"]

_KEY_BYTES = 32
_MOST_MARKS = 64
_LONGEST_MARK = 100


def serve(orders_file: str, model: str, requests: int, waveform: int, replies: int) -> None:
    orders = json.loads(Path(orders_file).read_text())
    failures, bridge = Failures(orders), Bridge(model)
    traces = _Traces(orders, bridge, failures)

    def guarded(hook: Callable[..., None]) -> Callable[..., None]:
        """ctypes would print an exception, and go on."""

        def call(*arguments: object) -> None:
            try:
                hook(*arguments)
            except BaseException as error:
                failures.raised(error)

        return call

    file, folders = Path(orders["file"]).absolute(), map(Path, orders["imports"])
    sys.path[:0] = [str(folder.absolute()) for folder in (file.parent, *folders)]
    os.chdir(file.parent)
    hooks = (traces.begin, traces.turn, traces.answer, traces.refuse)
    bridge.open(requests, waveform, orders, **{hook.__name__: guarded(hook) for hook in hooks})
    cocotb.logging._configure()
    cocotb._init.init_package_from_simulation()
    _watch(bridge, failures, orders["patience"])
    guarded(traces.load)(file)
    gc.freeze()
    os._exit(bridge.serve(replies))


def _watch(bridge: Bridge, failures: Failures, seconds: int) -> None:
    """Ends a bench that loops without waiting. Ticks that pass in the model count as one."""
    seen, ticks = -1, 0

    def tick(_: int, frame: FrameType | None) -> None:
        nonlocal seen, ticks
        ticks, seen = ticks + 1 if bridge.progress() == seen else 0, bridge.progress()
        if ticks >= seconds:
            failures.stuck(seconds, frame)

    signal.signal(signal.SIGALRM, tick)
    signal.setitimer(signal.ITIMER_REAL, 1, 1)


class _Cue(GPITrigger):
    """Fires at a rising edge at which a function is to start, and when the trace ends."""

    def _prime(self) -> None:
        pass

    def _unprime(self) -> None:
        pass


class _Traces:
    """In a rehearsal every value is on offer, and the answer says what the bench made of them."""

    def __init__(self, orders: Any, bridge: Bridge, failures: Failures) -> None:
        self._orders, self._bridge, self._failures = orders, bridge, failures
        self._inputs = {value[0]: Value(*value) for value in orders["inputs"]}
        self._outputs = {value[0]: Value(*value) for value in orders["outputs"]}
        self._rehearsal: bool = orders["report_bytes"] > 0
        self._turn, self._record = Turn.END, b""
        self._marks: list[str] = []
        self._running: Any = None
        self._returned: dict[str, bytes] = {}

    def load(self, file: Path) -> None:
        _seed(0)
        module = _load(file)
        setup, offered = self._orders["setup"], [*self._inputs, "mark"]
        self._setup = Function(module, setup, offered) if setup else None
        self._function = Function(
            module, self._orders["function"], offered + ["setup"] * bool(setup)
        )
        takes = [*(self._setup.takes if self._setup else ()), *self._function.takes]
        self._taken = [name for name in dict.fromkeys(takes) if name in self._inputs]
        self._cue = _Cue()

    def begin(self, key: int | None) -> None:
        _seed(int.from_bytes(ctypes.string_at(key, _KEY_BYTES)) if key else 0)
        self._ended = False
        self._test = TestManager(self._trace(), name="trace", test_complete_cb=self._complete)
        self._test.start()

    def turn(self, turn: int, inputs: int | None) -> None:
        self._turn = Turn(turn)
        self._record = ctypes.string_at(inputs, self._orders["input_bytes"]) if inputs else b""
        self._cue._react()
        if turn == Turn.END and not self._test.done():
            raise MistakeError("has a task that goes on after it is cancelled at a trace's end.")

    def answer(self, outputs: int, digest: int, moved: int) -> None:
        logging.disable(logging.CRITICAL)  # Only the first trace's lines are kept.
        if self._rehearsal:
            seen = [self._taken, list(self._returned), self._marks, digest, moved]
            record = json.dumps(seen).encode().ljust(self._orders["report_bytes"])
        else:
            self._expect("outputs", sorted(self._returned), sorted(self._outputs))
            self._expect("marks", self._marks, self._orders["marks"])
            record = b"".join(self._returned[name] for name in self._outputs)
        ctypes.memmove(outputs, record, len(record))

    def refuse(self, why: int, port: int, picoseconds: int) -> None:
        self._failures.refused(Refusal(why), port, picoseconds, self._running)

    async def _trace(self) -> None:
        await self._cue
        prepared = await self._call(self._setup, None) if self._setup else None
        while True:
            self._bridge.returned()
            await self._cue
            if self._turn == Turn.END:
                break
            self._returned = self._encode(await self._call(self._function, prepared))
        self._ended = True

    def _call(self, function: Function, prepared: object) -> Any:
        self._marks = []
        others = {"setup": prepared, "mark": functools.partial(self._mark, self._marks)}
        arguments = {
            name: self._inputs[name].take(self._record) if name in self._inputs else others[name]
            for name in function.takes
        }
        self._running = function.call(cocotb.top, arguments)
        return self._running

    def _complete(self) -> None:
        if error := self._test.exception():
            self._failures.raised(error)
        if not self._ended:
            self._failures.stop("ended its test before its function had returned.")

    def _mark(self, marks: list[str], name: str) -> None:
        if marks is not self._marks:  # A task that an earlier function started.
            return
        if not (isinstance(name, str) and name.isascii() and 0 < len(name) <= _LONGEST_MARK):
            raise MistakeError(f"makes the mark {name!r:.80}. Expected a name.")
        if name in marks or len(marks) == _MOST_MARKS:
            raise MistakeError(f'makes the mark "{name}" twice, or over {_MOST_MARKS} marks.')
        self._bridge.mark(len(marks), name in self._orders["excluding"])
        marks.append(name)

    def _encode(self, returned: object) -> dict[str, bytes]:
        outputs = self._outputs
        if returned is None:
            return {}
        if not isinstance(returned, dict):
            if len(free := [name for name in outputs if name not in self._taken]) != 1:
                raise MistakeError(
                    f"returned {returned!r:.80}. Expected a dict of outputs by name."
                )
            returned = {free[0]: returned}
        for name in returned:
            if name in self._taken:
                raise MistakeError(
                    f'both takes and returns "{name}". Give the result its own name.'
                )
            if name not in outputs:
                where = "not in values" if self._rehearsal else "not an output of every trace"
                raise MistakeError(
                    f'returns "{name}", which is {where}.{suggest(str(name), outputs)}'
                )
        return {name: outputs[name].give(value) for name, value in returned.items()}

    def _expect(self, what: str, found: list[str], usual: list[str]) -> None:
        if found != usual:
            now, before = (", ".join(names) or "none" for names in (found, usual))
            raise MistakeError(f"has other {what} in one trace ({now}) than in another ({before}).")


def _load(file: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(file.stem, file)
    assert spec is not None and spec.loader is not None  # noqa: PT018
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(file.stem, module)
    spec.loader.exec_module(module)
    return module


def _seed(seed: int) -> None:
    random.seed(seed)
    cocotb.RANDOM_SEED = seed % 2**32
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(
            [seed >> shift & 0xFFFFFFFF for shift in range(0, 256, 32)]
        )
