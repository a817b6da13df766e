"""``leakline cache``"""

from __future__ import annotations

import argparse
import dataclasses
import json
import time
from collections.abc import Sequence

from leakline import disks, paths
from leakline.cli import prune

__all__ = ["register"]

_HOLDS = {
    "trees": "sources, and what was built of them",
    "results": "outcomes of stages and tests",
    "headers": "Verilator's headers, precompiled",
    "libraries": "downloaded libraries",
    "scratch": "folders of running or killed jobs",
}


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    parser = commands.add_parser(
        "cache",
        help="show, prune or check the cache and the toolchain",
        description="With no action, show where the cache and toolchain are, and what they hold.",
    )
    parser.set_defaults(handler=_show)
    parser.add_argument("--json", action="store_true", help="show it as JSON")
    actions = parser.add_subparsers(title="actions", metavar="ACTION")
    prune.register(actions)
    check = actions.add_parser(
        "check",
        help="remove entries whose files have changed",
        description="Compare the cache's files with their hashes. What is damaged is removed, "
        "and built again when it is needed.",
    )
    check.set_defaults(handler=_check)


def _show(args: argparse.Namespace) -> int:
    from leakline import inventory
    from leakline.report.sizes import size

    cache, root = paths.cache_dir(), paths.toolchain_dir()
    kinds, tools = inventory.kinds(cache), inventory.tools()
    cached, installed = sum(kind.bytes for kind in kinds), sum(tool.bytes for tool in tools)
    if args.json:
        shown = {
            "cache": {"path": str(cache), "bytes": cached, "kinds": kinds},
            "toolchain": {"path": str(root), "bytes": installed, "tools": tools},
        }
        print(json.dumps(shown, indent=2, default=dataclasses.asdict))
        return 0
    print(f"Cache: {cache}, {size(cached)}, with {size(disks.free_bytes(cache))} free")
    _table(
        ("Kind", "Entries", "Size", "Last use", "Oldest use", "Holds"),
        [
            (k.name, f"{k.entries:,}", size(k.bytes), *map(_age, uses), _HOLDS.get(k.name, ""))
            for k in kinds
            if k.entries and (uses := (k.newest_use, k.oldest_use))
        ],
    )
    print(f"\nToolchain: {root}, {size(installed)}")
    _table(
        ("Folder", "Size", "Installed", "State"),
        [(tool.folder, size(tool.bytes), _age(tool.installed), tool.state) for tool in tools],
    )
    if spare := [tool.bytes for tool in tools if tool.state != "current"]:
        print(f'\n"leakline cache prune --toolchain" frees {size(sum(spare))} of it.')
    return 0


def _check(args: argparse.Namespace) -> int:
    from leakline import inventory

    count, damaged = inventory.remove_damaged(paths.cache_dir())
    for path in damaged:
        print(f"Removed {path}, whose files had changed.")
    print(f"Sound: {count - len(damaged):,} of {count:,} in {paths.cache_dir()}.")
    return int(bool(damaged))


def _table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """The first and last columns are words, and the others figures."""
    widths = [max(map(len, column)) for column in zip(heads, *rows, strict=True)]
    for first, *figures, last in (heads, *rows) if rows else ():
        aligned = (text.rjust(width) for text, width in zip(figures, widths[1:], strict=False))
        print("", first.ljust(widths[0]), *aligned, last, sep="  ")


def _age(moment: float | None) -> str:
    seconds = max(0, time.time() - (moment or 0))
    for unit, length in (("d", 86_400), ("h", 3600)):
        if seconds >= length:
            return f"{seconds // length:.0f} {unit} ago"
    return f"{seconds // 60:.0f} min ago"
