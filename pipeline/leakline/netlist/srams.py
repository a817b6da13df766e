"""Lowers the arrays that a variant calls SRAMs, whose reads and writes touch one word only.

Yosys's ``memory_map`` gives an array a tree of multiplexers for each read, and a chain of them
ahead of each word. In an SRAM those are helpers, so that only its words and its outputs are
observed. They are also held still away from the address, which lets the simulator skip them.
"""

import functools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from leakline.errors import InputError, suggest
from leakline.netlist.logic import AND, AND_NOT, HIGH, LOW, MUX, OR, SAME, Logic, Role
from leakline.netlist.operators import Cell, nets
from leakline.patterns import matches

__all__ = ["lower_srams"]

_CELL = re.compile(r"\$memory\\?(.+)\$(rdmux|wrmux)\[(\d+)\]\[(\d+)\]\[(\d+)\]\$\d+")
_WORDS_TOGETHER = 32

_Place = tuple[int, ...]
"""Port, level and position of a read's multiplexer. Word, port and bit of a write's."""


def lower_srams(
    logic: Logic, cells: Mapping[str, Cell], patterns: Sequence[str], top: str
) -> tuple[list[str], set[str]]:
    """The arrays that the patterns name, and the cells that it has lowered."""
    arrays = defaultdict[str, list[re.Match[str]]](list)
    for found in filter(None, map(_CELL.fullmatch, cells if patterns else ())):
        arrays[found[1]].append(found)
    chosen: set[str] = set()
    for pattern in patterns:
        # No star may stand for the top's name, or `*cache*` could take a whole `cached_core`.
        inner = pattern.removeprefix(f"{top}.")
        if not (named := [path for path in arrays if matches(path, [inner, f"{inner}.*"])]):
            message = f'has the SRAM "{pattern}", which is no array of {top} that has an address.'
            raise InputError(message + suggest(pattern, arrays), ("srams",))
        chosen.update(named)
    for path in sorted(chosen):
        for kind, lower in ("rdmux", _lower_reads), ("wrmux", _lower_writes):
            ours = (found for found in arrays[path] if found[2] == kind)
            lower(logic, {tuple(map(int, f.groups()[2:])): cells[f[0]] for f in ours})
    return sorted(chosen), {found[0] for path in chosen for found in arrays[path]}


def _lower_reads(logic: Logic, tree: Mapping[_Place, Cell]) -> None:
    on_path: dict[_Place, int] = {}
    for (port, level, position), cell in sorted(tree.items()):
        here, [bit] = on_path.get((port, level, position), HIGH), _port(cell, "S")
        select = _helper(logic, AND, here, bit)
        on_path[port, level + 1, 2 * position] = _helper(logic, AND_NOT, here, bit)
        on_path[port, level + 1, 2 * position + 1] = select
        for target, net in _multiplex(logic, cell, _port(cell, "B"), select):
            # The output is a buffer, which stays even if a constant address folds the tree.
            logic.copy(target, net if level else logic.gate(SAME, [net], "", Role.CELL))


def _lower_writes(logic: Logic, chains: Mapping[_Place, Cell]) -> None:
    groups = defaultdict[tuple[int, ...], list[Cell]](list)
    for (word, _, _), cell in chains.items():
        groups[word // _WORDS_TOGETHER, *_port(cell, "B")].append(cell)
    for (_, *data), group in groups.items():
        selects = [_port(cell, "S")[0] for cell in group]
        written = functools.reduce(functools.partial(_helper, logic, OR), selects, LOW)
        gated = [_helper(logic, AND, bit, written) for bit in data]
        for cell, select in zip(group, selects, strict=True):
            for target, net in _multiplex(logic, cell, gated, select):
                logic.copy(target, net)


def _multiplex(
    logic: Logic, cell: Cell, chosen: Sequence[int], select: int
) -> Iterator[tuple[int, int]]:
    """Each of the cell's outputs, with the net that computes it."""
    for target, *pair in zip(_port(cell, "Y"), _port(cell, "A"), chosen, strict=True):
        yield target, _helper(logic, MUX, *pair, select)


def _helper(logic: Logic, table: int, *inputs: int) -> int:
    return logic.gate(table, inputs, "", Role.HELPER)


def _port(cell: Cell, name: str) -> list[int]:
    return nets(cell["connections"][name])
