"""``leakline run``"""

from __future__ import annotations

import argparse
import io
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from leakline.cli import sandbox_options
from leakline.cli.arguments import natural, positive
from leakline.cli.machines import add_tls_options, link_from
from leakline.errors import InputError

if TYPE_CHECKING:
    from rich.console import Console

    from leakline.result import Result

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
        help="evaluate only this variant, or those that match as in 'aes*'; may be repeated",
    )
    add(
        "-t",
        "--test",
        action="append",
        default=[],
        metavar="NAME",
        help="run only the leakage tests and attacks of this name or pattern, which fails a "
        "comparison with a base; may be repeated",
    )
    add(
        "-p",
        "--parameter",
        action="append",
        default=[],
        metavar="NAME=V1,V2",
        help="evaluate each variant at these values of a parameter, or of a key such as "
        "leakage.first-order.traces; 1..4 is a range; may be repeated, for every combination",
    )
    add(
        "--base",
        type=Path,
        metavar="RESULT",
        help="compare with this earlier result.json, and fail if a check was weakened",
    )
    add(
        "--accept",
        action="append",
        default=[],
        metavar="ID",
        help="with --base, let the weakening or missing metric with this id pass; may be repeated",
    )
    add(
        "--skip",
        action="append",
        default=[],
        choices=("ppa", "leakage"),
        help="leave out area, timing and power, or the leakage tests; may be repeated",
    )
    add(
        "--engine",
        choices=("vcd", "netlist"),
        help="run on this engine every test and attack that either can run",
    )
    add("--seed", type=natural, metavar="N", help="of all randomness (default: 1)")
    add(
        "--out",
        type=Path,
        default=Path("leakline-out"),
        metavar="DIR",
        help="where the result, the reports and the log go (default: %(default)s)",
    )
    add("--json", action="store_true", help="print the result as JSON, and nothing else")
    add(
        "--root",
        type=Path,
        metavar="DIR",
        help="the repository, which no path may leave (default: the manifest's git repository)",
    )
    sandbox_options.add_options(parser)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--workers", type=positive, metavar="N", help="worker processes (default: one a core)")
    add("--scheduler", metavar="ADDRESS", help="use this Dask scheduler's workers instead")
    add_tls_options(parser)


def _run(args: argparse.Namespace) -> int:
    from rich.console import Console

    from leakline.cli.compare import read_result
    from leakline.comparison import compare
    from leakline.manifest.load import locate
    from leakline.report import files
    from leakline.report.comparison import print_comparison
    from leakline.report.terminal import print_result

    if args.accept and args.base is None:
        raise InputError("--accept needs --base, the result that the objection is against")
    check_writable(args.out)
    base = None if args.base is None else read_result(args.base)  # The run may overwrite it.
    manifest, repository = locate(args.manifest, args.root)
    if isinstance(sys.stdout, io.TextIOWrapper):  # The locale may lack the table's symbols.
        sys.stdout.reconfigure(encoding="utf-8" if args.json else None, errors="replace")
    errors = Console(stderr=True)
    console = errors if args.json else Console()
    result = _evaluate(args, errors)
    try:
        comparison = compare(result, base, accepted=args.accept, only=args.variant)
        files.write(
            args.out,
            result,
            comparison,
            base=None if base is None else str(args.base),
            manifest=manifest.relative_to(repository.root).as_posix(),
        )
    finally:
        print_result(result, console)
        if args.json:
            print(result.model_dump_json(indent=2), flush=True)
    if base is not None:
        console.print()
        print_comparison(comparison, console)
    for unused in sorted(set(args.accept) - {objection.id for objection in comparison.objections}):
        print(f"--accept {unused}: no objection has this id.", file=sys.stderr)
    errors.print(
        f"Report: {args.out / 'report.html'}", markup=False, highlight=False, soft_wrap=True
    )
    return max(result.exit_status, int(base is not None and comparison.status != "pass"))


def _evaluate(args: argparse.Namespace, errors: Console) -> Result:
    from leakline import DEFAULT_SEED, Cluster, evaluate
    from leakline.cli.log import LogFile
    from leakline.manifest import sweep
    from leakline.report.display import ProgressDisplay

    parameters = sweep.parse(args.parameter)
    link = link_from(args, args.scheduler or None)
    cluster = link.connect() if link else Cluster.local(args.workers)
    with cluster, ProgressDisplay(errors) as display, LogFile(args.out / "run.log") as log:
        return evaluate(
            args.manifest,
            cluster,
            variants=args.variant,
            skip=args.skip,
            seed=DEFAULT_SEED if args.seed is None else args.seed,
            root=args.root,
            listener=display,
            parameters=parameters,
            log=log,
            policy=sandbox_options.policy(args),
            engine=args.engine,
            tests=args.test,
        )


def check_writable(folder: Path) -> None:
    """Before the run, not after it."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(f"--out {folder}: {existing} is not a folder that can be written")
