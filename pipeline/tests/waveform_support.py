"""``leakline traces`` as a function, and waveforms to give it."""

import contextlib
import io
import json
from pathlib import Path
from typing import NamedTuple

from leakline.cli import main

WAVEFORMS = Path(__file__).parent / "waveforms"

DECLARATIONS = """\
$scope module tb $end
$var wire 1 c clk $end
$var wire 1 t start $end
$scope module dut $end
$var reg 8 a a [7:0] $end
$scope module inner $end
$var reg 8 b b [7:0] $end
$upscope $end
$upscope $end
$upscope $end
$enddefinitions $end
"""


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def command(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = main(list(map(str, arguments)))
    return Outcome(status, out.getvalue(), err.getvalue())


def traces(*arguments):
    return command("traces", *arguments)


def refusal(*arguments):
    """The message for bad input."""
    outcome = traces(*arguments)
    assert (outcome.status, outcome.out) == (2, "")
    return outcome.err.rstrip("\n")


def write_operations(path, operations):
    """An operation is the (a, b) of each of its cycles. ``start`` pulses in the first."""
    lines, time = [DECLARATIONS, "#0\n0c\n0t\nb0 a\nb0 b\n"], 0
    for operation in operations:
        for cycle, (a, b) in enumerate(operation):
            time += 10
            lines.append(f"#{time}\nb{a:b} a\nb{b:b} b\n{int(cycle == 0)}t\n1c\n#{time + 5}\n0c\n")
    path.write_text("".join(lines))
    return path
