"""The one place where outside programs start, with their limits, environment and logs."""

import contextlib
import contextvars
import functools
import os
import resource
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from leakline import disks
from leakline.errors import CancelledError, InputError, ToolError
from leakline.tools import confinement, sandbox
from leakline.tools.sandbox import Policy
from leakline.tools.space import Space

__all__ = [
    "Finished",
    "Limits",
    "Process",
    "Ran",
    "check_wanted",
    "run",
    "start",
    "supervised",
    "why_unconfined",
]

_LOG_BYTES = 4 << 20
_WATCH_SECONDS = 0.05
_REAPING_SECONDS = 10

# Runs beside each program and kills its process group when our end of the pipe closes. The kernel
# closes it however we die, so neither Ctrl-C nor a killed worker leaves a compiler running.
_GUARD = ["/bin/sh", "-c", "read -r _; kill -s KILL 0"]


@dataclass(frozen=True)
class Limits:
    seconds: float = 3600
    memory_bytes: int | None = 16 << 30
    """Address space of each process."""


DEFAULT_LIMITS = Limits()


@dataclass(frozen=True)
class Finished:
    program: str
    status: int
    """The exit status, or minus the signal that killed it."""
    log: str
    """Standard output and error; of a very long log, the start and the end."""

    def failure(self) -> ToolError:
        """The error for a failure that the caller cannot explain better."""
        if self.status < 0:
            how = f"was killed: {signal.strsignal(-self.status)}"
        else:
            how = f"failed with status {self.status}"
        tail = "".join(f"\n  {line[:300]}" for line in self.log.splitlines()[-12:])
        return ToolError(f"{self.program} {how}{tail}")

    def check(self) -> "Finished":
        if self.status != 0:
            raise self.failure()
        return self


@dataclass(frozen=True)
class Ran:
    """What a supervisor is told of each program."""

    program: str
    status: int | None
    """None if it was still running when its caller had done with it, as a simulator is."""
    seconds: float
    log: str


@dataclass(frozen=True)
class _Supervisor:
    cancelled: Callable[[], bool]
    report: Callable[[Ran], None] | None


_supervisor = contextvars.ContextVar[_Supervisor | None]("supervisor", default=None)
_on_trial = contextvars.ContextVar("on_trial", default=False)
_trying = threading.Lock()


@contextlib.contextmanager
def supervised(
    cancelled: Callable[[], bool], report: Callable[[Ran], None] | None = None
) -> Iterator[None]:
    """Once ``cancelled`` is true, the block's programs are killed and no more of them start."""
    token = _supervisor.set(_Supervisor(cancelled, report))
    try:
        yield
    finally:
        _supervisor.reset(token)


@dataclass(frozen=True)
class _Warden:
    policy: Policy
    report: IO[bytes]

    def read(self) -> bytes:
        return os.pread(self.report.fileno(), 4096, 0)


class Process:
    """A program that :func:`start` has started."""

    def __init__(
        self,
        program: str,
        child: subprocess.Popen[bytes],
        log: IO[bytes],
        warden: _Warden | None = None,
        space: Space | None = None,
    ) -> None:
        self.program = program
        self._warden, self._space = warden, space
        self._child = child
        self._log = log
        self._started = time.monotonic()
        self._timed_out = False

    @property
    def pid(self) -> int:
        return self._child.pid

    def wait(self, seconds: float | None) -> Finished:
        try:
            status = self._child.wait(seconds)
        except subprocess.TimeoutExpired:
            self._timed_out = True
            raise ToolError(f"{self.program} did not finish within {seconds:g} s") from None
        check_wanted()
        self.check_conduct()
        finished = Finished(self.program, status, self._read_log())
        if self._space and status != 0:
            self._space.check_failure(finished.log)
        return finished

    def lacked_space(self) -> bool:
        """A trusted program checks its own writes, and is left to carry on."""
        return bool(self._warden and self._space and self._space.look())

    def check_conduct(self) -> None:
        """Raises the reason, if a disk ran full or the sandbox has stopped the program."""
        if self._warden and self._space:
            self._space.check()
        if self._warden and (report := self._warden.read()) and not confinement.is_checked(report):
            raise confinement.explain(report, self.program, self._warden.policy) from None

    @property
    def checked(self) -> bool:
        """Whether the warden lived to vouch for the folder."""
        return self._warden is not None and confinement.is_checked(self._warden.read())

    def describe(self) -> Ran:
        status = -signal.SIGKILL if self._timed_out else self._child.poll()
        return Ran(self.program, status, time.monotonic() - self._started, self._read_log())

    def _read_log(self) -> str:
        descriptor, half = self._log.fileno(), _LOG_BYTES // 2
        size = os.fstat(descriptor).st_size
        if size <= _LOG_BYTES:
            text = os.pread(descriptor, size, 0)
        else:
            text = os.pread(descriptor, half, 0) + b"\n...\n"
            text += os.pread(descriptor, half, size - half)
        return text.decode(errors="replace")


@contextlib.contextmanager
def start(
    command: Sequence[str | Path],
    *,
    cwd: Path,
    env: Mapping[str, str] | None = None,
    limits: Limits | None = None,
    pass_fds: Sequence[int] = (),
    reads: Sequence[Path] = (),
    writable: bool = True,
    trusted: bool = False,
) -> Iterator[Process]:
    """Start a program that sees ``env`` and none of our environment.

    It runs under the sandbox's current policy, whose time and memory ``limits`` may replace. It can
    read the toolchain, ``reads`` and ``cwd``, and write only ``cwd``, if that is ``writable``.
    A ``trusted`` program, which must be one that runs nothing of a design's, is not confined, and
    has a time limit only in :meth:`Process.wait`.

    It and its children are killed when the block ends.
    """
    check_wanted()
    program, policy = Path(command[0]).name, None if trusted else _policy(limits)
    env = {"PATH": os.defpath, "HOME": str(cwd), "LANG": "C.UTF-8", **(env or {})}
    written = [cwd, disks.temporary_dir()] if writable else [disks.temporary_dir()]
    space = Space(written, (policy or sandbox.DEFAULT_POLICY).disk_bytes)
    if policy is not None:
        space.check()
    with (
        # The log counts towards the disk limit, and /tmp may be far smaller than that.
        tempfile.TemporaryFile(dir=cwd if policy and writable else None) as log,
        tempfile.TemporaryFile() as report,
        subprocess.Popen(_GUARD, stdin=subprocess.PIPE, env={}, process_group=0) as guard,
    ):
        if policy is not None:
            command = confinement.under_warden(
                command,
                policy,
                cwd=cwd,
                env=env,
                reads=reads,
                writable=writable,
                passed=pass_fds,
                report=report.fileno(),
            )
            env, pass_fds = {}, [*pass_fds, report.fileno()]
        try:
            child = subprocess.Popen(
                command,
                cwd=cwd,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=pass_fds,
                process_group=guard.pid,
            )
        except OSError as error:
            raise ToolError(f"{program} could not be started: {error.strerror}") from None
        process = Process(program, child, log, _Warden(policy, report) if policy else None, space)
        try:
            if trusted:
                _limit(child.pid, limits or DEFAULT_LIMITS)
            with _watched(process, guard.pid):
                yield process
        except Exception:
            process.check_conduct()  # The cause of whatever the caller made of its death.
            raise
        finally:
            os.killpg(guard.pid, signal.SIGKILL)
            if not trusted:
                _await_end(child, _REAPING_SECONDS)
            child.kill()
            child.wait()
        process.check_conduct()


def run(
    command: Sequence[str | Path],
    *,
    cwd: Path,
    env: Mapping[str, str] | None = None,
    limits: Limits | None = None,
    reads: Sequence[Path] = (),
    writable: bool = True,
    trusted: bool = False,
) -> Finished:
    """Run a program to its end, as :func:`start` says. The caller judges the exit status.

    A confined program leaves only files, folders and links that stay inside ``cwd``.
    """
    with start(
        command, cwd=cwd, env=env, limits=limits, reads=reads, writable=writable, trusted=trusted
    ) as process:
        finished = process.wait((limits or DEFAULT_LIMITS).seconds if trusted else None)
        checked = process.checked
    if not trusted and (not checked or finished.status == -signal.SIGKILL):
        raise finished.failure()
    return finished


def why_unconfined() -> str | None:
    """What keeps this machine from confining programs, found by trying it."""
    with _trying:
        return _try_confinement()


@functools.cache
def _try_confinement() -> str | None:
    def attempt(folder: Path) -> str | None:
        (folder / "inside").mkdir()
        _on_trial.set(True)
        try:
            finished = run(["/bin/sh", "-c", ": >own && : >../other"], cwd=folder / "inside")
        except InputError:
            held = (folder / "inside" / "own").exists() and not (folder / "other").exists()
            return None if held else "a trial program was stopped in the wrong place"
        except confinement.UnavailableError as error:
            return str(error)
        return f"a trial program was not stopped, and ended with status {finished.status}"

    if disks.is_full(temporary := disks.temporary_dir()):
        raise disks.full(temporary)
    with tempfile.TemporaryDirectory() as folder:
        return contextvars.Context().run(attempt, Path(folder))


def _policy(limits: Limits | None) -> Policy:
    policy = sandbox.current()
    if limits is not None:
        memory = limits.memory_bytes or policy.memory_bytes
        policy = replace(policy, seconds=limits.seconds, memory_bytes=memory)
    if not policy.confined or _on_trial.get() or (why := why_unconfined()) is None:
        return policy
    if policy.required:
        raise ToolError(sandbox.refusal(why))
    _tell_supervisor(why)
    return replace(policy, confined=False)


def _tell_supervisor(why: str) -> None:
    """For the evaluation's log, as a worker's machine may differ from the caller's."""
    if (supervisor := _supervisor.get()) is not None and supervisor.report is not None:
        supervisor.report(Ran("the sandbox", 1, 0, f"The next program runs unconfined: {why}."))


def _await_end(child: subprocess.Popen[bytes], seconds: float) -> None:
    with contextlib.suppress(subprocess.TimeoutExpired):
        child.wait(seconds)


def check_wanted() -> None:
    """Raises once the work that this thread does has been cancelled."""
    if (supervisor := _supervisor.get()) is not None and supervisor.cancelled():
        raise CancelledError


@contextlib.contextmanager
def _watched(process: Process, group: int) -> Iterator[Process]:
    """From another thread, as ours may be blocked on one of the program's pipes."""
    if (supervisor := _supervisor.get()) is None:
        yield process
        return
    ended = threading.Event()

    def watch() -> None:
        while not ended.wait(_WATCH_SECONDS):
            if supervisor.cancelled() or process.lacked_space():
                os.killpg(group, signal.SIGKILL)
                return

    watcher = threading.Thread(target=watch, name="leakline-watcher", daemon=True)
    watcher.start()
    try:
        yield process
    finally:
        ended.set()
        watcher.join()
        if supervisor.report is not None:
            supervisor.report(process.describe())


def _limit(pid: int, limits: Limits) -> None:
    # The program may be gone already, or be under a tighter limit that we may not raise.
    with contextlib.suppress(ProcessLookupError, PermissionError, ValueError):
        resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0))
        if limits.memory_bytes is not None:
            resource.prlimit(pid, resource.RLIMIT_AS, (limits.memory_bytes, limits.memory_bytes))
