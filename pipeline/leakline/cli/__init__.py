"""The ``leakline`` command.

Other packages add subcommands through the entry-point group ``leakline.commands``: a function that
takes argparse's subparsers, and gives each of its own a ``handler`` that returns the exit status.
"""

import argparse
import importlib.metadata
import os
import sys
from collections.abc import Sequence

from leakline import disks
from leakline.cli import (
    cache,
    compare,
    doctor,
    export,
    init,
    machines,
    prune,
    run,
    setup,
    signals,
    traces,
    waveform,
)
from leakline.errors import EXIT_STATUS, LeaklineError

__all__ = ["main"]


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="leakline",
        description="Assess RTL for power side channels, speed, area, timing and energy.",
        epilog="Exit status: 0 every check held, 1 a check failed, 2 bad input, 3 a tool failed.",
    )
    version = f"leakline {importlib.metadata.version('leakline')}"
    parser.add_argument("--version", action="version", version=version)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    init.register(commands)
    run.register(commands)
    compare.register(commands)
    waveform.register(commands)
    traces.register(commands)
    export.register(commands)
    machines.register(commands)
    for plug_in in importlib.metadata.entry_points(group="leakline.commands"):
        plug_in.load()(commands)
    doctor.register(commands)
    cache.register(commands)
    prune.register(commands)
    setup.register(commands)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    args = make_parser().parse_args(arguments)
    try:
        with signals.interruptible():
            return int(args.handler(args))
    except LeaklineError as error:
        print(error, file=sys.stderr)
        return error.exit_status
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return EXIT_STATUS["tool"]
    except OSError as error:
        print(disks.explain(error) or f"leakline: {error}", file=sys.stderr)
        return EXIT_STATUS["tool"]
    except KeyboardInterrupt as interruption:
        return signals.report(interruption)
