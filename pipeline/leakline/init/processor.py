"""Guesses for a processor, which fetches over a bus that the test bench can serve."""

import re
from collections.abc import Iterator

from leakline.init import buses, fixtures
from leakline.init.draft import Draft, Value
from leakline.init.roles import assign
from leakline.init.signals import Interface

__all__ = ["FIRMWARE", "TRIAL_FIRMWARE", "drafts"]

FIRMWARE = """\
/* Put the code to assess between leakline_start and leakline_stop. */
#include "leakline.h"

LEAKLINE_VALUE uint32_t key, data, result;

int main(void) {
  leakline_start();
  result = key ^ data;
  leakline_stop();
  return 0;
}
"""
TRIAL_FIRMWARE = FIRMWARE.replace(
    "  leakline_start();",
    r'  __asm__ volatile("j 2f\n.rept 128\n1: j 1b\n.endr\n2:");' "\n  leakline_start();",
)
"""A core that starts past the base, as Ibex does, hangs in it. Past the end of a short program it
would trap to the base, and so seem to have started there."""

_MASTERS = {
    "axi4": ("rdata", "arvalid araddr"),
    "wishbone": ("ack", "cyc stb"),
    "obi": ("gnt", "req addr"),
    "valid-ready": ("ready", "valid addr wstrb"),
}
_FETCHING = re.compile(r"inst|fetch|(^|_)i_?(bus|mem|wb|_)", re.I)
_RUNNING = ("fetch", "clk", "clock")
_BASES = (0, 0x80, 0x8000_0000, 0x8000_0080, 0x100, 0x1_0000)
"""Where cores start when their boot address is 0, or if they have none."""


def drafts(interface: Interface, firmware: str) -> Iterator[Draft]:
    """There is none unless the design has such a bus."""
    if not (found := buses.find(interface.signals, _MASTERS)):
        return
    found.sort(key=lambda bus: not _FETCHING.search(bus.prefix))
    roles = assign(interface.signals)
    # All other inputs rest at 0.
    roles.ties = {
        port: level
        for port, level in roles.ties.items()
        if level and not any(bus.owns(port) for bus in found)
    }
    enables = [
        *roles.enables,
        *(port for port in roles.modes if port.has(_RUNNING)),
    ]
    traps = [s for s in interface.signals if s.words == ("trap",) and not s.is_input]
    for march, caches in (("rv32i", False), ("rv32i", True), ("rv64i", True)):
        for base in _BASES:
            draft = fixtures.draft(roles, {port: port.on for port in enables}, roles.random)
            draft.drive["buses"] = [bus.keys() for bus in found]
            draft.drive |= {"trap": {traps[0].name: 1}} if traps else {}
            draft.firmware = {"sources": [firmware], "march": march}
            draft.firmware |= {"memory": {"base": hex(base)}} if base else {}
            draft.firmware |= {"defines": {"LEAKLINE_CACHES": 1}} if caches else {}
            draft.inputs = {"key": Value(32), "data": Value(32)}
            draft.outputs = {"result": Value(32)}
            draft.vector = {"key": "0xff00ff00", "data": "0x12345678", "result": "0xed34a978"}
            draft.guessed |= {"buses": ", ".join(map(str, found)), "boot": hex(base)}
            draft.confirm.append("the firmware, which is an example: put yours in its place")
            draft.confirm += [
                f"that all ones enable {port.name}. A flag of several bits may have a code"
                for port in enables
                if port.width > 1 and not port.labels
            ]
            draft.confirm.append(
                "that findings may name the last fetch, which runs ahead of the cause. "
                "Otherwise give drive a pc, the signal of the instruction that executes"
            )
            yield draft
