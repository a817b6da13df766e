"""``leakline traces``"""

from __future__ import annotations

import argparse
import contextlib
import dataclasses
import io
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from leakline.cli.run import check_writable
from leakline.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from leakline.result import Result
    from leakline.waveforms.export import Exporter
    from leakline.waveforms.labels import Labels
    from leakline.waveforms.reading import Sampling, Summary, Trace, Waveforms

__all__ = ["register"]

_Group = TypeVar("_Group", bound=int | None)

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
    from leakline.waveforms.files import expand
    from leakline.waveforms.labels import Labels
    from leakline.waveforms.reading import Sampling, Waveforms

    testing = args.labels is not None and not args.no_test
    if not testing and (stray := [name for name in _TEST_OPTIONS if getattr(args, name)]):
        raise InputError(f"--{stray[0]} is for a leakage test, which needs --labels.")
    if args.while_high and args.trigger is None:
        raise InputError("--while-high needs --trigger.")
    if isinstance(sys.stdout, io.TextIOWrapper):  # The locale may lack the table's symbols.
        sys.stdout.reconfigure(errors="replace")
    files = expand(args.files)
    labels = Labels.read(args.labels, files, args.trigger is None) if args.labels else None
    sampling = Sampling(
        args.clock, args.trigger, args.while_high, tuple(args.scope or ()), weight=args.weight
    )
    if labels and testing:
        return _test(args, files, sampling, labels)
    return _count(args, Waveforms(files, sampling), labels)


def _count(args: argparse.Namespace, waveforms: Waveforms, labels: Labels | None) -> int:
    labelled: Iterable[tuple[int | None, Trace]]
    labelled = labels.attach(waveforms) if labels else ((None, trace) for trace in waveforms)
    lengths: list[int] = []
    only: list[int] = []
    with _reading(args, waveforms) as exporter:
        for _, trace in _exported(labelled, exporter):
            only = trace.samples[:, 0].tolist() if args.json and not lengths else []
            lengths.append(len(trace.samples))
    if args.json:
        shown = {"trace": only} if len(lengths) <= 1 else {"lengths": lengths}
        print(json.dumps(dataclasses.asdict(waveforms.summary) | shown))
    else:
        print("\n".join(_describe(waveforms.summary, lengths)))
    return 0


def _test(args: argparse.Namespace, files: list[Path], sampling: Sampling, labels: Labels) -> int:
    from leakline.waveforms.reading import Waveforms
    from leakline.waveforms.verdict import MOST_SAMPLES, Halves, Test, assess

    out = args.out or Path("leakline-out")
    check_writable(out)
    sampling = dataclasses.replace(
        sampling, granularity=args.granularity or "module", most_samples=MOST_SAMPLES
    )
    waveforms = Waveforms(files, sampling)
    test = Test(args.order or 1, args.points or 1, args.exclude or ())
    with _reading(args, waveforms) as exporter:
        halves = Halves.of(_exported(labels.attach(waveforms), exporter), test)
    result = assess(waveforms, halves, test)
    _report(result, waveforms.summary, out, args.json)
    return result.exit_status


@contextlib.contextmanager
def _reading(args: argparse.Namespace, waveforms: Waveforms) -> Iterator[Exporter | None]:
    """Warnings are shown even after an error, which they may explain."""
    from leakline.waveforms.export import Exporter

    warnings = waveforms.summary.warnings
    try:
        with Exporter(args.export) if args.export else contextlib.nullcontext() as exporter:
            yield exporter
        warnings += exporter.warnings if exporter else []
    finally:
        for warning in warnings:
            print(f"warning: {warning}", file=sys.stderr)
    if exporter:
        print(f"Traces: {exporter.path}", file=sys.stderr)


def _exported(
    labelled: Iterable[tuple[_Group, Trace]], exporter: Exporter | None
) -> Iterator[tuple[_Group, Trace]]:
    from leakline.waveforms.export import Exported

    for group, trace in labelled:
        if exporter:
            exporter.add(Exported(trace.samples[:, 0], group))
        yield group, trace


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

    from leakline.report.html import render_report
    from leakline.report.terminal import print_result

    try:
        out.mkdir(parents=True, exist_ok=True)
        (out / "result.json").write_text(result.model_dump_json(indent=2) + "\n", encoding="utf-8")
        (out / "report.html").write_text(render_report(result), encoding="utf-8")
    finally:
        print_result(result, Console(stderr=as_json))
        if as_json:
            [[test]] = (variant.leakage for variant in result.variants.values())
            fields = dataclasses.asdict(summary) | {"verdict": test.verdict}
            print(json.dumps(fields | result.model_dump(mode="json"), indent=2), flush=True)
    print(f"Report: {out / 'report.html'}", file=sys.stderr)
