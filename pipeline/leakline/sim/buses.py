"""Finds the ports of a processor's buses, for ``bench/word_bus.h`` and ``bench/axi_bus.h``."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from leakline.errors import InputError, Key, suggest
from leakline.manifest.schema import Bus
from leakline.sim.program import NONE
from leakline.sim.wiring import Wiring

__all__ = ["address_shift", "connect", "fetch_port"]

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
    protocol = _PROTOCOLS[bus.protocol]
    signals = [signal for signal in protocol.signals if signal]
    for signal in bus.ports.keys() - signals:
        message = f'names "{signal}", which {bus.protocol} does not have.{suggest(signal, signals)}'
        raise InputError(message, (*at, "ports", signal))
    names = {signal: _port_name(bus, signal, wiring) for signal in signals}
    absent = set(protocol.optional)
    if not any(names[signal] for signal in protocol.writing):
        absent.update(protocol.writing)
    ports: dict[str, int] = {}
    for signal, name in names.items():
        if name is None and signal in absent:
            continue
        find = wiring.input if signal in protocol.driven else wiring.pin
        pin = find(name or bus.prefix + signal, "needs the bus", (*at, "ports", signal))
        widths = protocol.widths.get(signal, [1]) or [pin.width]
        other, divisor = protocol.follows.get(signal, ("", 1))
        if other in ports:
            widths = [wiring.ports[ports[other]].width // divisor]
        if pin.width not in widths or wiring.ports[pin.port].width != pin.width:
            raise InputError(f'needs "{name}" to be a whole port of {_spell(widths)} bits.', at)
        ports[signal] = pin.port
    numbers = [ports.get(signal or "", NONE) for signal in protocol.signals]
    shift = [address_shift(bus, wiring)] if protocol.server == _WORD_BUS else []
    return [protocol.server, *numbers, *shift]


def fetch_port(bus: Bus, wiring: Wiring) -> str:
    """The name of the port with the address that a bus reads."""
    return _port_name(bus, _PROTOCOLS[bus.protocol].address, wiring) or ""


def address_shift(bus: Bus, wiring: Wiring) -> int:
    """How many low bits of a byte's address that port leaves out."""
    port = fetch_port(bus, wiring)
    counts_words = bus.protocol == "wishbone" and (
        wiring.pin(port, "needs the bus", ("drive", "buses")).width == _WORD_ADDRESS_BITS
    )
    return 2 if counts_words else 0


def _port_name(bus: Bus, signal: str, wiring: Wiring) -> str | None:
    names = (signal, *_PROTOCOLS[bus.protocol].aliases.get(signal, ()))
    endings = [f"{name}{suffix}" for name in names for suffix in ("", "_i", "_o")]
    spellings = (bus.prefix + ending for ending in (*endings, *map(str.upper, endings)))
    return bus.ports.get(signal) or next(filter(wiring.has, spellings), None)


def _spell(widths: Collection[int]) -> str:
    if len(widths) > 2:
        return f"{min(widths)} to {max(widths)}"
    return " or ".join(map(str, widths))
