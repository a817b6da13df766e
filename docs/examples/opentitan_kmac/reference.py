"""KMAC128 of NIST SP 800-185, for a 16-byte key, a short message and a 32-byte digest."""

RATE = 168


def kmac128(key: bytes, message: bytes) -> bytes:
    state = [0] * 25
    blocks = (b"\x01\xa8\x01\x20KMAC\x01\x00", b"\x01\xa8\x01\x80" + key)
    last = (message + b"\x01\x00\x02\x04").ljust(RATE - 1, b"\0") + b"\x80"
    for block in *blocks, last:
        padded = int.from_bytes(block, "little")
        state = keccak([lane ^ padded >> 64 * n & (1 << 64) - 1 for n, lane in enumerate(state)])
    return b"".join(lane.to_bytes(8, "little") for lane in state[:4])


def keccak(a: list[int]) -> list[int]:
    lfsr = 1
    for _ in range(24):
        c = [a[x] ^ a[x + 5] ^ a[x + 10] ^ a[x + 15] ^ a[x + 20] for x in range(5)]
        a = [lane ^ c[(n - 1) % 5] ^ rotate(c[(n + 1) % 5], 1) for n, lane in enumerate(a)]
        b, x, y = a.copy(), 1, 0
        for t in range(24):
            lane, (x, y) = a[x + 5 * y], (y, (2 * x + 3 * y) % 5)
            b[x + 5 * y] = rotate(lane, (t + 1) * (t + 2) // 2 % 64)
        a = [
            b[r + x] ^ ~b[r + (x + 1) % 5] & b[r + (x + 2) % 5]
            for r in range(0, 25, 5)
            for x in range(5)
        ]
        for j in range(7):
            a[0] ^= (lfsr & 1) << (1 << j) - 1
            lfsr = lfsr << 1 ^ (lfsr >> 7) * 0x171
    return a


def rotate(lane: int, by: int) -> int:
    return (lane << by | lane >> 64 - by) & (1 << 64) - 1
