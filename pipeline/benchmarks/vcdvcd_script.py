"""TVLA as a team would script it with vcdvcd, NumPy and SciPy."""

import signal
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from vcdvcd import VCDVCD, StreamParserCallbacks

# Importing vcdvcd makes any closed socket fatal, Dask's among them.
signal.signal(signal.SIGPIPE, signal.SIG_IGN)


class _Toggles(StreamParserCallbacks):  # type: ignore[misc]
    def __init__(self) -> None:
        self.values: dict[str, int] = {}
        self.times: list[int] = []
        self.signals: list[str] = []
        self.counts: list[int] = []

    def value(
        self, vcd: Any, time: int, value: str, identifier_code: str, cur_sig_vals: Any
    ) -> None:
        bits = int(value, 2)
        self.times.append(time)
        self.signals.append(identifier_code)
        self.counts.append((self.values.get(identifier_code, bits) ^ bits).bit_count())
        self.values[identifier_code] = bits


def welch_t(vcd: Path, groups: np.ndarray, modules: list[str]) -> np.ndarray:
    """By cycle and module. A trace has a time step for its first state and two for each cycle."""
    toggles = _Toggles()
    declared = VCDVCD(str(vcd), callbacks=toggles, store_tvs=False).data
    column = {code: index for index, code in enumerate(declared)}
    inside = np.zeros((len(column), len(modules)))
    row = {module: index for index, module in enumerate(modules)}
    for code, variable in declared.items():
        for parts in (name.split(".") for name in variable.references):
            scopes = (".".join(parts[:end]) for end in range(1, len(parts)))
            inside[column[code], [row[scope] for scope in scopes if scope in row]] = 1
    by_signal = csr_array((toggles.counts, (toggles.times, [column[s] for s in toggles.signals])))
    steps = (by_signal @ inside[: by_signal.shape[1]]).reshape(len(groups), -1, len(modules))
    traces = steps[:, 1::2] + steps[:, 2::2]
    fixed, random = traces[groups == 0], traces[groups == 1]
    spread = fixed.var(axis=0, ddof=1) / len(fixed) + random.var(axis=0, ddof=1) / len(random)
    difference = fixed.mean(axis=0) - random.mean(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.where(difference == 0, 0, difference / np.sqrt(spread))
