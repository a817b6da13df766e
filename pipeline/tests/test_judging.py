"""The rules of the verdict, on made-up traces."""

import numpy as np
import pytest
from scipy.stats import norm

from leakline._native import Sums
from leakline.leakage import statistics, verdict
from leakline.leakage.recorded import judge_recorded
from leakline.result import T_LIMIT, LeakageResult

BLANK = LeakageResult(name="t", verdict="inconclusive")


class Traces:
    """``shift(trace)`` is added to the fixed group's samples, which are otherwise the other's."""

    def __init__(self, shift=lambda trace: (0, 0), order=1, length=lambda trace: 2):
        self.observers, self.furthest = ["design"], 0
        self.shift, self.order, self.length = shift, order, length

    def sums(self, start, stop, ahead=0):
        sums, self.furthest = Sums(1, self.order), max(self.furthest, stop)
        for trace in range(start, stop):
            samples = [50 + trace // 2 * 7 % 10] * self.length(trace)
            if trace % 2 == 0:
                samples[:2] = np.add(samples[:2], self.shift(trace)).tolist()
            sums.add(trace % 2, samples)
        return sums


def judged(source, traces):
    return verdict.judge(BLANK, source, traces).result


@pytest.mark.parametrize("comparisons", [1, 2, 10**4, 10**9])
def test_the_threshold(comparisons):
    expected = max(4.5, norm.isf(1e-5 / 2 / comparisons))
    assert statistics.threshold(comparisons) == pytest.approx(expected)


def test_checkpoints_double_and_share_alpha():
    result = judged(Traces(), 10_000)
    assert [point.traces for point in result.checkpoints[3:]] == [2048, 4096, 8192, 10_000]
    assert (result.verdict, result.comparisons) == ("no-leak", 2 * 4)


def test_a_confirmed_leak_ends_the_test():
    source = Traces(lambda trace: (0, 1))
    result = judged(source, 100_000)
    assert (result.verdict, result.traces, source.furthest) == ("leak", 2048, 4096)
    assert [peak.cycle for peak in result.peaks] == [1]


@pytest.mark.parametrize("later", [(0, 0), (-1, 0), (0, 1)])
def test_a_crossing_must_recur_at_the_same_point_with_the_same_sign(later):
    assert (
        judged(Traces(lambda trace: (1, 0) if trace < 2000 else later), 2000).verdict
        == "inconclusive"
    )


def test_an_early_crossing_that_is_not_confirmed_is_ignored():
    result = judged(Traces(lambda trace: (trace < 2048, 0)), 16_000)
    assert result.checkpoints[3].max_t > result.checkpoints[3].threshold
    assert (result.verdict, result.traces) == ("no-leak", 16_000)


def test_a_higher_order_leak_does_not_hide_a_weaker_one_of_the_first():
    def shift(trace):
        return (20 if trace % 4 else -20), int(trace % 8 == 0)

    assert judged(Traces(shift, order=2), 2048).order == 2
    assert judged(Traces(shift, order=2), 30_000).order == 1


def test_two_constants_are_a_leak_and_one_is_nothing_to_test():
    class Constants(Traces):
        def sums(self, start, stop, ahead=0):
            sums = Sums(1)
            for trace in range(start, stop):
                sums.add(trace % 2, [5 + self.order * (trace % 2)])
            return sums

    result = judged(Constants(order=1), 1000)
    assert (result.verdict, result.max_t) == ("leak", T_LIMIT)
    assert LeakageResult.model_validate_json(result.model_dump_json()) == result
    with pytest.raises(verdict.NothingToTestError):
        judged(Constants(order=0), 1000)


def test_lengths_that_vary_alike_in_both_groups_are_noted():
    result = judged(Traces(length=lambda trace: 2 + trace // 2 % 2 + 5 * (trace < 20)), 2000)
    assert (result.verdict, len(result.t_trace.design)) == ("no-leak", 3)
    assert "Traces have 2 to 8 cycles" in result.notes[0]
    assert "Cycles from 3 on were not tested" in result.notes[1]


@pytest.mark.parametrize(
    ("shift", "expected"),
    [
        (lambda t: (0, 0), "no-leak"),
        (lambda t: (1, 0), "leak"),
        (lambda t: (t % 4 == 0, 0), "inconclusive"),
    ],
)
def test_recorded_traces_confirm_each_other(shift, expected):
    source = Traces(shift)
    assert (
        judge_recorded(BLANK, (source.sums(0, 2000), source.sums(2000, 4000)), ["design"]).verdict
        == expected
    )


def test_too_few_recorded_traces():
    with pytest.raises(verdict.NothingToTestError, match="there are 998"):
        judge_recorded(BLANK, (Traces().sums(0, 500), Traces().sums(0, 498)), ["design"])


def test_pairs_are_numbered_by_their_later_cycle():
    family = statistics.Family(2, 2, np.array([[1.0], [-5], [2], [0], [3], [0]]))
    assert [family.cycles(row) for row in range(6)] == [
        (0, 1),
        (0, 2),
        (1, 2),
        (0, 3),
        (1, 3),
        (2, 3),
    ]
    assert family.by_cycle().ravel().tolist() == [-5, 3, -5, 3]
