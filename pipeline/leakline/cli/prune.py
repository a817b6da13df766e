"""``leakline cache prune``, which is ``leakline prune`` too."""

from __future__ import annotations

import argparse
from datetime import timedelta
from pathlib import Path

from leakline import paths, pruning
from leakline.cli.arguments import natural

__all__ = ["days", "register"]

_MOST_DAYS = 36_500


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    parser = commands.add_parser(
        "prune",
        help="remove old entries from the cache",
        description="Remove stage results and libraries from the cache, least recently used first. "
        "What a running evaluation needs stays, as does what was used in the last ten minutes.",
    )
    parser.set_defaults(handler=_prune)
    parser.add_argument(
        "--days",
        type=days,
        default=pruning.MAX_AGE.days,
        metavar="N",
        help="remove what has been unused for longer (default: %(default)s)",
    )
    parser.add_argument(
        "--size",
        type=natural,
        default=pruning.MAX_BYTES >> 20,
        metavar="MIB",
        help="keep no more than this (default: %(default)s)",
    )
    parser.add_argument(
        "--all", action="store_true", help="remove all that no running evaluation needs"
    )
    parser.add_argument(
        "--toolchain",
        action="store_true",
        help="also remove the tools of other pins, which other versions of leakline may be using",
    )


def days(text: str) -> int:
    if not text.isdecimal() or int(text) > _MOST_DAYS:
        raise argparse.ArgumentTypeError(f'expected 0 to {_MOST_DAYS} days, not "{text}"')
    return int(text)


def _prune(args: argparse.Namespace) -> int:
    from leakline import inventory, stores

    cache = paths.cache_dir()
    stores.sweep(cache)
    if args.all:
        done = pruning.prune(cache, max_age=timedelta(), max_bytes=0, grace=timedelta())
    else:
        done = pruning.prune(cache, max_age=timedelta(args.days), max_bytes=args.size << 20)
    _report(done, cache)
    if args.toolchain:
        _report(inventory.remove_stale(), paths.toolchain_dir())
    return 0


def _report(done: pruning.Pruned, folder: Path) -> None:
    print(
        f"Removed {done.entries:,} {'entry' if done.entries == 1 else 'entries'} "
        f"({done.freed_bytes / 2**20:,.1f} MiB) from {folder}, "
        f"which keeps {done.kept_bytes / 2**20:,.1f} MiB."
    )
