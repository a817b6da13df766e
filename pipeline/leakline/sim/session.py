"""One simulator process. ``bench/serve.h`` is the other end of its three pipes."""

import abc
import contextlib
import fcntl
import os
import select
import shutil
import struct
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import IO, BinaryIO, ClassVar

import numpy as np
from numpy.typing import NDArray

from leakline import _native
from leakline.errors import CheckError, InputError, LeaklineError, ToolError
from leakline.sim import faults
from leakline.sim.program import KEY_BYTES, NONE, Program, blob, table, words
from leakline.sim.stimulus import Stimulus
from leakline.sim.values import Data
from leakline.sim.view import Ranges, View
from leakline.stages.sources import DATA, as_user_paths
from leakline.store import Store, Tree
from leakline.tools import runner

__all__ = [
    "EXECUTABLE",
    "MOST_SAMPLES",
    "TRACED",
    "Piped",
    "Recorded",
    "Run",
    "Session",
    "Simulator",
    "request",
    "too_large",
]

EXECUTABLE = "simulator"

TRACED, _FINISH, _RANDOMNESS, _WATCHED = 1, 2, 4, 8
_STOPPED_ITSELF, _MISSING_FILE = 10, 11
_REPLY = struct.Struct("<5I")

_WHOLE = View()
_PATIENCE = timedelta(minutes=10)
_PIPE_BYTES = 256 << 10
_BATCH_BYTES = 256 << 10
_UNTRACED_BATCH = 64
MOST_SAMPLES = 1 << 25
"""In one trace."""


@dataclass(frozen=True)
class Run:
    """One operation that ran to its end."""

    cycles: int
    inputs: dict[str, Data]
    outputs: dict[str, Data]
    unread: frozenset[str] = frozenset()
    """Inputs with a share that the firmware had not read when the window closed."""

    @classmethod
    def of(cls, program: Program, frame: bytes, cycles: int, record: bytes) -> "Run":
        """From what the bench was given for a trace, and what it answered."""
        owners = (slot.name for slot in program.inputs.slots for _ in range(slot.shares))
        flags = zip(owners, record[program.outputs.size :], strict=False)
        return cls(
            cycles=cycles,
            inputs=program.inputs.unmask(frame[KEY_BYTES:]),
            outputs=program.outputs.unmask(record),
            unread=frozenset(name for name, was_read in flags if not was_read),
        )


@dataclass(frozen=True)
class Recorded:
    group: int
    """0 is fixed and 1 is random."""
    inputs: dict[str, Data]
    samples: NDArray[np.uint32]
    """By cycle and observer."""

    @classmethod
    def of(
        cls, program: Program, frame: bytes, group: int, samples: bytes, observers: int
    ) -> "Recorded":
        inputs = program.inputs.unmask(frame[KEY_BYTES : KEY_BYTES + program.inputs.size])
        return cls(group, inputs, np.frombuffer(samples, np.uint32).reshape(-1, observers))


class Session(abc.ABC):
    """A design that is ready to run, on either engine."""

    @property
    def observers(self) -> list[str]:
        """The design, then its modules, then its signals, as far as the granularity goes."""
        return self.recorder.observers

    @property
    @abc.abstractmethod
    def recorder(self) -> _native.Recorder | _native.Engine:
        """For what it knows of the signals."""

    @abc.abstractmethod
    def run(self, stimulus: Stimulus, traces: range) -> Iterator[Run]:
        """Run to the end, unobserved."""

    @abc.abstractmethod
    def accumulate(self, stimulus: Stimulus, traces: range, sums: _native.Sums) -> None:
        """Add these traces to ``sums``. No trace is kept."""

    @abc.abstractmethod
    def record(self, stimulus: Stimulus, traces: range) -> Iterator[Recorded]:
        """One trace after another. The session is of no further use unless all are taken."""


@dataclass(frozen=True)
class Simulator:
    """A built model, and the program that drives it."""

    model: Tree
    program: Program

    lanes: ClassVar[int] = 1
    """How many traces of one group run at once, and take no longer than one."""

    @contextlib.contextmanager
    def start(self, store: Store, view: View = _WHOLE) -> Iterator[Session]:
        with contextlib.ExitStack() as stack:
            (their_requests, requests), (waveform, their_waveform), (replies, their_replies) = (
                [stack.enter_context(end) for end in _pipe()] for _ in range(3)
            )
            with contextlib.suppress(OSError):  # Past its quota a user keeps the default size.
                fcntl.fcntl(waveform, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
            theirs = (their_requests, their_waveform, their_replies)
            process = stack.enter_context(self._launch(store, theirs))
            for end in theirs:
                end.close()
            try:
                _send(requests, self.program.encode())
                recorder = _native.Recorder(waveform.fileno(), view, MOST_SAMPLES, _PATIENCE)
                yield Piped(self.program, store, requests, recorder, replies, view.unseen)
            except (EOFError, BrokenPipeError):
                raise self._why_it_ended(process.wait(60)) from None
            except TimeoutError:
                raise CheckError(f"the simulation made no progress for {_PATIENCE}") from None
            except MemoryError as error:
                raise too_large(error) from None
            except ValueError as error:
                raise ToolError(f"the simulator's output is damaged: {error}") from None

    def write_traces(self, store: Store, stimulus: Stimulus, traces: range, vcd: BinaryIO) -> None:
        """The VCD of these traces."""
        frames = stimulus.generator(self.program).frames(traces.start, traces.stop)
        self.write_waveform(store, request(TRACED, stimulus, frames), vcd)

    def write_waveform(self, store: Store, requests: bytes, vcd: BinaryIO) -> None:
        """The VCD of what :func:`request` asked for. A trace that fails ends at its fault."""
        with tempfile.TemporaryFile() as source, Path(os.devnull).open("wb") as replies:
            source.write(self.program.encode() + requests)
            source.seek(0)
            with self._launch(store, (source, vcd, replies)) as process:
                finished = process.wait(None)
        if finished.status != 0:
            raise self._why_it_ended(finished)

    @contextlib.contextmanager
    def watch(
        self, store: Store, stimulus: Stimulus, traces: range, only: Sequence[str] = ()
    ) -> Iterator[BinaryIO]:
        """A pipe with the VCD of all of ``main`` in these runs, at one unit of time a cycle.

        It has ``only`` the signals with those paths, if any are given. A reader that finds it cut
        short raises ``EOFError``, and one that finds it damaged ``ValueError``.
        """
        frames = stimulus.generator(self.program).frames(traces.start, traces.stop)
        with contextlib.ExitStack() as stack:
            source = stack.enter_context(tempfile.TemporaryFile())
            source.write(self.program.encode() + request(_WATCHED | _FINISH, stimulus, frames))
            source.seek(0)
            replies = stack.enter_context(Path(os.devnull).open("wb"))
            ours, theirs = map(stack.enter_context, _pipe())
            process = stack.enter_context(self._launch(store, (source, theirs, replies), only))
            theirs.close()
            try:
                yield ours
            except EOFError:
                raise self._why_it_ended(process.wait(60)) from None
            except ValueError as error:
                raise ToolError(f"the simulator's output is damaged: {error}") from None

    @contextlib.contextmanager
    def _launch(
        self, store: Store, files: Iterable[IO[bytes]], only: Sequence[str] = ()
    ) -> Iterator[runner.Process]:
        """In a folder of its own, as a design may write files."""
        model, numbers = store.path(self.model), [file.fileno() for file in files]
        with store.scratch() as folder:
            if self.program.host:
                with self.program.host.start(store, model, folder, numbers) as process:
                    yield process
                return
            if (model / DATA).is_dir():
                shutil.copytree(model / DATA, folder, dirs_exist_ok=True)
            command: list[str | Path] = [model / EXECUTABLE, *map(str, numbers), *only]
            with runner.start(command, cwd=folder, pass_fds=numbers) as process:
                yield process

    def _why_it_ended(self, finished: runner.Finished) -> LeaklineError:
        host = self.program.host
        return (host and host.explain(finished)) or _why_it_ended(finished)


class Piped(Session):
    def __init__(
        self,
        program: Program,
        store: Store,
        requests: BinaryIO,
        recorder: _native.Recorder,
        replies: BinaryIO,
        unseen: Ranges,
    ) -> None:
        self._program, self._store, self._unseen = program, store, unseen
        self._requests, self._recorder, self._replies = requests, recorder, replies

    @property
    def recorder(self) -> _native.Recorder:
        return self._recorder

    def run(self, stimulus: Stimulus, traces: range) -> Iterator[Run]:
        generator, program = stimulus.generator(self._program), self._program
        # Nothing is heard until a batch ends, and firmware may run for long.
        for batch in self._batches(traces, 1 if program.firmware else _UNTRACED_BATCH):
            yield from self.run_frames(stimulus, generator.frames(batch.start, batch.stop))

    def run_frames(self, stimulus: Stimulus, frames: bytes) -> Iterator[Run]:
        """One batch, whose inputs need not be those of ``stimulus``."""
        program = self._program
        _send(self._requests, request(_FINISH, stimulus, frames))
        replies = self._receive(count := len(frames) // program.frame_bytes)
        for index in range(count):
            frame = frames[index * program.frame_bytes : (index + 1) * program.frame_bytes]
            reply = replies[index * self._reply_bytes : (index + 1) * self._reply_bytes]
            yield Run.of(program, frame, _REPLY.unpack_from(reply)[-1], reply[_REPLY.size :])

    def accumulate(self, stimulus: Stimulus, traces: range, sums: _native.Sums) -> None:
        generator = stimulus.generator(self._program)
        for batch in self._batches(traces):
            frames = generator.frames(batch.start, batch.stop)
            _send(self._requests, request(TRACED, stimulus, frames, self._unseen))
            self._recorder.accumulate(sums, batch.start, generator.groups(batch.start, batch.stop))
            self._receive(len(batch))

    def record(self, stimulus: Stimulus, traces: range) -> Iterator[Recorded]:
        generator, program, width = (
            stimulus.generator(self._program),
            self._program,
            len(self.observers),
        )
        for batch in self._batches(traces):
            frames, groups = (
                generator.frames(batch.start, batch.stop),
                generator.groups(batch.start, batch.stop),
            )
            _send(self._requests, request(TRACED, stimulus, frames, self._unseen))
            for index, trace in enumerate(batch):
                if (samples := self._recorder.record(trace)) is None:
                    break
                frame = frames[index * program.frame_bytes : (index + 1) * program.frame_bytes]
                yield Recorded.of(program, frame, groups[index], samples, width)
            self._receive(len(batch))

    def _batches(self, traces: range, most: int = _BATCH_BYTES) -> Iterator[range]:
        size = max(1, min(most, _BATCH_BYTES // (self._program.frame_bytes + self._reply_bytes)))
        return (traces[start : start + size] for start in range(0, len(traces), size))

    @property
    def _reply_bytes(self) -> int:
        return _REPLY.size + self._program.output_bytes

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


def too_large(error: MemoryError) -> InputError:
    return InputError(
        f"the test is too large for memory: {error}.\n"
        "Narrow the test with scope, a coarser granularity or a shorter window."
    )


def request(flags: int, stimulus: Stimulus, frames: bytes, unseen: Ranges = ()) -> bytes:
    spans = table((min(start, NONE), min(stop, NONE)) for start, stop in unseen)
    return words(flags | _RANDOMNESS * stimulus.randomness) + spans + blob(frames)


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
        return CheckError(f"the design stopped the simulation at {last:.1000}{context}")
    return finished.failure()
