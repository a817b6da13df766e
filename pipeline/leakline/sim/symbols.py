"""Finds a variant's values among its firmware's variables."""

from leakline.errors import InputError, suggest
from leakline.manifest.schema import Firmware
from leakline.sim.elf import Image
from leakline.sim.program import table
from leakline.sim.values import Layout

__all__ = ["symbol_table"]


def symbol_table(layout: Layout, image: Image, firmware: Firmware) -> bytes:
    """The address, the offset in ``layout`` and the size of each share."""
    rows = []
    for slot in layout.slots:
        at = ("values", slot.name)
        if slot.name not in image.symbols:
            raise InputError(
                f'has the value "{slot.name}", and its firmware has no such global variable. '
                f"Declare it with LEAKLINE_VALUE.{suggest(slot.name, image.symbols)}",
                at,
            )
        address, size = image.symbols[slot.name]
        if size != slot.size:
            message = f'has "{slot.name}" as {slot.size} bytes, and its firmware has it as {size}.'
            raise InputError(message, at)
        if not 0 <= address - firmware.memory.base <= firmware.memory.size - size:
            raise InputError(f'has "{slot.name}" at {address:#x}, outside the memory.', at)
        starts = range(0, size, slot.share_bytes)
        rows += [(address + start, slot.offset + start, slot.share_bytes) for start in starts]
    return table(rows)
