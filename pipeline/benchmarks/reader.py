"""The VCD reader alone, against pywellen on the same file."""

import functools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pywellen
from common import Ratio, in_turns, own_cpu_seconds, shard_of

from leakline import paths
from leakline.store import Store
from leakline.waveforms.reading import Sampling, Waveforms

_TRACES = {"zkne": 200, "masked": 300}


def against_pywellen() -> Iterator[Ratio]:
    for name, traces in _TRACES.items():
        with tempfile.TemporaryDirectory() as folder:
            vcd = Path(folder, "run.vcd")
            _simulate(name, traces, vcd)
            ours, theirs = in_turns(
                functools.partial(own_cpu_seconds, _read, vcd),
                functools.partial(own_cpu_seconds, _load, vcd),
            )
            megabytes = vcd.stat().st_size / 1e6
        detail = f"{megabytes / ours:,.0f} and {megabytes / theirs:,.0f} MB a CPU second"
        yield Ratio(f"{name}: VCD reader / pywellen", theirs / ours, detail, least=5)


def _simulate(name: str, traces: int, vcd: Path) -> None:
    shard = shard_of(name)
    with vcd.open("wb") as file:
        shard.simulator.write_traces(Store(paths.cache_dir()), shard.stimulus, range(traces), file)


def _read(vcd: Path) -> None:
    """What ``leakline traces`` does."""
    [trace] = Waveforms([vcd], Sampling())
    assert trace.samples.any()


def _load(vcd: Path) -> None:
    """On one thread, as ours is, and each signal once however many names it has."""
    waveform = pywellen.Waveform(str(vcd), multi_threaded=False)
    variables = {variable.signal_ref: variable for variable in waveform.all_vars()}
    signals = [variable.signal for variable in variables.values()]
    assert any(map(len, signals))
