"""The exact sums against NumPy, SciPy and SCALib. The crate has property tests of the merge."""

import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from scalib.metrics import Ttest
from scipy import stats

from leakline._native import Sums

# Between them, these need each kernel and each width of integer.
SAMPLES = {
    "bits": lambda rng, size: rng.integers(0, 2, size),
    "sparse": lambda rng, size: rng.poisson(0.05, size),
    "mean of 5,000": lambda rng, size: 5000 + rng.binomial(8, 0.5, size),
    "noisy": lambda rng, size: rng.normal(5000, 300, size).astype(int),
    "above 32,767": lambda rng, size: rng.integers(32_768, 200_000, size),
    "rare spikes": lambda rng, size: rng.poisson(3, size) + 10**6 * (rng.random(size) < 0.01),
    "29 bits": lambda rng, size: rng.integers(0, 2**29, size),
}


def sums_of(fixed, random, observers=1, **shape):
    sums = Sums(observers, **shape)
    for group, traces in enumerate((fixed, random)):
        for trace in traces:
            sums.add(group, np.ravel(trace).tolist())
    return sums


def welch_t(fixed, random, observers=1):
    """A row for each cycle."""
    return np.frombuffer(sums_of(fixed, random, observers).welch_t()).reshape(-1, observers)


def centred(fixed, random):
    mean = np.concatenate([fixed, random]).astype(np.longdouble).mean(axis=0)
    return fixed - mean, random - mean


def numpy_t(a, b):
    error = np.sqrt(a.var(axis=0, ddof=1) / len(a) + b.var(axis=0, ddof=1) / len(b))
    return ((a.mean(axis=0) - b.mean(axis=0)) / error).astype(float)


def order_t(fixed, random, order):
    return numpy_t(*(x**order for x in centred(fixed, random)))


def pair_t(fixed, random, i, j):
    return numpy_t(*(x[:, i] * x[:, j] for x in centred(fixed, random)))


def exact_t(fixed, random, order):
    """For one column, in fractions."""
    mean = Fraction(sum(fixed) + sum(random), len(fixed) + len(random))
    a, b = (np.array([(x - mean) ** order for x in group]) for group in (fixed, random))
    difference = a.sum() / len(a) - b.sum() / len(b)
    variance = sum(((y - y.sum() / len(y)) ** 2).sum() / (len(y) - 1) / len(y) for y in (a, b))
    square = difference**2 / variance
    size = float((Decimal(square.numerator) / square.denominator).sqrt())
    return size if difference > 0 else -size


def scipy_t(fixed, random):
    return stats.ttest_ind(fixed, random, equal_var=False).statistic


def close_to(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-9)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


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
    merged = Sums(2)
    for shard in rng.permutation(6):
        sent = sums_of(fixed[shard::6], random[shard::6], observers=2).to_bytes()
        merged.merge(Sums.from_bytes(sent))
    assert merged.to_bytes() == sums_of(fixed, random, observers=2).to_bytes()


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda sums: sums.add(0, [1, 2, 3]), "expected 2 samples a cycle"),
        (lambda sums: sums.add(2, [1, 2]), "expected group 0 or 1, got 2"),
        (lambda sums: sums.merge(Sums(3)), "sums of 2 and 3 observers"),
        (lambda sums: sums.merge(Sums(2, 3)), "sums of order 1 and of order 3"),
        (lambda sums: sums.merge(Sums(2, pairs=True)), "order 1 and of order 1 with pairs"),
        (lambda sums: sums.welch_t(2), "expected an order from 1 to 1, got 2"),
        (lambda sums: sums.welch_t(0), "expected an order from 1 to 1, got 0"),
        (lambda sums: sums.pair_t(), "these sums have no pairs"),
        (lambda sums: Sums(2, 33), "expected an order from 1 to 32, got 33"),
        (lambda sums: Sums(0), "expected at least one observer"),
        (lambda sums: sums.add_many(b"\0\2", bytes(16)), "expected group 0 or 1, got 2"),
        (lambda sums: sums.add_many(b"\0\1", bytes(24)), "2 traces of one length, got 6 samples"),
        (lambda sums: sums.add_many(b"", bytes(8)), "0 traces of one length, got 2 samples"),
        (lambda sums: sums.add_many(b"\0", bytes(9)), "whole, C-contiguous 32-bit words"),
        (lambda sums: sums.add_many(b"\0", np.ones(4, np.uint32)[::2]), "C-contiguous"),
        (lambda sums: sums.add_many(b"\0", np.ones(2, np.int32)), "as uint32 or bytes"),
        (lambda sums: sums.add_many(b"\0", np.ones(2, ">u4")), "as uint32 or bytes"),
        (lambda sums: sums.add_many(b"\0", np.ones((1, 8), np.uint8)), "as uint32 or bytes"),
        (lambda sums: sums.from_bytes(sums.to_bytes()[:-1]), "damaged sums"),
    ],
)
def test_sums_refuse_what_does_not_belong(misuse, message):
    sums = Sums(2)
    with pytest.raises(ValueError, match=message):
        misuse(sums)
    assert sums.to_bytes() == Sums(2).to_bytes()


@pytest.mark.parametrize("highest", [1, 2, 3, 4, 5, 6, 7])
@pytest.mark.parametrize("kind", SAMPLES)
def test_each_order_is_numpys(rng, kind, highest):
    fixed, random = SAMPLES[kind](rng, (300, 7, 3)), SAMPLES[kind](rng, (411, 7, 3))
    sums = sums_of(fixed, random, observers=3, order=highest)
    for order in range(1, highest + 1):
        expected = order_t(fixed, random, order).ravel()
        assert np.frombuffer(sums.welch_t(order)) == close_to(expected)


@pytest.mark.parametrize(("low", "high"), [(0, 3), (5000, 5009), (2**32 - 9, 2**32), (0, 2**32)])
def test_high_orders_are_exact_beyond_the_range_of_doubles(rng, low, high):
    fixed, random = (rng.integers(low, high, size).tolist() for size in (70, 45))
    sums = Sums.from_bytes(sums_of(fixed, random, order=32).to_bytes())
    for order in (1, 2, 3, 4, 9, 31, 32):
        expected = exact_t(fixed, random, order)
        assert np.frombuffer(sums.welch_t(order)).item() == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize("kind", SAMPLES)
def test_each_pair_of_cycles_is_numpys(rng, kind):
    fixed, random = SAMPLES[kind](rng, (300, 5, 3)), SAMPLES[kind](rng, (411, 5, 3))
    sums = sums_of(fixed, random, observers=3, pairs=True)
    expected = [pair_t(fixed, random, i, j) for j in range(5) for i in range(j)]
    assert np.frombuffer(sums.pair_t()) == close_to(np.ravel(expected))


@pytest.mark.parametrize("kind", ["mean of 5,000", "above 32,767"])
def test_orders_pairs_and_moments_are_over_the_traces_that_reach_them(rng, kind):
    groups = [[SAMPLES[kind](rng, (rng.integers(7), 2)) for _ in range(200)] for _ in range(2)]
    sums = sums_of(*groups, observers=2, order=4, pairs=True)
    reaching = [
        [np.array([trace[: j + 1] for trace in traces if len(trace) > j]) for traces in groups]
        for j in range(6)
    ]
    for order in range(1, 5):
        expected = [order_t(*both, order)[-1] for both in reaching]
        assert np.frombuffer(sums.welch_t(order)) == close_to(np.ravel(expected))
    expected = [pair_t(*reaching[j], i, j) for j in range(6) for i in range(j)]
    assert np.frombuffer(sums.pair_t()) == close_to(np.ravel(expected))
    for group in (0, 1):
        means, variances = map(np.frombuffer, sums.moments(group))
        columns = [both[group][:, -1] for both in reaching]
        assert means == close_to(np.ravel([x.mean(axis=0) for x in columns]))
        assert variances == close_to(np.ravel([x.var(axis=0, ddof=1) for x in columns]))


def test_moments_are_0_where_too_few_traces_give_them():
    sums = sums_of([[1, 5], [3]], [[0, 0, 9]])
    assert [np.frombuffer(x).tolist() for x in sums.moments(0)] == [[2, 5, 0], [2, 0, 0]]


def test_constant_columns_give_0_or_an_infinity_at_every_order_and_pair():
    sums = sums_of([[0, 5000, 5001, 7]] * 20, [[0, 5000, 5000, 9]] * 30, order=4, pairs=True)
    for order in range(1, 5):
        expected = [0, 0, math.inf, (-1) ** order * math.inf]
        assert np.frombuffer(sums.welch_t(order)).tolist() == expected
    assert np.frombuffer(sums.pair_t()).tolist() == [0, 0, 0, 0, 0, -math.inf]


def test_a_constant_group_is_tested_against_the_spread_of_the_other_at_every_order(rng):
    fixed, random = np.full((300, 3), 5004), SAMPLES["mean of 5,000"](rng, (300, 3))
    sums = sums_of(fixed, random, order=4)
    for order in range(1, 5):
        assert np.frombuffer(sums.welch_t(order)) == close_to(order_t(fixed, random, order))


def test_two_shares_leak_only_at_second_order_or_in_pairs(rng):
    masks = rng.integers(0, 2, (2, 2000))
    secrets = np.array([np.zeros(2000, int), rng.integers(0, 2, 2000)])
    shares = np.stack([masks, masks ^ secrets], axis=-1)
    apart, together = sums_of(*shares, pairs=True), sums_of(*shares.sum(axis=-1), order=2)
    assert np.abs(np.frombuffer(apart.welch_t() + together.welch_t())).max() < 4.5
    assert np.frombuffer(apart.pair_t() + together.welch_t(2)).min() > 20


def test_first_order_is_scalibs_on_noisy_traces(rng):
    groups = rng.integers(0, 2, 3000, np.uint16)
    traces = rng.normal(1000 + groups[:, None] * np.arange(40) / 4, 30).round()
    theirs = Ttest(d=1)
    theirs.fit_u(traces.astype(np.int16), groups)
    sums = Sums(1)
    sums.add_many(groups.astype(np.uint8).tobytes(), traces.astype(np.uint32))
    # SCALib divides a variance by n, and Welch by n − 1.
    n = np.bincount(groups)
    variances = np.array([np.frombuffer(sums.moments(group)[1]) for group in (0, 1)])
    correction = np.sqrt((1 / n) @ variances / (((n - 1) / n**2) @ variances))
    assert np.frombuffer(sums.welch_t()) * correction == close_to(theirs.get_ttest()[0])


@pytest.mark.parametrize(
    "given", [np.asarray, bytes, memoryview, lambda x: memoryview(b"?" + x.tobytes())[1:]]
)
def test_many_traces_at_once_are_the_same_as_one_at_a_time(rng, given):
    groups, traces = rng.integers(0, 2, 200, np.uint8), rng.integers(0, 999, (200, 4, 3), np.uint32)
    many = Sums(3, order=2, pairs=True)
    single = many.empty_like()
    many.add_many(groups.tobytes(), given(traces))
    for group, trace in zip(groups, traces, strict=True):
        single.add(group, trace.ravel())
    listed = sums_of(traces[groups == 0], traces[groups == 1], 3, order=2, pairs=True)
    assert many.to_bytes() == single.to_bytes() == listed.to_bytes()
    assert (single.observers, single.order, single.pairs) == (3, 2, True)


def test_sums_that_would_be_too_large_are_refused_before_they_are_made():
    sums = sums_of([[1, 2]], [], observers=2, pairs=True)
    before = sums.to_bytes()
    message = r"order 1 with pairs over 1000000 cycles and 2 observers need 192\d{12} bytes"
    with pytest.raises(MemoryError, match=message + ", and the limit is 1073741824"):
        sums.add_many(b"\0", bytes(8_000_000))
    assert sums.to_bytes() == before


def test_the_limit_on_memory_holds_however_traces_arrive():
    small, long = Sums(1, most_bytes=10_000).empty_like(), sums_of([range(1000)], [])
    for arrive in (
        lambda: small.add(0, range(1000)),
        lambda: small.merge(long),
        lambda: Sums.from_bytes(long.to_bytes(), most_bytes=10_000),
    ):
        with pytest.raises(MemoryError, match="1000 cycles and 1 observers need"):
            arrive()
    assert small.to_bytes() == Sums(1).to_bytes()


def test_bytes_are_few_for_constant_and_narrow_columns(rng):
    constant, narrow = np.full((2, 500, 100), 5000), SAMPLES["mean of 5,000"](rng, (2, 500, 100))
    assert len(sums_of(*constant, order=4).to_bytes()) < 4 * 100
    assert len(sums_of(*narrow, order=2).to_bytes()) < 20 * 100
