"""A design as gates, in the form that the netlist engine simulates."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from leakline.store import Store, Tree

__all__ = ["GATES", "PLACES", "Delays", "Gates", "Kind", "Weights", "places", "read", "signal_nets"]

GATES = "gates.json"
"""``gates/netlist.rs`` describes it."""
PLACES = "places.json"

Kind = Literal["rtl", "mapped", "file"]
Weights = Literal["unit", "load"]
Delays = Literal["unit", "library"]


@dataclass(frozen=True)
class Gates:
    tree: Tree
    """Holds :data:`GATES`."""
    gates: int
    """Not counting those inside a flip-flop or a latch."""
    storage: int
    """Flip-flops and latches."""
    notes: tuple[str, ...]
    kind: Kind
    weights: Weights
    delays: Delays


def read(store: Store, tree: Tree) -> dict[str, Any]:
    """The :data:`GATES` that a tree holds."""
    netlist: dict[str, Any] = json.loads((store.path(tree) / GATES).read_bytes())
    return netlist


def signal_nets(netlist: Mapping[str, Any]) -> dict[str, list[int]]:
    """By path, the net of each bit."""
    return {".".join([*each["scope"], each["name"]]): each["nets"] for each in netlist["signals"]}


def places(store: Store, gates: Gates) -> dict[str, tuple[str, int]]:
    """From a signal's path to the user's file and line, where they are known."""
    found = json.loads((store.path(gates.tree) / PLACES).read_bytes())
    return {path: (file, line) for path, (file, line) in found.items()}
