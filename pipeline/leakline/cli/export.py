"""``leakline export``"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from leakline.cli import selection
from leakline.cli.arguments import positive

__all__ = ["register"]


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    parser = commands.add_parser(
        "export",
        help="write a test's traces as .npz or .trs",
        description="Simulate the first traces of a leakage test, and write them with their "
        "inputs and groups for NumPy or Riscure Inspector.",
    )
    parser.set_defaults(handler=_export)
    selection.add_arguments(parser)
    add = parser.add_argument
    add("--engine", choices=("vcd", "netlist"), help="as for run (default: the test's own)")
    add("--traces", type=positive, default=10_000, metavar="N", help="default: %(default)s")
    add("--outputs", action="store_true", help="also write each trace's outputs")
    add("--out", type=Path, required=True, metavar="FILE", help="a .npz or .trs file")


def _export(args: argparse.Namespace) -> int:
    from leakline.operations.simulating import simulated
    from leakline.waveforms.export import Exporter

    choice = selection.choice(args, args.engine)
    with Exporter(args.out) as exporter:
        for trace in simulated(choice, args.traces, args.outputs, progress=True):
            exporter.add(trace)
    for warning in exporter.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    print(f"{args.out}: {exporter.count:,} traces")
    return 0
