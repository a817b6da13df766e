"""``leakline traces``"""

from __future__ import annotations

import argparse
import contextlib
import dataclasses
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from leakline.cli.output import prepare_stdout
from leakline.errors import InputError
from leakline.operations.arguments import check_writable

if TYPE_CHECKING:
    from collections.abc import Iterator

    from leakline.operations.waveforms import Recording
    from leakline.result import Result
    from leakline.waveforms.reading import Summary

__all__ = ["register"]

_TEST_OPTIONS = ("order", "points", "granularity", "exclude", "out")


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    parser = commands.add_parser(
        "traces",
        help="turn any simulator's waveforms into power traces, and test them",
        description="Count the toggles in VCD, gzipped VCD or FST files. "
        "With --labels, test the traces for leakage.",
    )
    parser.set_defaults(handler=_traces)
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILE", help="a waveform, or a folder of them")
    add("--clock", metavar="NAME", help="a sample is one of its cycles (default: one time step)")
    add("--scope", action="append", metavar="PATH", help="observe only this; may be repeated")
    add("--trigger", metavar="NAME", help="each rise starts a trace (default: one trace a file)")
    add("--while-high", action="store_true", help="a trace ends when the trigger falls")
    add("--weight", action="store_true", help="sample the Hamming weight, not the toggles")
    add("--export", type=Path, metavar="FILE", help="write the traces to a .npz or .trs file")
    add("--json", action="store_true", help="print the result as JSON, and nothing else")
    add = parser.add_argument_group("leakage test").add_argument
    add("--labels", type=Path, metavar="FILE", help="each trace's group: 0 or fixed, 1 or random")
    add("--order", type=int, choices=range(1, 5), help="test the moments up to this (default: 1)")
    add("--points", type=int, choices=(1, 2), help="2 also tests pairs of cycles (default: 1)")
    add("--granularity", choices=("design", "module", "signal"), help="default: module")
    add(
        "--exclude",
        action="append",
        type=_cycles,
        metavar="FIRST-LAST",
        help="leave out these cycles of each trace, counted from 0; may be repeated",
    )
    add("--out", type=Path, metavar="DIR", help="as for run (default: leakline-out)")
    add("--no-test", action="store_true", help="use the labels only for --export")


def _cycles(text: str) -> tuple[int, int]:
    first, dash, last = text.partition("-")
    last = last if dash else first
    if not (first.isdecimal() and last.isdecimal() and int(first) <= int(last)):
        raise argparse.ArgumentTypeError(f'expected a cycle or a range such as 0-3, not "{text}"')
    return int(first), int(last)


def _traces(args: argparse.Namespace) -> int:
    from leakline.operations.waveforms import Recording
    from leakline.waveforms.reading import Sampling

    testing = args.labels is not None and not args.no_test
    if not testing and (stray := [name for name in _TEST_OPTIONS if getattr(args, name)]):
        raise InputError(f"--{stray[0]} is for a leakage test, which needs --labels.")
    prepare_stdout(args.json)
    sampling = Sampling(
        args.clock, args.trigger, args.while_high, tuple(args.scope or ()), weight=args.weight
    )
    recording = Recording(args.files, sampling, args.labels, args.export)
    return _test(args, recording) if testing else _count(args, recording)


def _count(args: argparse.Namespace, recording: Recording) -> int:
    lengths: list[int] = []
    only: list[int] = []
    with _reading(args, recording) as summary:
        for trace in recording.traces():
            only = trace.samples.tolist() if args.json and not lengths else []
            lengths.append(len(trace.samples))
    if args.json:
        shown = {"trace": only} if len(lengths) <= 1 else {"lengths": lengths}
        print(json.dumps(dataclasses.asdict(summary) | shown))
    else:
        print("\n".join(_describe(summary, lengths)))
    return 0


def _test(args: argparse.Namespace, recording: Recording) -> int:
    out = args.out or Path("leakline-out")
    check_writable(out)
    with _reading(args, recording) as summary:
        result = recording.assess(
            args.order or 1, args.points or 1, args.granularity or "module", args.exclude or ()
        )
    _report(result, summary, out, args.json)
    return result.exit_status


@contextlib.contextmanager
def _reading(args: argparse.Namespace, recording: Recording) -> Iterator[Summary]:
    """Warnings are shown even after an error, which they may explain."""
    summary = recording.waveforms.summary
    try:
        yield summary
    finally:
        for warning in summary.warnings:
            print(f"warning: {warning}", file=sys.stderr)
    if args.export:
        print(f"Traces: {args.export}", file=sys.stderr)


def _describe(summary: Summary, lengths: list[int]) -> Iterator[str]:
    yield f"Signals       {summary.signals:,}"
    each = f"cycle of {summary.clock}" if summary.clock else "time step"
    yield f"Samples       {summary.samples:,}, one for each {each}"
    outside = f", {summary.toggles_outside:,} of them in no trace" if summary.trigger else ""
    yield f"Toggles       {summary.toggles:,}{outside}"
    yield f"Unknown bits  {summary.unknown_bits:,}"
    if summary.trigger or len(lengths) > 1:
        span = " to ".join(f"{length:,}" for length in sorted({min(lengths), max(lengths)}))
        yield f"Traces        {summary.traces:,}, of {span} samples"


def _report(result: Result, summary: Summary, out: Path, as_json: bool) -> None:
    from rich.console import Console

    from leakline.comparison import compare
    from leakline.operations.outcome import Outcome, write_beside_waveforms
    from leakline.report.terminal import print_result

    try:
        write_beside_waveforms(Outcome(result, compare(result)), out)
    finally:
        print_result(result, Console(stderr=as_json))
        if as_json:
            [[test]] = (variant.leakage for variant in result.variants.values())
            fields = dataclasses.asdict(summary) | {"verdict": test.verdict}
            print(json.dumps(fields | result.model_dump(mode="json"), indent=2), flush=True)
    print(f"Report: {out / 'report.html'}", file=sys.stderr)
