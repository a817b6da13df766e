"""Finds buses among ports, and among the members of struct ports."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from leakline.init.signals import Signal
from leakline.sim.bus_ports import bare

__all__ = ["Bus", "find"]


@dataclass(frozen=True)
class Bus:
    protocol: str
    prefix: str
    structs: tuple[str, ...] = ()
    """The ports whose members it is made of."""

    def keys(self) -> dict[str, object]:
        return {"protocol": self.protocol} | ({"prefix": self.prefix} if self.prefix else {})

    def owns(self, signal: Signal) -> bool:
        if self.structs:
            return signal.name.partition(".")[0] in self.structs
        return bool(self.prefix) and signal.name.startswith(self.prefix)

    def __str__(self) -> str:
        ports = " and ".join(self.structs) or (self.prefix and f"{self.prefix}*")
        return self.protocol + f" on {ports}" * bool(ports)


def find(signals: Sequence[Signal], protocols: Mapping[str, tuple[str, str]]) -> list[Bus]:
    """Each protocol is known by some of the design's inputs and some of its outputs."""
    found: dict[str, Bus] = {}
    for protocol, (inputs, outputs) in protocols.items():
        wanted = dict.fromkeys(inputs.split(), True) | dict.fromkeys(outputs.split(), False)
        for bus in (*_whole(signals, protocol, wanted), *_in_structs(signals, protocol, wanted)):
            found.setdefault(bus.prefix, bus)
    return list(found.values())


def _whole(signals: Sequence[Signal], protocol: str, wanted: dict[str, bool]) -> list[Bus]:
    ways = {re.sub(r"_[io]$", "", signal.name.lower()): signal.is_input for signal in signals}
    first = re.compile(rf"(\w*){next(iter(wanted))}(_[io])?", re.I)
    prefixes = (named[1] for signal in signals if (named := first.fullmatch(signal.name)))
    return [
        Bus(protocol, prefix)
        for prefix in prefixes
        if all(ways.get(prefix.lower() + name) == way for name, way in wanted.items())
    ]


def _in_structs(signals: Sequence[Signal], protocol: str, wanted: dict[str, bool]) -> list[Bus]:
    members: dict[str, set[tuple[str, bool]]] = {}
    for signal in signals:
        port, _, path = signal.name.partition(".")
        if path and "[" not in port:
            members.setdefault(port, set()).add((bare(path), signal.is_input))

    def having(way: bool) -> list[str]:
        needed = {(bare(name), way) for name, its in wanted.items() if its == way}
        return [port for port, own in members.items() if needed <= own]

    def shared(*ports: str) -> str:
        return os.path.commonprefix(ports)  # noqa: RUF071 (these are no paths)

    pairs = (
        (port, max(having(False), key=lambda other: len(shared(port, other))))
        for port in having(True)
        if having(False)
    )
    return [Bus(protocol, shared(*pair), pair) for pair in pairs]
