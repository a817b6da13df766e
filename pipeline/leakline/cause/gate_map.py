"""From a name in a netlist to the RTL that it stands for, and to the nets that feed it."""

import collections
import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from leakline.cause.source_map import Place, SourceMap
from leakline.netlist.gates import Gates, places, read, signal_nets
from leakline.store import Store

__all__ = ["GateMap", "named_after"]

_MOST_QUIET = 6
"""Gates and flip-flops in a row that a leak may cross unseen."""
_MOST_FEEDERS = 4
"""Of the leaks that reach one net, the earliest stand for all."""
_ROWS = 1 << 16
_NONE = np.iinfo(np.int32).max


def named_after(path: str) -> str | None:
    """``top.q`` for ``top.q.$3``, an unnamed gate that feeds it. None for any other name."""
    signal, mark, number = path.rpartition(".$")
    return signal if mark and number.isdecimal() else None


class GateMap:
    """Answers as a :class:`SourceMap` does. Leaks are followed through the gates themselves, as
    synthesis leaves few of the RTL's names and little of its structure."""

    def __init__(
        self, netlist: Mapping[str, Any], lines: Mapping[str, tuple[str, int]], rtl: SourceMap
    ) -> None:
        """``netlist`` is as the simulator reads it, and ``lines`` has what Yosys knew of places."""
        self._lines, self._rtl = lines, rtl
        self.nets: dict[str, list[int]] = {
            path: sorted({*nets} - {0, 1}) for path, nets in signal_nets(netlist).items()
        }
        """Of each signal, without the constants."""
        # Clocks and resets link nothing.
        inputs = {output: inputs for output, _, inputs, _ in netlist["gates"]}
        inputs |= {output: [data, value] for output, data, _, _, value, *_ in netlist["storage"]}
        self._stored = {output for output, *_ in netlist["storage"]}
        widest = max([1, *map(len, inputs.values())])
        self._inputs = np.zeros((len(netlist["weights"]), widest), np.int32)
        for output, nets in inputs.items():
            self._inputs[output, : len(nets)] = nets

    @classmethod
    def read(cls, store: Store, gates: Gates, rtl: SourceMap) -> "GateMap":
        return cls(read(store, gates.tree), places(store, gates), rtl)

    def origin(self, names: Iterable[str]) -> str:
        return self._rtl.origin(names)

    def is_register(self, path: str) -> bool:
        if self._in_rtl(path):
            return self._rtl.is_register(path)
        return not self._stored.isdisjoint(self.nets.get(path, ()))

    def is_wiring(self, path: str) -> bool:
        return self._in_rtl(path) and self._rtl.is_wiring(path)

    def signal(self, path: str) -> str:
        """The signal of the RTL that has this name, or else the nearest that it feeds."""
        for name in filter(None, (path, named_after(path))):
            if self._in_rtl(name):
                return name
        fed = (self._nearest.get(net) for net in self.nets.get(path, ()))
        return next(filter(None, fed), path)

    def place(self, path: str) -> Place | None:
        """A gate's own line, in the RTL or in a netlist file, and otherwise that of its signal."""
        if (line := self._lines.get(path)) and not self._in_rtl(path):
            return self._rtl.place_at(*line) or Place(*line, "")
        return self._rtl.place(self.signal(path)) or (line and Place(*line, ""))

    def feeders(self, names: Sequence[str], cycles: Sequence[int]) -> list[list[int]]:
        """For each leak, those that feed it and start no later. ``cycles`` must be rising."""
        nets = [self.nets[name] for name in names]
        # A net's leak is that of its driver, and not of a vector that gathers it with others.
        owner = np.full(len(self._inputs), _NONE, np.int32)
        for leak in sorted(range(len(names)), key=lambda n: (self.is_wiring(names[n]), n))[::-1]:
            owner[nets[leak]] = leak
        reaching = self._reaching(owner)
        found = (set(reaching[each].ravel().tolist()) | {*owner[each].tolist()} for each in nets)
        return [
            sorted(n for n in near - {leak, _NONE} if cycles[n] <= cycles[leak])
            for leak, near in enumerate(found)
        ]

    def _reaching(self, owner: np.ndarray) -> np.ndarray:
        """For each net, the earliest leaks that are a few gates ahead of it."""
        reaching = np.full((len(owner), _MOST_FEEDERS), _NONE, np.int32)
        for _ in range(_MOST_QUIET + 1):
            carried = np.column_stack([owner, reaching])
            rows = np.flatnonzero((carried.min(axis=1) < _NONE)[self._inputs].any(axis=1))
            for some in (rows[start : start + _ROWS] for start in range(0, len(rows), _ROWS)):
                leaks = np.sort(carried[self._inputs[some]].reshape(len(some), -1))
                leaks[:, 1:][leaks[:, 1:] == leaks[:, :-1]] = _NONE
                reaching[some] = np.sort(leaks)[:, :_MOST_FEEDERS]
        return reaching

    def _in_rtl(self, path: str) -> bool:
        return named_after(path) is None and self._rtl.span(path) is not None

    @functools.cached_property
    def _nearest(self) -> dict[int, str]:
        """By net, the first signal of the RTL that it reaches."""
        names = collections.defaultdict(list)
        for path in filter(self._in_rtl, self.nets):
            for net in self.nets[path]:
                names[net].append(path)
        origin = functools.cache(self.origin)
        nearest = {net: origin(tuple(paths)) for net, paths in names.items()}
        queue = collections.deque(nearest)
        while queue:
            net = queue.popleft()
            for source in self._inputs[net].tolist():
                if source > 1 and source not in nearest:
                    nearest[source] = nearest[net]
                    queue.append(source)
        return nearest
