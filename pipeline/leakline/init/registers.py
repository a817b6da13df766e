"""The outline of a manifest for a peripheral, whose ports tell its bus and not its registers."""

from leakline.init import buses, fixtures
from leakline.init.draft import Draft, Value
from leakline.init.protocol import TAIL
from leakline.init.roles import assign
from leakline.init.signals import Interface

__all__ = ["draft"]

_SLAVES = {
    "tl-ul": ("a_valid a_address", "a_ready d_valid"),
    "axi4-lite": ("awvalid awaddr arvalid", "awready"),
    "apb": ("psel penable paddr", "prdata"),
    "wishbone": ("cyc stb", "ack"),
}
_ADDRESSES = {"CONTROL": 0x0, "STATUS": 0x4, "KEY": 0x10, "DATA": 0x20, "RESULT": 0x30}


def draft(interface: Interface) -> Draft | None:
    if not (found := buses.find(interface.signals, _SLAVES)):
        return None
    bus, shares = found[0], interface.shares or 1
    # Wishbone's clock and reset have the bus's prefix.
    roles = assign(interface.signals)
    roles.ties = {s: level for s, level in roles.ties.items() if level and not bus.owns(s)}
    resting = (s for s in (*roles.modes, *roles.inputs) if s.off and not bus.owns(s))
    made = fixtures.draft(roles, {signal: signal.off for signal in resting}, roles.random)
    made.skeleton = True
    made.inputs = {"key": Value(128, shares), "data": Value(128)}
    made.outputs = {"result": Value(128)}
    addresses = {name: hex(address) for name, address in _ADDRESSES.items()}
    if shares > 1:
        addresses["KEY"] = "0x40"
    made.drive["registers"] = bus.keys() | {"addresses": addresses}
    made.drive["steps"] = [
        {"write": {"KEY": "key.shares" if shares > 1 else "key", "DATA": "data"}},
        {"write": {"CONTROL": 1}},
        {"poll": {"STATUS": 1}, "mask": 1},
        {"fetch": {"RESULT": "result"}},
        {"cycles": TAIL},
    ]
    made.guessed["registers"] = str(bus)
    made.confirm.append("the values, addresses and steps, which are examples: put yours there")
    if interface.shares is None:
        made.confirm.append("that the key is written without shares. Otherwise give init --shares")
    return made
