"""What the cache and the toolchain hold."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from leakline import paths, pruning
from leakline.store import Store, Tree
from leakline.tools import installation, toolchain

__all__ = ["Kind", "Tool", "kinds", "remove_damaged", "remove_stale", "tools"]

_DOWNLOADS = "downloads"


@dataclass(frozen=True)
class Kind:
    name: str
    entries: int
    bytes: int
    oldest_use: float | None
    newest_use: float | None


@dataclass(frozen=True)
class Tool:
    folder: str
    state: Literal["current", "stale", "unfinished"]
    """``stale`` is of another pin, which another version of leakline may still use."""
    bytes: int
    installed: float


def kinds(cache: Path) -> list[Kind]:
    """With those of the service's projects."""
    entries, found = pruning.entries(cache), []
    for name in pruning.KINDS:
        own = [entry for entry in entries if entry.kind == name]
        uses, size = [entry.used for entry in own], sum(entry.size for entry in own)
        found.append(Kind(name, len(own), size, min(uses, default=None), max(uses, default=None)))
    return found


def tools() -> list[Tool]:
    return [
        Tool(folder.name, _state(folder), pruning.disk_bytes(folder), folder.stat().st_mtime)
        for folder in _tool_folders()
    ]


def remove_stale() -> pruning.Pruned:
    """The toolchain's folders of other pins, and what an interrupted installation left."""
    root, sizes = paths.toolchain_dir(), []
    if any(_state(folder) != "current" for folder in _tool_folders()):
        with installation.locked(root / _DOWNLOADS):  # So no installation is under way.
            for folder in _tool_folders():
                if _state(folder) != "current":
                    sizes.append(pruning.disk_bytes(folder))
                    installation.unstamp(folder)
                    pruning.discard(folder, root)
    return pruning.Pruned(len(sizes), sum(sizes), sum(tool.bytes for tool in tools()))


def remove_damaged(cache: Path) -> tuple[int, list[Path]]:
    """Reads every tree. Returns their number, and those whose files no longer had their hash.

    A result that needs a removed tree is computed again.
    """
    trees = [entry.path for entry in pruning.entries(cache) if entry.kind == "trees"]
    damaged = [path for path in trees if Store(path.parents[1]).is_damaged(Tree(path.name))]
    for path in damaged:
        pruning.discard(path, cache)
    return len(trees), damaged


def _tool_folders() -> list[Path]:
    """Only those that leakline made, as the toolchain may share a folder with anything."""
    return [
        folder
        for folder in sorted(paths.toolchain_dir().glob("*"))
        if re.fullmatch(rf"[a-z]+-[0-9a-f]{{8}}|{_DOWNLOADS}", folder.name)
        and folder.is_dir()
        and installation.was_begun(folder)
    ]


def _state(folder: Path) -> Literal["current", "stale", "unfinished"]:
    if not installation.is_complete(folder):
        return "unfinished"
    return "current" if folder in map(toolchain.folder, toolchain.PACKAGES) else "stale"
