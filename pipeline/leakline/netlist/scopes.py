"""Follows a scope from the RTL into a netlist whose modules synthesis has flattened.

Only names tie the two together. A net that has the same name in both is taken to be the same.
"""

import functools
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from leakline import _native
from leakline.cause.gate_map import named_after
from leakline.cause.source_map import SourceMap
from leakline.netlist import gates
from leakline.netlist.logic import HIGH
from leakline.stages.base import Stage, Workspace
from leakline.stages.sources import Sources
from leakline.store import Tree

__all__ = ["FollowScope", "Followed"]


@dataclass(frozen=True)
class Followed:
    joined: tuple[str, ...]
    """The signals outside the scope that hold its inputs, or gates that may do its work."""


@dataclass(frozen=True)
class FollowScope(Stage[Followed]):
    scope: tuple[str, ...]
    written: Tree
    """The gates of the RTL as it is written."""
    synthesised: Tree
    names: Tree
    """What ``MapSources`` made of ``sources``."""
    sources: Sources

    output = Followed
    code = (
        *("netlist/scopes.py", "netlist/gates.py", "netlist/logic.py", "_native*.so"),
        *("cause/circuit.py", "cause/gate_map.py", "cause/intervals.py", "cause/source_map.py"),
    )

    def run(self, space: Workspace) -> Followed:
        written, synthesised = (
            _Graph(gates.read(space.store, tree), self.scope)
            for tree in (self.written, self.synthesised)
        )
        places = SourceMap.read(space.store, self.names, self.sources)
        return Followed(synthesised.names_for(_counterparts(written, synthesised, places)))


class _Graph:
    def __init__(self, netlist: Mapping[str, Any], scope: Sequence[str]) -> None:
        self.signals = gates.signal_nets(netlist)
        self.covered = set(_native.covered(scope, [*self.signals]))
        self.inside = {net for path in self.covered for net in self.signals[path] if net > HIGH}
        self.stored = {output for output, *_ in netlist["storage"]}
        self._weights = netlist["weights"]
        self._inputs: dict[int, list[int]] = {gate[0]: gate[2] for gate in netlist["gates"]}
        self._inputs |= {output: pins for output, *pins, _, _ in netlist["storage"]}
        self._readers = defaultdict[int, list[int]](list)
        for output in self._inputs:
            for net in self.inputs(output):
                self._readers[net].append(output)
        self.holders = defaultdict[int, list[str]](list)
        for path, nets in self.signals.items():
            for net in set(nets):
                self.holders[net].append(path)

    def inputs(self, net: int) -> list[int]:
        """Of the cell that drives it."""
        return [each for each in self._inputs.get(net, ()) if each > HIGH]

    def readers(self, net: int) -> Sequence[int]:
        return self._readers.get(net, ())

    def storage_of(self, net: int) -> Iterator[int]:
        """The flip-flop or latch that it repeats through buffers and inverters, if there is one."""
        while net not in self.stored and len(inputs := self.inputs(net)) == 1:
            [net] = inputs
        yield from {net} & self.stored

    def names_for(self, nets: set[int]) -> tuple[str, ...]:
        """The narrowest signal of each net that counts and that the scope lacks."""
        lacking = (net for net in nets - self.inside if self._weights[net])
        narrowest = (min((len(self.signals[p]), p) for p in self.holders[net]) for net in lacking)
        return tuple(sorted({path for _, path in narrowest}))


def _counterparts(written: _Graph, synthesised: _Graph, places: SourceMap) -> set[int]:
    """The nets of ``synthesised`` that stand for the scope's, or may do the work of its gates."""
    same = defaultdict[int, set[int]](set)
    for theirs, ours in _namesakes(written, synthesised):
        same[theirs].add(ours)
        if theirs in written.stored:
            same[theirs].update(synthesised.storage_of(ours))

    def kept(nets: Iterable[int]) -> set[int]:
        return {ours for net in nets for ours in same.get(net, ())}

    @functools.cache
    def is_given(names: tuple[str, ...]) -> bool:
        entered = any(name in written.covered and places.is_input(name) for name in names)
        return entered and places.origin(names) not in written.covered

    logic = {
        n for n in written.inside if written.inputs(n) and not is_given((*written.holders[n],))
    }
    registers = written.stored & same.keys()
    after = {net for net in logic if net in same}
    after |= _walk(logic - after, written.readers, same) & same.keys()
    before = _walk(logic, written.inputs, same) - logic

    # Synthesis may bypass a net that it keeps, and share equal gates with another module.
    feeding = _walk(after, written.inputs, registers)
    stops = kept(before | (feeding & registers))
    cone = kept(after) | _walk(kept(after), synthesised.inputs, stops)
    behind = _walk(logic, written.inputs, registers)
    # A register that the RTL lacks may be a clone of any.
    starts = kept(behind) | (synthesised.stored - kept(registers))
    fed = _walk(starts, synthesised.readers, kept(registers & (feeding | after)))
    return (cone & fed) - stops - kept(registers & after) | kept(written.inside)


def _namesakes(first: _Graph, second: _Graph) -> Iterator[tuple[int, int]]:
    """Unnamed gates are numbered anew in each netlist."""
    for path, nets in first.signals.items():
        others = second.signals.get(path, ())
        if len(others) == len(nets) and not named_after(path):
            yield from (pair for pair in zip(nets, others, strict=True) if min(pair) > HIGH)


def _walk(
    starts: Iterable[int], step: Callable[[int], Iterable[int]], stops: Container[int]
) -> set[int]:
    """The nets that one step or more reach, up to and including ``stops``."""
    pending, reached = list(starts), set()
    while pending:
        for net in step(pending.pop()):
            if net not in reached:
                reached.add(net)
                if net not in stops:
                    pending.append(net)
    return reached
