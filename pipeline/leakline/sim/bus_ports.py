"""Finds the port, or the member of a struct, that has each signal of a bus."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from leakline.errors import InputError, Key, some, suggest
from leakline.sim.wiring import Wiring

__all__ = ["bare", "find_ports"]


def find_ports(
    wiring: Wiring,
    protocol: str,
    spellings: Mapping[str, Sequence[str]],
    prefix: str,
    given: Mapping[str, str],
    address: str,
    at: tuple[Key, ...],
) -> dict[str, str]:
    """For each signal that is there. Structs are searched unless ``address`` is a whole port."""
    for signal in sorted(given.keys() - spellings.keys()):
        message = f'names "{signal}", which {protocol} does not have.{suggest(signal, spellings)}'
        raise InputError(message, (*at, "ports", signal))
    found = {
        signal: name
        for signal, names in spellings.items()
        if (name := given.get(signal) or _whole(wiring, prefix, names))
    }
    if address in found and "." not in found[address]:
        return found
    members = _members(wiring, prefix)
    for signal, names in spellings.items():
        paths = [path for name in names for path in members.get(bare(name), ())]
        if signal not in found and len(paths) > 1:
            raise InputError(
                f'could have the bus\'s "{signal}" at {some(paths)}.\n'
                "Give the prefix that the bus's ports share, or name this one under ports.",
                at,
            )
        if paths:
            found.setdefault(signal, paths[0])
    return found


def _whole(wiring: Wiring, prefix: str, names: Iterable[str]) -> str | None:
    endings = [f"{name}{suffix}" for name in names for suffix in ("", "_i", "_o")]
    spellings = (prefix + ending for ending in (*endings, *map(str.upper, endings)))
    return next(filter(wiring.has, spellings), None)


def _members(wiring: Wiring, prefix: str) -> dict[str, list[str]]:
    """By their paths inside their ports, so that ``req_o.aw.addr`` is an ``awaddr``."""
    members = defaultdict[str, list[str]](list)
    for port in wiring.ports:
        if port.name.startswith(prefix):
            for path, part in wiring.type(port).fields(""):
                if path and not part.members:
                    members[bare(path)].append(port.name + path)
    return members


def bare(name: str) -> str:
    """A signal's name or a member's path, as they are compared."""
    return re.sub(r"[._]", "", name).lower()
