"""What the parts of the masked AES compute, from the definitions in FIPS 197."""


def product(a: int, b: int) -> int:
    result = 0
    for bit in range(8):
        result ^= a * (b >> bit & 1)
        a = a << 1 ^ (a >> 7) * 0x11B
    return result


def _substitute(x: int) -> int:
    inverse = next((y for y in range(256) if product(x, y) == 1), 0)
    result = 0x63
    for turn in range(5):
        result ^= (inverse << turn | inverse >> 8 - turn) & 0xFF
    return result


def sbox(x: bytes) -> bytes:
    return bytes(map(_substitute, x))


def column(x: bytes) -> bytes:
    rows = ([x[(row + i) % 4] for i in range(4)] for row in range(4))
    return bytes(product(a, 2) ^ product(b, 3) ^ c ^ d for a, b, c, d in rows)


def first_round(key: bytes, next_key: bytes, plaintext: bytes) -> bytes:
    state = sbox(_add(plaintext, key))
    shifted = bytes(state[5 * i % 16] for i in range(16))
    return _add(b"".join(column(shifted[i : i + 4]) for i in range(0, 16, 4)), next_key)


def _add(a: bytes, b: bytes) -> bytes:
    return bytes(x ^ y for x, y in zip(a, b, strict=True))
