"""``leakline run`` as a process that is told to stop."""

import os
import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest
from pipeline_support import until

from leakline.errors import CancelledError
from leakline.tools import installation, runner


def usual_signals():
    """A shell starts its background jobs with some ignored."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


def start(*arguments, **options):
    options |= {"start_new_session": True, "preexec_fn": usual_signals, "text": True}
    return subprocess.Popen([sys.executable, *arguments], stderr=subprocess.PIPE, **options)


def commands(session):
    """Of the processes in it, whoever their parents are by now."""
    found = []
    for process in psutil.process_iter(["cmdline"]):
        try:
            if os.getsid(process.pid) == session and process.info["cmdline"]:
                found.append(" ".join(process.info["cmdline"]))
        except ProcessLookupError:
            continue
    return found


@pytest.mark.parametrize(
    ("number", "early", "said"),
    [
        (signal.SIGINT, True, "Interrupted. Finished steps are cached."),
        (signal.SIGHUP, False, "Interrupted by SIGHUP. Finished steps are cached."),
        (signal.SIGKILL, False, None),
    ],
)
def test_a_signal_to_the_group_leaves_no_process_and_no_traceback(project, number, early, said):
    gate = project.gated_reference()
    with start("-m", "leakline", "run", "--workers=1", "--skip=ppa", cwd=project.folder) as run:
        if early:  # While a worker imports its modules.
            until(lambda: any("spawn_main" in command for command in commands(run.pid)))
            time.sleep(0.2)
        else:
            until(gate.processes)
        os.killpg(run.pid, number)
        errors = run.communicate()[1]
    until(lambda: not commands(run.pid))
    assert run.returncode == (128 + number if said else -number)
    assert [line for line in errors.splitlines() if not line.startswith("sum ")] == [said][
        : bool(said)
    ]
    assert "failed" not in errors


STUCK = """\
import sys, time
from leakline.cli import signals
with signals.interruptible():
    try:
        print("running", file=sys.stderr)
        time.sleep(600)
    finally:
        print("clearing up", file=sys.stderr)
        time.sleep(600)
"""


def test_an_echo_is_ignored_and_a_later_signal_ends_it_at_once():
    with start("-c", STUCK) as run:
        assert run.stderr.readline() == "running\n"
        run.terminate()
        assert run.stderr.readline() == "clearing up\n"
        run.terminate()
        with pytest.raises(subprocess.TimeoutExpired):
            run.wait(1.1)
        run.send_signal(signal.SIGINT)
        assert run.wait(60) == 130
        assert run.stderr.read() == "Interrupted. Finished steps are cached.\n"


def test_a_wait_for_another_installation_can_be_cancelled(tmp_path):
    waited = threading.Event()
    with (
        installation.locked(tmp_path / "tool"),
        runner.supervised(waited.is_set),
        pytest.raises(CancelledError),
        installation.locked(tmp_path / "tool", waited.set),
    ):
        pytest.fail("both had the lock")
