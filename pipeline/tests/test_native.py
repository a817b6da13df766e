"""The Rust extension as Python sees it. The crate's own tests are in pipeline/native/core."""

import math
import os
from datetime import timedelta

import numpy as np
import pytest
from scipy import stats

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


def welch_t(fixed, random, observers=1):
    """A row for each cycle."""
    return np.frombuffer(sums_of(fixed, random, observers).welch_t()).reshape(-1, observers)


def scipy_t(fixed, random):
    return stats.ttest_ind(fixed, random, equal_var=False).statistic


def close_to(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-9)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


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


@pytest.mark.parametrize(("n_fixed", "n_random"), [(2, 3), (10, 500), (1000, 1000)])
def test_t_is_scipys_for_each_cycle_and_observer(rng, n_fixed, n_random):
    fixed = rng.integers(100, 900, (n_fixed, 5, 3))
    random = rng.integers(0, 1100, (n_random, 5, 3))
    assert welch_t(fixed, random, observers=3) == close_to(scipy_t(fixed, random))


@pytest.mark.parametrize("mean", [5_000, 10**6, 2**32 - 9])
def test_a_large_mean_costs_no_precision(rng, mean):
    fixed, random = rng.binomial(8, 0.5, (2000, 4, 1)), rng.binomial(8, 0.52, (1900, 4, 1))
    t = welch_t(fixed + mean, random + mean)
    assert t == close_to(scipy_t(fixed, random))
    assert t.tolist() == welch_t(fixed, random).tolist()


def test_samples_may_span_32_bits(rng):
    fixed, random = rng.integers(0, 2**32, (2, 500, 4, 1))
    assert welch_t(fixed, random) == close_to(scipy_t(fixed, random))


def test_each_cycle_is_tested_over_the_traces_that_reach_it(rng):
    groups = [[rng.integers(0, 50, (rng.integers(7), 2)) for _ in range(200)] for _ in range(2)]
    reaching = [
        [[trace[cycle] for trace in traces if len(trace) > cycle] for traces in groups]
        for cycle in range(6)
    ]
    expected = np.array([scipy_t(fixed, random) for fixed, random in reaching])
    assert welch_t(*groups, observers=2) == close_to(expected)
    sums = sums_of(*groups, observers=2)
    for group, traces in enumerate(groups):
        lengths = [len(trace) for trace in traces]
        assert sums.lengths(group) == {length: lengths.count(length) for length in set(lengths)}
        assert sums.reach(group) == [len(both[group]) for both in reaching]


def test_a_cycle_that_one_group_never_reaches_has_no_t():
    assert welch_t([[1, 5], [3, 9]], [[0], [1]]).tolist() == [
        [close_to(scipy_t([1, 3], [0, 1]))],
        [0],
    ]


@pytest.mark.parametrize(
    ("fixed", "random", "t"),
    [(0, 0, 0), (5000, 5000, 0), (5001, 5000, math.inf), (0, 1, -math.inf)],
)
def test_constant_columns_never_give_nan(fixed, random, t):
    groups = [[fixed]] * 30, [[random]] * 20
    assert welch_t(*groups).item() == t
    assert not sums_of(*groups).varies()


@pytest.mark.filterwarnings("ignore:Precision loss:RuntimeWarning")
def test_a_constant_fixed_group_is_tested_against_the_spread_of_the_other(rng):
    fixed, random = np.full((300, 3, 1), 6), rng.binomial(8, 0.5, (300, 3, 1))
    assert welch_t(fixed, random) == close_to(scipy_t(fixed, random))
    assert sums_of(fixed, random).varies()


def test_shards_merge_exactly_after_a_trip_through_bytes(rng):
    fixed, random = rng.integers(0, 2**32, (2, 60, 4))
    merged = _native.Sums(2)
    for shard in rng.permutation(6):
        sent = sums_of(fixed[shard::6], random[shard::6], observers=2).to_bytes()
        merged.merge(_native.Sums.from_bytes(sent))
    assert merged.to_bytes() == sums_of(fixed, random, observers=2).to_bytes()


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda sums: sums.add(0, [1, 2, 3]), "expected 2 samples a cycle"),
        (lambda sums: sums.add(2, [1, 2]), "expected group 0 or 1, got 2"),
        (lambda sums: sums.merge(_native.Sums(3)), "sums of 2 and 3 observers"),
        (lambda sums: sums.from_bytes(sums.to_bytes()[:-1]), "damaged sums"),
    ],
)
def test_sums_refuse_what_does_not_belong(misuse, message):
    sums = _native.Sums(2)
    with pytest.raises(ValueError, match=message):
        misuse(sums)
    assert sums.to_bytes() == _native.Sums(2).to_bytes()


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
