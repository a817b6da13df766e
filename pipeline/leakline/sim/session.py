"""One simulator process. ``bench/main.cpp`` is the other end of its three pipes."""

import contextlib
import fcntl
import os
import select
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import BinaryIO

from leakline import _native
from leakline.errors import CheckError, InputError, LeaklineError, ToolError
from leakline.sim import faults
from leakline.sim.program import KEY_BYTES, Program, blob, words
from leakline.sim.stimulus import Stimulus
from leakline.sim.values import Data
from leakline.stages.sources import DATA, as_user_paths
from leakline.store import Store, Tree
from leakline.tools import runner

__all__ = ["EXECUTABLE", "TRACED", "Run", "Session", "Simulator", "request"]

EXECUTABLE = "simulator"

TRACED, _FINISH, _RANDOMNESS = 1, 2, 4
_STOPPED_ITSELF, _MISSING_FILE = 10, 11
_REPLY = struct.Struct("<5I")

_PATIENCE = timedelta(minutes=10)
_PIPE_BYTES = 256 << 10
_BATCH_BYTES = 256 << 10
_MOST_SAMPLES = 1 << 25
"""In one trace. The sums of both groups take 48 bytes for each."""


@dataclass(frozen=True)
class Run:
    """One operation that ran to its end."""

    cycles: int
    inputs: dict[str, Data]
    outputs: dict[str, Data]


@dataclass(frozen=True)
class Simulator:
    """A built model, and the program that drives it."""

    model: Tree
    program: Program

    @contextlib.contextmanager
    def start(self, store: Store, granularity: str = "design") -> Iterator["Session"]:
        folder = store.path(self.model)
        with contextlib.ExitStack() as stack:
            (their_requests, requests), (waveform, their_waveform), (replies, their_replies) = (
                [stack.enter_context(end) for end in _pipe()] for _ in range(3)
            )
            with contextlib.suppress(OSError):  # Past its quota a user keeps the default size.
                fcntl.fcntl(waveform, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
            theirs = (their_requests, their_waveform, their_replies)
            numbers = [end.fileno() for end in theirs]
            cwd = folder / DATA if (folder / DATA).is_dir() else folder
            process = stack.enter_context(
                runner.start([folder / EXECUTABLE, *map(str, numbers)], cwd=cwd, pass_fds=numbers)
            )
            for end in theirs:
                end.close()
            try:
                _send(requests, self.program.encode())
                recorder = _native.Recorder(
                    waveform.fileno(), granularity, _MOST_SAMPLES, _PATIENCE
                )
                yield Session(self.program, store, requests, recorder, replies)
            except (EOFError, BrokenPipeError):
                raise _why_it_ended(process.wait(60)) from None
            except TimeoutError:
                raise CheckError(f"the simulation made no progress for {_PATIENCE}") from None
            except MemoryError as error:
                raise InputError(
                    f"the traces are too large: {error}.\n"
                    "Use a coarser granularity or a shorter window."
                ) from None
            except ValueError as error:
                raise ToolError(f"the simulator's output is damaged: {error}") from None


class Session:
    def __init__(
        self,
        program: Program,
        store: Store,
        requests: BinaryIO,
        recorder: _native.Recorder,
        replies: BinaryIO,
    ) -> None:
        self._program, self._store = program, store
        self._requests, self._recorder, self._replies = requests, recorder, replies

    @property
    def observers(self) -> list[str]:
        """The design, then its modules, then its signals, as far as the granularity goes."""
        return self._recorder.observers

    def run(self, stimulus: Stimulus, traces: range) -> Iterator[Run]:
        """Run to the end, with no waveform."""
        generator, program = stimulus.generator(self._program), self._program
        for trace in traces:
            frame = generator.frames(trace, trace + 1)
            _send(self._requests, request(_FINISH, stimulus, frame))
            reply = self._receive(1)
            inputs = program.inputs.unmask(frame[KEY_BYTES:])
            yield Run(
                _REPLY.unpack_from(reply)[-1], inputs, program.outputs.unmask(reply[_REPLY.size :])
            )

    def accumulate(self, stimulus: Stimulus, traces: range) -> _native.Sums:
        """The sums over these traces. No trace is kept."""
        generator, sums = stimulus.generator(self._program), _native.Sums(len(self.observers))
        batch = max(1, _BATCH_BYTES // (self._program.frame_bytes + self._reply_bytes))
        for start in traces[::batch]:
            stop = min(start + batch, traces.stop)
            _send(self._requests, request(TRACED, stimulus, generator.frames(start, stop)))
            self._recorder.accumulate(sums, generator.groups(start, stop))
            self._receive(stop - start)
        return sums

    def record(self, stimulus: Stimulus, trace: int) -> list[int]:
        """One trace: for each cycle, the toggles that each observer saw."""
        frame = stimulus.generator(self._program).frames(trace, trace + 1)
        _send(self._requests, request(TRACED, stimulus, frame))
        samples = self._recorder.next_trace()
        self._receive(1)
        return samples or []

    @property
    def _reply_bytes(self) -> int:
        return _REPLY.size + self._program.outputs.size

    def _receive(self, count: int) -> bytes:
        """A batch's replies. A fault is the last of them."""
        size, each = int.from_bytes(self._read(4), "little"), self._reply_bytes
        if size not in range(each, count * each + 1, each):
            raise ValueError(f"{size} bytes of replies for {count} traces")
        replies = self._read(size)
        kind, *details, _ = _REPLY.unpack_from(replies, size - each)
        if kind:
            raise faults.explain(kind, details, self._program, self._store)
        if size != count * each:
            raise ValueError(f"{size // each} replies for {count} traces")
        return replies

    def _read(self, size: int) -> bytes:
        content = b""
        while len(content) < size:
            _await(self._replies, select.POLLIN)
            if not (more := self._replies.read(size - len(content))):
                raise EOFError
            content += more
        return content


def request(flags: int, stimulus: Stimulus, frames: bytes) -> bytes:
    return words(flags | _RANDOMNESS * stimulus.randomness) + blob(frames)


def _pipe() -> tuple[BinaryIO, BinaryIO]:
    reading, writing = os.pipe()
    return os.fdopen(reading, "rb", 0), os.fdopen(writing, "wb", 0)


def _send(pipe: BinaryIO, content: bytes) -> None:
    os.set_blocking(pipe.fileno(), False)
    rest = memoryview(content)
    while rest:
        _await(pipe, select.POLLOUT)
        rest = rest[pipe.write(rest) or 0 :]


def _await(pipe: BinaryIO, event: int) -> None:
    poller = select.poll()
    poller.register(pipe, event)
    if not poller.poll(1000 * _PATIENCE.total_seconds()):
        raise TimeoutError


def _why_it_ended(finished: runner.Finished) -> LeaklineError:
    *printed, last = [as_user_paths(line) for line in finished.log.splitlines() if line] or [""]
    if finished.status == _MISSING_FILE:
        name = last.partition(":")[0]
        return InputError(
            f'the design reads "{name}" with $readmem, and there is no such file.\n'
            "List it in sources, or give it copyto in the core file."
        )
    if finished.status == _STOPPED_ITSELF:
        context = "".join(f"\n  {line[:200]}" for line in printed[-3:])
        return CheckError(f"the design stopped the simulation at {last}{context}")
    return finished.failure()
