"""What the unit and the firmware compute, on unshared values."""

_ROW = (1 << 64) - 1
_TURNS = (19, 28), (61, 39), (1, 6), (10, 17), (7, 41)
# NIST SP 800-232, table 6. Row 0 has the highest bit.
_ASCON_SBOX = bytes.fromhex("040b1f141a1509021b0508121d03061c1e13070e000d1118100c0119160a0f17")


def gates(a: int, b: int) -> dict[str, int]:
    return {"conjunction": a & b, "disjunction": a | b, "difference": a ^ b}


def one_slice(a: int, b: int, op: int) -> int:
    """By funct3. The codes that are no gate's give the XOR too."""
    return {0b111: a & b, 0b110: a | b, 0b001: a ^ 1}.get(op, a ^ b)


def ascon(states: bytes) -> bytes:
    return b"".join(_permute(states[at : at + 40]) for at in range(0, len(states), 40))


def _permute(state: bytes) -> bytes:
    rows = [int.from_bytes(state[at : at + 8], "little") for at in range(0, 40, 8)]
    for constant in range(0xF0, 0x4A, -0x0F):
        rows[2] ^= constant
        boxed = [_ASCON_SBOX[_column(rows, bit)] for bit in range(64)]
        rows = [_column(boxed[::-1], 4 - row) for row in range(5)]
        rows = [x ^ _turn(x, a) ^ _turn(x, b) for x, (a, b) in zip(rows, _TURNS, strict=True)]
    return b"".join(row.to_bytes(8, "little") for row in rows)


def _column(numbers: list[int], bit: int) -> int:
    """That bit of each number, with the first number's highest."""
    column = 0
    for number in numbers:
        column = column << 1 | number >> bit & 1
    return column


def _turn(row: int, by: int) -> int:
    return (row >> by | row << 64 - by) & _ROW
