"""The attacks' ciphers and statistics, against cryptography, NumPy and SciPy."""

import math

import numpy as np
import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from scipy import stats

from leakline.attacks import ciphers, statistics
from leakline.attacks.analyses import Snr
from leakline.attacks.shards import ClassShard, Traces
from leakline.attacks.sums import Histograms, Products
from leakline.attacks.targets import Aes, Sm4
from leakline.result import AttackResult
from leakline.sim.view import View


@pytest.fixture
def random():
    return np.random.default_rng(0)


def encrypt(algorithm, key, blocks):
    encryptor = Cipher(algorithm(key.tobytes()), modes.ECB()).encryptor()
    return np.frombuffer(encryptor.update(blocks.tobytes()), np.uint8).reshape(-1, 16)


def cut(samples, lengths):
    return np.where(np.arange(samples.shape[1]) < lengths[:, None], samples, 0)


def summed(kind, labels, samples, lengths=None, pieces=(slice(None),)):
    lengths = np.full(len(samples), samples.shape[1]) if lengths is None else lengths
    total = kind()
    for piece in pieces:
        some = cut(samples, lengths)[piece, : lengths[piece].max()]
        total.merge(kind.of(labels[..., piece], some, lengths[piece]))
    return total


def one_hot(classes):
    return (classes == np.arange(256)[:, None]).astype(np.uint8)


def test_the_aes_tables_and_key_schedule_encrypt_as_cryptography_does(random):
    key, blocks = (
        random.integers(256, size=16, dtype="u1"),
        random.integers(256, size=(64, 16), dtype="u1"),
    )
    state, round_key = blocks ^ key, key.copy()
    for constant in (1, 2, 4, 8, 16, 32, 64, 128, 0x1B):
        round_key[:4] ^= ciphers.AES_SBOX[np.roll(round_key[12:], -1)] ^ np.uint8(
            [constant, 0, 0, 0]
        )
        round_key = np.bitwise_xor.accumulate(round_key.reshape(4, 4)).ravel()
        words = np.ascontiguousarray(ciphers.AES_COLUMN[state[:, ciphers.AES_SHIFT_ROWS]])
        shares = words.view(np.uint8).reshape(-1, 4, 4, 4)
        rows = [np.roll(shares[:, :, row], row, axis=-1) for row in range(4)]
        state = np.bitwise_xor.reduce(rows).reshape(-1, 16) ^ round_key
    ciphertext = encrypt(algorithms.AES, key, blocks)
    shifted = state[:, ciphers.AES_SHIFT_ROWS]
    assert (ciphers.AES_SBOX[shifted] ^ ciphers.aes_last_key(key) == ciphertext).all()

    target, batch = Aes("c", last=True, distance=True), {"c": ciphertext}
    right = target.hypotheses(batch, (), None)[np.arange(16), target.parts(key)]
    assert (np.bitwise_count(state ^ ciphertext)[:, ciphers.AES_SHIFT_ROWS] == right.T).all()
    assert (target.intermediates(ciphertext, key) == shifted).all()


def test_sm4_encrypts_as_cryptography_does(random):
    key, blocks = (
        random.integers(256, size=16, dtype="u1"),
        random.integers(256, size=(64, 16), dtype="u1"),
    )
    state, outputs = blocks, []
    for round_key in ciphers.sm4_round_keys(key).reshape(32, 4):
        output, state = ciphers.sm4_round(state, round_key)
        outputs.append(output)
    ciphertext = encrypt(algorithms.SM4, key, blocks)
    assert (state.reshape(-1, 4, 4)[:, ::-1].reshape(-1, 16) == ciphertext).all()
    assert (
        Sm4("c", True, False).intermediates(ciphertext, key) == np.hstack(outputs[:-5:-1])
    ).all()


@pytest.mark.parametrize("cipher", [Aes, Sm4])
@pytest.mark.parametrize("last", [False, True])
def test_the_parts_give_back_the_key(random, cipher, last):
    target, keys = cipher("text", last, False), random.integers(256, size=(5, 16), dtype="u1")
    for key, parts in zip(keys, target.parts(keys), strict=True):
        assert target.key(tuple(parts.tolist())) == key.tobytes().hex()


@pytest.mark.parametrize("mean", [0, 5000, 2**32 - 1000])
def test_correlation_agrees_with_numpy_over_the_traces_that_reach_each_cycle(random, mean):
    hypotheses = random.integers(256, size=(300, 600), dtype="u1")
    hypotheses[7] = 3
    small = random.integers(20, size=(600, 6)) + hypotheses[:6].T // 16
    small[:, 1] = 9
    lengths = random.permutation([3] * 300 + [5] * 250 + [6] * 50)
    found = statistics.correlations(summed(Products, hypotheses, small + mean, lengths))
    for cycle in (0, 2, 3, 4):
        there, varying = lengths > cycle, np.arange(300) != 7
        expected = np.corrcoef(small[there, cycle], hypotheses[varying][:, there])[0, 1:]
        assert found[varying, cycle] == pytest.approx(expected, abs=1e-9)
    assert not found[7].any()
    assert not found[:, [1, 5]].any(), "one is constant, and only 50 traces reach the other"


def test_sums_are_the_same_however_the_traces_are_split(random):
    samples, lengths = random.integers(2**32, size=(400, 9)), np.sort(random.integers(10, size=400))
    hypotheses, groups = (
        random.integers(256, size=(5, 400), dtype="u1"),
        random.integers(2, size=400),
    )
    pieces = [slice(a, a + 25) for a in random.permutation(range(0, 400, 25))]
    whole, split = (
        summed(Products, hypotheses, samples, lengths, p) for p in ([slice(400)], pieces)
    )
    exact = cut(samples, lengths).astype(object)
    assert (split.hx == hypotheses.astype(object) @ exact).all()
    assert (split.x == [exact.sum(0), (exact * exact).sum(0)]).all()
    assert (statistics.correlations(whole) == statistics.correlations(split)).all()
    whole, split = (
        summed(Histograms, groups, samples % 7, lengths, p) for p in ([slice(400)], pieces)
    )
    assert all((whole.table(cycle) == split.table(cycle)).all() for cycle in range(9))


def test_ties_count_against_the_attacker():
    scores = np.array([[0.5, 0.9, 0.1], [0.9, 0.9 - 1e-15, 0.1], [0, 0, 0]])
    assert statistics.ranks(scores, (1, 0, 0)) == [1, 2, 3]


def test_snr_and_its_limit_are_those_of_the_analysis_of_variance(random):
    classes = random.integers(40, size=1000)
    samples = np.c_[random.integers(50, size=1000) + classes // 4, classes, classes * 0] + 40_000
    measured = statistics.snr(summed(Products, one_hot(classes), samples))
    f = stats.f_oneway(*(samples[classes == each, 0] for each in range(40))).statistic
    assert measured.values[0] == pytest.approx([f * 39 / 960, 1e6, 0], rel=1e-9)
    assert measured.limits == pytest.approx(stats.f.isf(1e-5 / 3, 39, 960) * 39 / 960, rel=1e-6)


def test_chi2_agrees_with_scipy_and_sees_a_difference_in_spread_alone(random):
    groups = random.integers(2, size=4000)
    narrow, wide = random.binomial(8, 0.5, 4000), 2 * random.binomial(4, 0.5, 4000)
    samples = np.c_[
        random.integers(5, size=4000), np.where(groups, narrow, wide), groups, groups * 0
    ]
    measured = statistics.chi2(summed(Histograms, groups, samples))
    table = stats.contingency.crosstab(samples[:, 0], groups).count
    assert measured.values[0, 0] == pytest.approx(-math.log10(stats.chi2_contingency(table).pvalue))
    assert (measured.values > measured.limits).tolist() == [[False, True, True, False]]
    # Far below the smallest double. With one degree of freedom, χ² is a normal variable squared.
    log_p = math.log(2) + stats.norm.logsf(math.sqrt(4000))
    assert measured.values[0, 2] == pytest.approx(-log_p / math.log(10), rel=1e-9)


def test_sparse_cells_are_pooled_and_raise_no_alarm(random):
    table = np.array([[1, 0], [0, 2], [12, 9], [30, 28], [0, 4], [0, 0]])
    assert statistics.pooled(table).tolist() == [[13, 11], [30, 32]]
    groups, samples = random.integers(2, size=4000), random.integers(1 << 14, size=(4000, 100))
    surprise = statistics.chi2(summed(Histograms, groups, samples)).values[0]
    assert stats.kstest(10**-surprise, "uniform").pvalue > 0.01


def test_a_crossing_by_a_few_rare_toggles_is_not_found_unless_it_recurs(random, monkeypatch):
    classes = random.integers(256, size=2000)
    rare = np.zeros((2000, 1), np.int64)
    rare[np.flatnonzero(classes == 0)[:3]] = 1
    chance, other = (summed(Products, one_hot(classes), x) for x in (rare, np.roll(rare, 1)))
    blank = AttackResult(name="it", kind="snr", target="a byte", traces=2000, found=False)
    traces = Traces(None, None, View(), ((7, 9),), ())
    analysis = Snr(blank, ClassShard(traces=traces, classes=None, parts=1))

    def judge(*sums):
        acquired = iter(sums)
        monkeypatch.setattr(Snr, "_acquire", lambda *_: next(acquired))
        result = analysis._judge(None, None)
        assert (result.peak > result.threshold, result.peak_cycle) == (result.found, 7)
        return result.found, result.suspect

    assert judge(other) == (False, False)
    assert judge(chance, other) == (False, True)
    assert judge(chance, chance) == (True, False)
