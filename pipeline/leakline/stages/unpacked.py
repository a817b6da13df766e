"""The C++ that tells ``bench/unpacked.h`` where the parts of an unpacked port are."""

from leakline.sim.port_types import PortType

__all__ = ["declaration"]


def declaration(member: str, is_input: bool, port: PortType) -> str:
    """A line of ``ports.inc``."""
    return f"UNPACKED({int(is_input)}, {port.width}, {_parts(port, f'top->{member}', '0', 0)})\n"


def _parts(type_: PortType, value: str, offset: str, depth: int) -> str:
    if type_.packed:
        return f"part(&{value}, {offset}, {type_.width});"
    if element := type_.element:
        # Verilator counts from the lowest index, whichever side that is on.
        index, count = f"i{depth}", len(type_.indices)
        position = index if type_.left > type_.right else f"({count - 1} - {index})"
        start = f"{offset} + {position} * {element.width}"
        body = _parts(element, f"{value}[{index}]", start, depth + 1)
        return f"for (uint32_t {index} = 0; {index} < {count}; ++{index}) {{ {body} }}"
    # By position, as Verilator respells the names.
    names = [f"m{depth}_{number}" for number in range(len(type_.members))]
    bodies = (
        _parts(member.type, name, f"{offset} + {member.offset}", depth + 1)
        for name, member in zip(names, type_.members, strict=True)
    )
    return f"{{ auto& [{', '.join(names)}] = {value}; {' '.join(bodies)} }}"
