"""FuseSoC's description of a design. A generator may have written it, so it is not trusted."""

from pathlib import Path, PurePosixPath
from typing import Any

import yaml

from leakline.errors import some
from leakline.stages.sources import as_user_paths

__all__ = ["Allowance", "left_out", "read", "verilator_options"]

_LARGEST = 16 << 20
_MOST_NODES = 500_000
_MOST_GROWTH = 100
_LONGEST_NUMBER = 4000
_LONGEST_OPTIONS = 128 << 10
"""Splitting them into words takes quadratic time."""
_SCRIPTS = (".ys", ".tcl", ".sdc", ".xdc")
_SCRIPT_TYPES = ("tclSource", "SDC", "xdc")
_SHOWN = 5


class Allowance:
    """For the nodes of YAML, each of which takes about 1 KiB of memory."""

    def __init__(self) -> None:
        self._left = _MOST_NODES

    def spend(self, nodes: int) -> None:
        self._left -= nodes
        if self._left < 0:
            raise ValueError("it is too large")


class _Loader(yaml.SafeLoader):
    def __init__(self, content: bytes, allowance: Allowance) -> None:
        super().__init__(content)
        self._allowance = allowance

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        self._allowance.spend(1)
        node = super().compose_node(parent, index)
        # 1:2:3 is a number in base 60, and takes quadratic time.
        if node.tag.endswith((":int", ":float")) and len(node.value) > _LONGEST_NUMBER:
            raise ValueError("it has a number that is too long")
        return node

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        """A merge key copies a whole mapping."""
        super().flatten_mapping(node)
        self._allowance.spend(len(node.value))


def read(file: Path, allowance: Allowance | None = None) -> dict[str, Any]:
    """Raises ValueError for one that is too large, as it stands or with its aliases written out."""
    if file.stat().st_size > _LARGEST:
        raise ValueError("it is too large")
    edam: dict[str, Any] = _Loader(file.read_bytes(), allowance or Allowance()).get_single_data()
    pending, size, most = [edam], 0, min(2 * _LARGEST, _MOST_GROWTH * (file.stat().st_size + 1))
    while pending:
        item: Any = pending.pop()
        if isinstance(item, dict):
            item = [*item, *item.values()]
        size += 8 * len(item) if isinstance(item, list | tuple | set) else len(str(item))
        pending += item if isinstance(item, list | tuple | set) else []
        if size > most:
            raise ValueError("it is too large")
    return edam


def verilator_options(edam: dict[str, Any]) -> list[str]:
    sections = (edam.get("tool_options", {}).get("verilator"), edam.get("flow_options"))
    options = [str(o) for each in sections for o in (each or {}).get("verilator_options", ())]
    if sum(len(option) + 1 for option in options) > _LONGEST_OPTIONS:
        raise ValueError(f"its options for Verilator are over {_LONGEST_OPTIONS >> 10} KiB")
    return options


def left_out(edam: dict[str, Any]) -> tuple[str, ...]:
    """A note for each thing that the core asks for and leakline never runs."""
    hooks = [str(hook["name"]) for each in edam.get("hooks", {}).values() for hook in each]
    options = [o for o in verilator_options(edam) if not o.startswith(("-D", "-G", "+define+"))]
    scripts = [
        PurePosixPath(entry["name"]).name
        for entry in edam.get("files", [])
        if entry["name"].endswith(_SCRIPTS) or entry.get("file_type") in _SCRIPT_TYPES
    ]
    if template := (edam.get("flow_options") or {}).get("yosys_template"):
        scripts.append(str(template))
    notes = {
        "The core's hooks were not run": hooks,
        "Of the core's Verilator options, only defines and parameters were used. Left out": options,
        "Synthesis and timing use leakline's own scripts and constraints. Left out": scripts,
    }
    return tuple(
        f"{note}: {_some(list(dict.fromkeys(names)))}." for note, names in notes.items() if names
    )


def _some(names: list[str]) -> str:
    return some([as_user_paths(name[:80]) for name in names], _SHOWN)
