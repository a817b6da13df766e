"""The size of shards, on a clock of the test's own."""

import pytest

from leakline.sharding import Pace, Sizer


def settled(start, each, first=256):
    """The seconds of the twentieth shard."""
    sizer, traces = Sizer(Pace(first, bytes_a_second=1)), first
    for _ in range(20):
        traces = sizer.after(traces, start + each * traces, 0)
    return start + each * traces


@pytest.mark.parametrize("each", [1e-5, 1e-2, 1.0])
def test_a_shard_takes_two_seconds(each):
    assert settled(0, each) == pytest.approx(2, rel=0.01)


@pytest.mark.parametrize("start", [1.0, 1.9, 2.1, 30.0])
def test_a_slow_start_takes_under_half_of_a_shard(start):
    assert 2 * start < settled(start, 1e-2) <= 3.01 * start
