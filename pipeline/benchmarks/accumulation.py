"""From traces in memory to t, against SCALib's ``Ttest`` on one thread."""

import functools
from collections.abc import Iterator

import numpy as np
from common import Ratio, in_turns, own_cpu_seconds
from numpy.typing import NDArray
from scalib.config import Config, ThreadPool
from scalib.metrics import Ttest

from leakline._native import Sums

# Traces and samples a trace.
SIZES = ((40_000, 1_000), (8_000, 5_000))
_ROUNDS = 31  # Each is over in a tenth of a second.


def noisy_traces(count: int, length: int) -> tuple[NDArray[np.uint8], NDArray[np.int16]]:
    """Groups, and toggle counts: each cycle's own level, 128 bits of data, a leak, and noise."""
    rng = np.random.default_rng(1)
    groups = rng.integers(0, 2, count, np.uint8)
    traces = rng.standard_normal((count, length), np.float32) * 20
    traces += np.bitwise_count(rng.integers(0, 2**64, (2, count, length), np.uint64)).sum(
        0, np.uint8
    )
    traces += rng.integers(200, 5_000, length)
    traces[:, ::50] += groups[:, None]
    return groups, traces.round().astype(np.int16)


def _ours(order: int, groups: bytes, traces: NDArray[np.uint32]) -> list[NDArray[np.float64]]:
    sums = Sums(1, order)
    sums.add_many(groups, traces)
    return [np.frombuffer(sums.welch_t(k)) for k in range(1, order + 1)]


def _theirs(
    order: int, groups: NDArray[np.uint16], traces: NDArray[np.int16]
) -> NDArray[np.float64]:
    test = Ttest(d=order)
    test.fit_u(traces, groups)
    return test.get_ttest()


def against_scalib() -> Iterator[Ratio]:
    """Each gets the traces in its own type, and gives t at every order up to the one named."""
    one_thread = Config(threadpool=ThreadPool(1), show_progress=False)
    for count, length in SIZES:
        groups, traces = noisy_traces(count, length)
        words = traces.astype(np.uint32)
        for order in (1, 2, 3):
            ours = functools.partial(_ours, order, groups.tobytes(), words)
            theirs = functools.partial(_theirs, order, groups.astype(np.uint16), traces)
            with one_thread.activate():
                # SCALib divides a variance by n, not n − 1.
                np.testing.assert_allclose(ours()[0], theirs()[0], rtol=2 / count, atol=1e-9)
                mine, other = in_turns(
                    functools.partial(own_cpu_seconds, ours),
                    functools.partial(own_cpu_seconds, theirs),
                    _ROUNDS,
                )
            yield Ratio(
                f"order {order} against SCALib, {count:,} × {length:,}",
                other / mine,
                f"{mine / traces.size * 1e9:.2f} and {other / traces.size * 1e9:.2f} ns a sample",
                least=1,
            )
