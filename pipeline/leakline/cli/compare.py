"""``leakline compare``"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from leakline.cli.output import prepare_stdout, report_unused

if TYPE_CHECKING:
    from leakline.operations.outcome import Outcome

__all__ = ["register"]


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    parser = commands.add_parser(
        "compare",
        help="compare two results, and gate the second",
        description="Say what changed from one result to another, and fail on a leak, a broken "
        "budget, a missing metric or a weakened check.",
    )
    parser.set_defaults(handler=_compare)
    add = parser.add_argument
    add("base", type=Path, metavar="BASE", help="the earlier result.json, or its folder")
    add("head", type=Path, metavar="HEAD", help="the result that is judged, or its folder")
    add(
        "--accept",
        action="append",
        default=[],
        metavar="ID",
        help="let the weakening or missing metric with this id pass; may be repeated",
    )
    add(
        "-v",
        "--variant",
        action="append",
        default=[],
        metavar="VARIANT",
        help="HEAD was run for this variant or pattern, so others are not missing; may be repeated",
    )
    add("--out", type=Path, metavar="DIR", help="write the reports, SARIF and JUnit here")
    add("--json", action="store_true", help="print the comparison as JSON, and nothing else")


def _compare(args: argparse.Namespace) -> int:
    from leakline.operations.comparing import compare
    from leakline.operations.outcome import UnwrittenError

    try:
        outcome = compare(
            args.head, base=args.base, accept=args.accept, variants=args.variant, out=args.out
        )
    except UnwrittenError as error:
        _show(error.outcome, args)
        raise
    _show(outcome, args)
    return outcome.exit_status


def _show(outcome: Outcome, args: argparse.Namespace) -> None:
    from rich.console import Console

    from leakline.report.comparison import print_comparison

    prepare_stdout(args.json)
    print_comparison(outcome.comparison, Console(stderr=args.json))
    report_unused(args.accept, outcome.comparison)
    if args.json:
        print(outcome.comparison.model_dump_json(indent=2), flush=True)
