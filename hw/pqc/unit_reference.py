"""What the two units compute."""

MODULI = {16: 3329, 32: 8380417}
_LANE = 2**64 - 1


def keccak_unit(seed: bytes, rest: bytes) -> bytes:
    """Seven registers, whose last three elements come back as zeros."""
    return keccak_p((seed + rest)[:200], 24) + bytes(24)


def keccak_p(state: bytes, rounds: int) -> bytes:
    """Keccak-p[1600] of FIPS 202."""
    lanes = [int.from_bytes(state[at : at + 8], "little") for at in range(0, 200, 8)]
    for constant in _round_constants()[24 - rounds :]:
        parity = [_xor(lanes[x::5]) for x in range(5)]
        lanes = [
            lane ^ parity[(i - 1) % 5] ^ _rotate(parity[(i + 1) % 5], 1)
            for i, lane in enumerate(lanes)
        ]
        x, y, carried = 1, 0, lanes[1]
        for t in range(1, 25):
            x, y = y, (2 * x + 3 * y) % 5
            lanes[x + 5 * y], carried = _rotate(carried, t * (t + 1) // 2 % 64), lanes[x + 5 * y]
        rows = [lanes[at : at + 5] for at in range(0, 25, 5)]
        lanes = [row[x] ^ ~row[x - 4] & row[x - 3] for row in rows for x in range(5)]
        lanes[0] ^= constant
    return b"".join(lane.to_bytes(8, "little") for lane in lanes)


def mulq(sew32: int, a: int, b: int) -> int:
    """The products of the signed elements in 32 bits."""
    sew = 32 if sew32 else 16
    return sum(
        _signed(a >> at, sew) * _signed(b >> at, sew) % MODULI[sew] << at
        for at in range(0, 32, sew)
    )


def _signed(value: int, bits: int) -> int:
    return (value + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


def _xor(column: list[int]) -> int:
    return column[0] ^ column[1] ^ column[2] ^ column[3] ^ column[4]


def _rotate(lane: int, by: int) -> int:
    return (lane << by | lane >> 64 - by) & _LANE


def _round_constants() -> list[int]:
    constants, lfsr = [0] * 24, 1
    for t in range(7 * 24):
        constants[t // 7] |= (lfsr & 1) << 2 ** (t % 7) - 1
        lfsr = lfsr << 1 ^ (lfsr >> 7) * 0x171
    return constants
