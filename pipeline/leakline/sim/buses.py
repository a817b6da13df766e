"""Finds the ports of a processor's buses, for ``bench/word_bus.h`` and ``bench/axi_bus.h``."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from leakline.errors import InputError, Key
from leakline.manifest.drive import Bus
from leakline.sim.bus_ports import find_ports
from leakline.sim.program import NONE
from leakline.sim.wiring import Pin, Wiring

__all__ = ["address_shift", "connect", "fetch_signal"]

_WORD_BUS, _AXI_BUS = range(2)
_WORD_ADDRESS_BITS = 30


@dataclass(frozen=True)
class _Protocol:
    server: int
    signals: tuple[str | None, ...]
    """Its names for the server's ports, in their order."""
    address: str
    driven: Collection[str]
    writing: Collection[str]
    """A bus that only reads has none of these."""
    optional: Collection[str]
    widths: Mapping[str, Collection[int] | None]
    """None for any. A signal that is not here has one bit."""
    follows: Mapping[str, tuple[str, int]] = field(default_factory=dict)
    """The signal whose width, divided by a number, is this one's."""
    aliases: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Other names that a signal's port usually has."""


_WORD_WIDTHS = {"addr": None, "be": [4], "wstrb": [4], "wdata": [32], "rdata": [32]}
_CHANNEL = ("valid", "ready", "addr", "id", "len", "size", "burst", "lock")
_AXI_READING = (*(f"ar{name}" for name in _CHANNEL), "rvalid", "rready", "rdata", "rid", "rlast")
_AXI_WRITING = (
    *(f"aw{name}" for name in (*_CHANNEL, "atop")),
    *("wvalid", "wready", "wdata", "wstrb", "wlast", "bvalid", "bready", "bid"),
)
_CHANNEL_WIDTHS: dict[str, Collection[int]] = {
    "addr": range(32, 65),
    "id": range(1, 33),
    "len": range(1, 9),
    "size": [3],
    "burst": [2],
    "lock": [1, 2],
}
_PROTOCOLS = {
    "obi": _Protocol(
        _WORD_BUS,
        ("req", "gnt", "addr", "we", "be", "wdata", "rvalid", "rdata", None, None, None),
        address="addr",
        driven=("gnt", "rvalid", "rdata"),
        writing=("we", "wdata"),
        optional=("be",),
        widths=_WORD_WIDTHS,
    ),
    "valid-ready": _Protocol(
        _WORD_BUS,
        ("valid", None, "addr", None, "wstrb", "wdata", "ready", "rdata", None, None, None),
        address="addr",
        driven=("ready", "rdata"),
        writing=("wstrb", "wdata"),
        optional=(),
        widths=_WORD_WIDTHS,
    ),
    "wishbone": _Protocol(
        _WORD_BUS,
        ("stb", None, "adr", "we", "sel", "dat_w", "ack", "dat_r", "cyc", "stall", "cti"),
        address="adr",
        driven=("ack", "dat_r", "stall"),
        writing=("we", "dat_w"),
        optional=("sel", "stall", "cti"),
        widths={
            **{"adr": [_WORD_ADDRESS_BITS, 32], "sel": [4], "cti": [3]},
            **{"dat_w": [32], "dat_r": [32]},
        },
        aliases={
            "adr": ("addr",),
            "dat_w": ("dat_o", "dat_mosi", "data_o"),
            "dat_r": ("dat_i", "dat_miso", "data_i"),
        },
    ),
    "axi4": _Protocol(
        _AXI_BUS,
        (*_AXI_READING, *_AXI_WRITING),
        address="araddr",
        driven=("arready", "rvalid", "rdata", "rid", "rlast", "awready", "wready", "bvalid", "bid"),
        writing=_AXI_WRITING,
        optional=[
            signal
            for signal in (*_AXI_READING, *_AXI_WRITING)
            if not signal.endswith(("valid", "ready", "addr", "data", "strb"))
        ],
        widths={
            **{f"a{way}{name}": bits for way in "rw" for name, bits in _CHANNEL_WIDTHS.items()},
            **{"rdata": [32, 64], "awatop": [6], "rid": range(1, 33), "bid": range(1, 33)},
        },
        follows={
            "wdata": ("rdata", 1),
            "wstrb": ("rdata", 8),
            "rid": ("arid", 1),
            "bid": ("awid", 1),
        },
    ),
}


def connect(bus: Bus, wiring: Wiring, at: tuple[Key, ...]) -> list[int]:
    """The number of the bus's server, its ports, and for a word bus its address's shift."""
    protocol, names = _PROTOCOLS[bus.protocol], _port_names(bus, wiring, at)
    absent = set(protocol.optional)
    if not any(signal in names for signal in protocol.writing):
        absent.update(protocol.writing)
    pins: dict[str, Pin] = {}
    for signal in filter(None, protocol.signals):
        if signal not in names and signal in absent:
            continue
        name = names.get(signal, bus.prefix + signal)
        find = wiring.input if signal in protocol.driven else wiring.pin
        pin = find(name, "needs the bus", (*at, "ports", signal))
        widths = protocol.widths.get(signal, [1]) or [pin.width]
        other, divisor = protocol.follows.get(signal, ("", 1))
        if other in pins:
            widths = [pins[other].width // divisor]
        if pin.width not in widths:
            what = "be a whole port of" if wiring.has(name) else "have"
            raise InputError(f'needs "{name}" to {what} {_spell(widths)} bits.', at)
        pins[signal] = pin
    numbers = [wiring.handle(pins[s], at) if s and s in pins else NONE for s in protocol.signals]
    shift = [address_shift(bus, wiring)] if protocol.server == _WORD_BUS else []
    return [protocol.server, *numbers, *shift]


def fetch_signal(bus: Bus, wiring: Wiring) -> tuple[str, int, int]:
    """The waveform's signal with the address that a bus reads, and its high and low bit there."""
    pin = _address(bus, wiring)
    port = wiring.ports[pin.port]
    path, low = port.unpacked.holder(pin.offset) if port.unpacked else ("", pin.offset)
    return port.name + path, low + pin.width - 1, low


def address_shift(bus: Bus, wiring: Wiring) -> int:
    """How many low bits of a byte's address its port leaves out."""
    return 2 * (bus.protocol == "wishbone" and _address(bus, wiring).width == _WORD_ADDRESS_BITS)


def _address(bus: Bus, wiring: Wiring) -> Pin:
    at, signal = ("drive", "buses"), _PROTOCOLS[bus.protocol].address
    name = _port_names(bus, wiring, at).get(signal, bus.prefix + signal)
    return wiring.pin(name, "needs the bus", at)


def _port_names(bus: Bus, wiring: Wiring, at: tuple[Key, ...]) -> dict[str, str]:
    protocol = _PROTOCOLS[bus.protocol]
    spellings = {s: (s, *protocol.aliases.get(s, ())) for s in protocol.signals if s}
    return find_ports(wiring, bus.protocol, spellings, bus.prefix, bus.ports, protocol.address, at)


def _spell(widths: Collection[int]) -> str:
    if len(widths) > 2:
        return f"{min(widths)} to {max(widths)}"
    return " or ".join(map(str, widths))
