"""The VCD reader alone, against pywellen on the same file."""

import functools
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import pywellen
from common import Ratio, in_turns, shard_of

from leakline import paths
from leakline.sim.session import TRACED, request
from leakline.store import Store
from leakline.waveforms.reading import Sampling, Waveforms

_TRACES = {"zkne": 200, "masked": 300}


def against_pywellen() -> Iterator[Ratio]:
    for name, traces in _TRACES.items():
        with tempfile.TemporaryDirectory() as folder:
            vcd = Path(folder, "run.vcd")
            _simulate(name, traces, vcd)
            ours, theirs = in_turns(
                functools.partial(_seconds, _read, vcd), functools.partial(_seconds, _load, vcd)
            )
            megabytes = vcd.stat().st_size / 1e6
        detail = f"{megabytes / ours:,.0f} and {megabytes / theirs:,.0f} MB a CPU second"
        yield Ratio(f"{name}: VCD reader / pywellen", theirs / ours, detail, least=5)


def _simulate(name: str, traces: int, vcd: Path) -> None:
    shard = shard_of(name)
    frames = shard.stimulus.generator(shard.simulator.program).frames(0, traces)
    with vcd.open("wb") as file:
        requests = request(TRACED, shard.stimulus, frames)
        shard.simulator.write_waveform(Store(paths.cache_dir()), requests, file)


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


def _seconds(work: Callable[[Path], None], vcd: Path) -> float:
    """CPU time, on a finer clock than ``cpu_seconds`` has."""
    before = time.process_time()
    work(vcd)
    return time.process_time() - before
