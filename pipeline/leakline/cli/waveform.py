"""``leakline waveform``"""

from __future__ import annotations

import argparse
from pathlib import Path

from leakline import paths, usage
from leakline.cli import selection
from leakline.cli.arguments import natural
from leakline.errors import InputError

__all__ = ["register"]


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    parser = commands.add_parser(
        "waveform",
        help="write one trace of a test as VCD",
        description="Write the waveform of one trace of a leakage test, for GTKWave or Surfer.",
    )
    parser.set_defaults(handler=_waveform)
    selection.add_arguments(parser)
    parser.add_argument(
        "--out", type=Path, default=Path("trace.vcd"), metavar="FILE", help="default: %(default)s"
    )
    add = parser.add_mutually_exclusive_group().add_argument
    add("--trace", type=natural, metavar="N", help="by its number in the test")
    add(
        "--group",
        choices=("fixed", "random"),
        default="fixed",
        help="or the first of this group (default: fixed)",
    )


def _waveform(args: argparse.Namespace) -> int:
    from leakline import Cluster
    from leakline.operations.selection import select
    from leakline.sim.program import KEY_BYTES
    from leakline.sim.values import show

    with usage.hold(paths.cache_dir()), Cluster.local() as cluster:
        selected = select(selection.choice(args), cluster, progress=True, rtl=True)
    program, groups = selected.simulator.program, ("fixed", "random")
    generator = selected.stimulus.generator(program)
    trace = (
        selected.stimulus.first_of(groups.index(args.group), program)
        if args.trace is None
        else args.trace
    )
    frame = generator.frames(trace, trace + 1)
    try:
        file = args.out.open("wb")
    except OSError as error:
        raise InputError(f"--out {args.out}: {error.strerror}") from None
    with file:
        selected.simulator.write_traces(
            cluster.store, selected.stimulus, range(trace, trace + 1), file
        )
    print(
        f"{args.out}: trace {trace:,}, of the {groups[generator.groups(trace, trace + 1)[0]]} group"
    )
    for name, value in program.inputs.unmask(frame[KEY_BYTES:]).items():
        print(f"  {name} = {show(value)}")
    print(f"Cycle n begins at time {program.period}n + 1.")
    return 0
