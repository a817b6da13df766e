"""``leakline run``"""

from __future__ import annotations

import argparse
import io
import os
import sys
from pathlib import Path

from leakline.cli.arguments import natural, positive
from leakline.errors import InputError

__all__ = ["check_writable", "register"]


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    parser = commands.add_parser(
        "run",
        help="evaluate a manifest's variants",
        description="Build, check and measure the variants of a manifest. Needs no database.",
    )
    parser.set_defaults(handler=_run)
    add = parser.add_argument
    add(
        "manifest",
        nargs="?",
        type=Path,
        default=Path("leakline.yml"),
        metavar="MANIFEST",
        help="a manifest, or a folder with a leakline.yml (default: %(default)s)",
    )
    add(
        "-v",
        "--variant",
        action="append",
        default=[],
        metavar="VARIANT",
        help="evaluate only this variant; may be repeated",
    )
    add(
        "--skip",
        action="append",
        default=[],
        choices=("ppa", "leakage"),
        help="leave out area and timing, or the leakage tests; may be repeated",
    )
    add("--seed", type=natural, metavar="N", help="of all randomness (default: 1)")
    add(
        "--out",
        type=Path,
        default=Path("leakline-out"),
        metavar="DIR",
        help="where report.html and result.json go (default: %(default)s)",
    )
    add("--json", action="store_true", help="print the result as JSON, and nothing else")
    add(
        "--root",
        type=Path,
        metavar="DIR",
        help="the repository, which no path may leave (default: the manifest's git repository)",
    )
    add = parser.add_mutually_exclusive_group().add_argument
    add("--workers", type=positive, metavar="N", help="worker processes (default: one a core)")
    add("--scheduler", metavar="ADDRESS", help="use this Dask scheduler's workers instead")


def _run(args: argparse.Namespace) -> int:
    from rich.console import Console

    from leakline import DEFAULT_SEED, Cluster, evaluate
    from leakline.report.display import ProgressDisplay
    from leakline.report.html import render_report
    from leakline.report.terminal import print_result

    check_writable(args.out)
    if isinstance(sys.stdout, io.TextIOWrapper):  # The locale may lack the table's symbols.
        sys.stdout.reconfigure(encoding="utf-8" if args.json else None, errors="replace")
    errors = Console(stderr=True)
    cluster = Cluster.connect(args.scheduler) if args.scheduler else Cluster.local(args.workers)
    with cluster, ProgressDisplay(errors) as display:
        result = evaluate(
            args.manifest,
            cluster,
            variants=args.variant,
            skip=args.skip,
            seed=DEFAULT_SEED if args.seed is None else args.seed,
            root=args.root,
            listener=display,
        )
    text = result.model_dump_json(indent=2) + "\n"
    try:
        args.out.mkdir(parents=True, exist_ok=True)
        (args.out / "result.json").write_text(text, encoding="utf-8")
        (args.out / "report.html").write_text(render_report(result), encoding="utf-8")
    finally:
        print_result(result, errors if args.json else Console())
        if args.json:
            print(text, end="", flush=True)
    errors.print(
        f"Report: {args.out / 'report.html'}", markup=False, highlight=False, soft_wrap=True
    )
    return result.exit_status


def check_writable(folder: Path) -> None:
    """Before the run, not after it."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(f"--out {folder}: {existing} is not a folder that can be written")
