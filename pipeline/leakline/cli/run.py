"""``leakline run``"""

from __future__ import annotations

import argparse
import contextlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from leakline import paths
from leakline.cli import sandbox_options
from leakline.cli.arguments import natural, positive
from leakline.cli.machines import add_tls_options, link_from
from leakline.cli.output import prepare_stdout, report_unused
from leakline.errors import InputError
from leakline.operations.arguments import check_writable

if TYPE_CHECKING:
    from leakline.operations.outcome import Outcome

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
        metavar="MANIFEST",
        help="a manifest, or a folder with a leakline.yml (default: leakline.yml)",
    )
    add("--example", action="store_true", help="evaluate the example that comes with leakline")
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
    from leakline.evaluation import DEFAULT_SEED
    from leakline.manifest import sweep
    from leakline.operations.outcome import UnwrittenError
    from leakline.operations.running import run

    manifest, root = _located(args)
    prepare_stdout(args.json)
    parameters = sweep.parse(args.parameter)
    link = link_from(args, args.scheduler or None)
    try:
        with link.connect() if link else contextlib.nullcontext() as cluster:
            outcome = run(
                manifest,
                variants=args.variant,
                tests=args.test,
                parameters=parameters,
                skip=args.skip,
                engine=args.engine,
                seed=DEFAULT_SEED if args.seed is None else args.seed,
                root=root,
                base=args.base,
                accept=args.accept,
                out=args.out,
                progress=True,
                workers=args.workers,
                cluster=cluster,
                policy=sandbox_options.policy(args),
            )
    except UnwrittenError as error:
        _show(error.outcome, args.json)
        raise
    _show(outcome, args.json)
    report_unused(args.accept, outcome.comparison)
    print(f"Report: {args.out / 'report.html'}", file=sys.stderr)
    return outcome.exit_status


def _located(args: argparse.Namespace) -> tuple[Path, Path | None]:
    """The manifest, and the repository if it is not to be sought."""
    if not args.example:
        return args.manifest or Path("leakline.yml"), args.root
    if args.manifest or args.root:
        raise InputError("--example takes no MANIFEST and no --root, as it has its own.")
    # An installation may be inside a repository of the user's.
    return paths.example_dir(), paths.example_dir()


def _show(outcome: Outcome, as_json: bool) -> None:
    from rich.console import Console

    outcome.show(Console(stderr=as_json))
    if as_json:
        print(outcome.result.model_dump_json(indent=2), flush=True)
