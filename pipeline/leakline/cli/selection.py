"""For commands that simulate one test of one variant."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from leakline.cli.arguments import natural

if TYPE_CHECKING:
    from leakline.manifest.simulated import EngineName
    from leakline.operations.selection import Choice

__all__ = ["add_arguments", "choice"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("manifest", nargs="?", type=Path, default=Path("leakline.yml"), metavar="MANIFEST")
    add("-v", "--variant", metavar="VARIANT", help="needed if the manifest has several")
    add("--test", metavar="NAME", help="a leakage test (default: the first, or else random inputs)")
    add("--fixed", type=natural, default=0, metavar="N", help="which of its fixed values, from 0")
    add("--seed", type=natural, metavar="N", help="as for run (default: 1)")
    add("--root", type=Path, metavar="DIR", help="as for run")


def choice(args: argparse.Namespace, engine: EngineName | None = None) -> Choice:
    from leakline.evaluation import DEFAULT_SEED
    from leakline.operations.selection import Choice

    seed = DEFAULT_SEED if args.seed is None else args.seed
    return Choice(args.manifest, args.variant, args.test, args.fixed, seed, args.root, engine)
