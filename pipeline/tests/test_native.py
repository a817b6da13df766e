"""The Rust extension as Python sees it. The crate's own tests are in pipeline/native/core."""

import os
from datetime import timedelta

import numpy as np
import pytest

from leakline import _native
from leakline.sim.stimulus import Field
from leakline.sim.view import View

DECLARATIONS = (
    "$scope module top $end $var wire 1 ! clk $end $var wire 4 % q [3:0] $end $upscope $end\n"
    "$enddefinitions $end\n0!\nb0 %\n"
)
TWO_TRACES = (
    "$comment open 0 2 $end\n#0\n1!\nb111 %\n#1\n0!\n$comment close 1 $end\n"
    "$comment open 2 2 $end\n#2\n1!\n#4\nb0 %\n$comment close 2 $end\n"
)


def sums_of(fixed, random, observers=1):
    sums = _native.Sums(observers)
    for group, traces in enumerate((fixed, random)):
        for trace in traces:
            sums.add(group, np.ravel(trace).tolist())
    return sums


@pytest.fixture
def recorder():
    """Makes a recorder of a pipe that holds ``text`` and then ends, or else goes silent."""
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as source, os.fdopen(writing, "wb", 0) as sink:

        def make(text, granularity="design", most_samples=100, ends=True):
            sink.write(text.encode())
            if ends:
                sink.close()
            patience = timedelta(milliseconds=10)
            return _native.Recorder(source.fileno(), View(granularity), most_samples, patience)

        yield make


def test_group_0_gets_the_fixed_value_in_any_batch():
    keys, value = [bytes([key]) * 32 for key in range(4)], b"8 bytes!"
    stimulus = _native.Stimulus(keys, [Field(64, 1, "fixed", value)], 0, False, True)
    frames = [stimulus.frames(trace, trace + 1) for trace in range(10, 50)]
    assert b"".join(frames) == stimulus.frames(10, 50)
    assert [int(frame[32:] != value) for frame in frames] == list(stimulus.groups(10, 50))
    assert set(stimulus.groups(10, 50)) == {0, 1}


def test_a_recorder_gives_each_observers_toggles_cycle_after_cycle(recorder):
    traces = recorder(DECLARATIONS + TWO_TRACES + "$comment fault $end\n", "signal")
    assert traces.observers == ["top", "top.clk", "top.q"]
    words = [np.frombuffer(traces.record(n), np.uint32).tolist() for n in range(2)]
    assert (words, traces.record(2)) == ([[5, 2, 3], [1, 1, 0, 3, 0, 3]], None)


def test_a_recorder_adds_each_trace_to_its_group_until_a_fault(recorder):
    sums = _native.Sums(1)
    recorder(DECLARATIONS + TWO_TRACES + "$comment fault $end\n").accumulate(sums, 0, b"\1\0\0\0")
    assert sums.to_bytes() == sums_of(fixed=[[1, 3]], random=[[5]]).to_bytes()


@pytest.mark.parametrize(
    ("body", "ends", "error", "message"),
    [
        ("$comment open 0 2 $end\n", True, EOFError, "the waveform ends early"),
        ("$comment open 0 2 $end\n", False, TimeoutError, "timed out"),
        ("$comment open 0 2 $end\n#1000\n", True, MemoryError, "over 100 samples"),
        ("1?\n", True, ValueError, "line 5 of the waveform: no variable has the identifier"),
    ],
)
def test_each_way_for_a_stream_to_fail_has_its_exception(recorder, body, ends, error, message):
    traces = recorder(DECLARATIONS + body, ends=ends)
    with pytest.raises(error, match=message):
        traces.record(0)
