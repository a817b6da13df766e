"""The cost of the VCD path, against the model alone and against a Python script."""

import functools
import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import vcdvcd_script
from common import Ratio, acquire, cpu_seconds, in_turns, shard_of

from leakline import Cluster, paths
from leakline._native import Sums
from leakline.leakage.shards import Shard, Summed
from leakline.sim.session import TRACED, request
from leakline.store import Store

_TRACES = {"zkne": 3_000, "plain": 60_000, "masked": 3_000, "dom-and": 2_000_000}
_SCRIPT_TRACES = {"zkne": 40, "plain": 1_000, "masked": 60, "dom-and": 100_000}


def overhead() -> Iterator[Ratio]:
    for name, traces in _TRACES.items():
        shard = shard_of(name)
        with Cluster.local(1, pin=True) as cluster:
            acquire(cluster, shard, 16)
            ours, alone = in_turns(
                functools.partial(cpu_seconds, functools.partial(acquire, cluster, shard, traces)),
                functools.partial(_simulate, shard, _requests(shard, traces), os.devnull),
            )
        detail = f"{ours:.1f} s and {alone:.1f} s of CPU for {traces:,} traces"
        yield Ratio(f"{name}: whole path / model to /dev/null", ours / alone, detail, most=2)


def against_vcdvcd() -> Iterator[Ratio]:
    for name, few in _SCRIPT_TRACES.items():
        shard, many = shard_of(name), _TRACES[name]
        with Cluster.local(1, pin=True) as cluster, tempfile.TemporaryDirectory() as folder:
            expected = cluster.run(replace(shard, stop=few))
            script = functools.partial(_script, shard, Path(folder, "run.vcd"), few, expected)
            theirs = few / cpu_seconds(script)
            ours = many / cpu_seconds(functools.partial(acquire, cluster, shard, many))
        detail = f"{ours:,.0f} and {theirs:,.1f} traces a CPU second"
        yield Ratio(f"{name}: whole path / vcdvcd script", ours / theirs, detail, least=20)


def _script(shard: Shard, vcd: Path, traces: int, ours: Summed) -> None:
    """The two must agree in every column."""
    _simulate(shard, _requests(shard, traces), vcd)
    groups = shard.stimulus.generator(shard.simulator.program).groups(0, traces)
    t = vcdvcd_script.welch_t(vcd, np.frombuffer(groups, np.uint8), ours.observers)
    expected = np.frombuffer(Sums.from_bytes(ours.sums).welch_t())
    np.testing.assert_allclose(t.ravel(), expected, rtol=1e-9, atol=1e-9)


def _requests(shard: Shard, traces: int) -> bytes:
    """The stimulus is made beforehand, and so is free for the other side."""
    generator, batch = shard.stimulus.generator(shard.simulator.program), 4096
    frames = (
        generator.frames(start, min(start + batch, traces)) for start in range(0, traces, batch)
    )
    return b"".join(request(TRACED, shard.stimulus, each) for each in frames)


def _simulate(shard: Shard, requests: bytes, vcd: Path | str) -> float:
    """The simulator's own CPU time."""
    before = sum(os.times()[2:4])
    with Path(vcd).open("wb") as file:
        shard.simulator.write_waveform(Store(paths.cache_dir()), requests, file)
    return sum(os.times()[2:4]) - before
