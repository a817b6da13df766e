"""Connects a processor's buses and its firmware's symbols, for ``bench/processor.h``."""

import re
from collections.abc import Collection

from leakline.errors import InputError, some
from leakline.manifest.schema import Firmware, VariantSpec
from leakline.sim.buses import connect
from leakline.sim.elf import Image
from leakline.sim.program import Program, Wait, blob, table, words
from leakline.sim.symbols import symbol_table
from leakline.sim.values import Layout
from leakline.sim.wiring import Wiring

__all__ = ["compile_processor"]

_CYCLE_LIMIT = 5_000_000
_STARTS = re.compile(r"(?i)fetch|enable|start|boot|run")


def compile_processor(
    spec: VariantSpec,
    firmware: Firmware,
    wiring: Wiring,
    image: Image,
    written: Collection[str],
    read: Collection[str],
) -> Program:
    """The values in ``written`` are placed in memory before main, and ``read`` fetched after it."""
    drive, memory = spec.drive, firmware.memory
    for key in ("setup", "steps", "registers"):
        if getattr(drive, key):
            raise InputError(f"has {key}, but its firmware drives a processor.", ("drive", key))
    if not drive.buses or drive.clock is None:
        raise InputError("has firmware, so drive needs a clock and buses.", ("drive",))
    buses = [connect(bus, wiring, ("drive", "buses", n)) for n, bus in enumerate(drive.buses)]
    traps = []
    for port, level in drive.trap.items():
        at = ("drive", "trap", port)
        pin = wiring.pin(port, "watches", at)
        traps.append((*pin, wiring.constant(level, pin, at)))
    inputs = Layout.of(spec.values, written, in_memory=True)
    outputs = Layout.of(spec.values, read, in_memory=True)
    limit = drive.limit or _CYCLE_LIMIT
    driver = (
        words(inputs.size, drive.warmup, limit, memory.base, memory.size)
        + table(buses)
        + table(traps)
    )
    driver += symbol_table(inputs, image, firmware) + symbol_table(outputs, image, firmware)
    driver += blob(image.contents(memory.base, memory.size))
    return Program(
        wiring.encode(),
        driver,
        inputs,
        outputs,
        drive.warmup,
        period=wiring.period,
        waits=(_first_fetch(wiring),),
        firmware=image.tree,
        limit=limit,
    )


def _first_fetch(wiring: Wiring) -> Wait:
    """What to say of a processor that never starts. The likeliest inputs come first."""
    idle = sorted(wiring.undriven, key=lambda name: not _STARTS.search(name))
    inputs = f", and whether it needs a tie for an input that stays 0: {some(idle)}" if idle else ""
    return Wait(0, f"Check the processor's clock and reset{inputs}.", ("drive",))
