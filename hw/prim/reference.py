"""What the gadgets compute, on unshared values."""


def masked_and(a: int, b: int) -> dict[str, int]:
    """The output of prim_dom_and."""
    return {"q": a & b}


def gf4_product(a: int, b: int) -> int:
    """The output of prim_hpc3_mul for one element of GF(4)."""
    return _tower_product(a, b, 2)


def tower_inverse(x: int) -> int:
    """The output of prim_gf256_inverter."""
    return next((y for y in range(256) if _tower_product(x, y, 8) == 1), 0)


def unchanged(x: int) -> int:
    """The output of prim_a2b, which changes only the sharing."""
    return x


def trivium(key: bytes, iv: bytes) -> bytes:
    """The first 32 bytes of the key stream, a step at a time. ``s[n]`` is the specification's."""
    s = [0, *_bits(key), *[0] * 13, *_bits(iv), *[0] * 112, 1, 1, 1]
    stream = 0
    for step in range(1152 + 256):
        t1, t2, t3 = s[66] ^ s[93], s[162] ^ s[177], s[243] ^ s[288]
        stream |= (t1 ^ t2 ^ t3) << step
        t1 ^= s[91] & s[92] ^ s[171]
        t2 ^= s[175] & s[176] ^ s[264]
        t3 ^= s[286] & s[287] ^ s[69]
        s = [0, t3, *s[1:93], t1, *s[94:177], t2, *s[178:288]]
    return (stream >> 1152).to_bytes(32, "little")


def keccak_50(seed: int) -> int:
    return _keccak(seed, 2)


def keccak_1600(seed: int) -> int:
    return _keccak(seed, 64)


def _keccak(seed: int, width: int) -> int:
    """Keccak-f's first 24 rounds on zeros, with the seed added after the first. FIPS 202."""
    state, lfsr, full = 0, 1, (1 << width) - 1

    def turn(lane: int, by: int) -> int:
        return (lane << by % width | lane >> -by % width) & full

    for number in range(24):
        state ^= seed if number == 1 else 0
        a = {(x, y): state >> (x + 5 * y) * width & full for x in range(5) for y in range(5)}
        c = [a[x, 0] ^ a[x, 1] ^ a[x, 2] ^ a[x, 3] ^ a[x, 4] for x in range(5)]
        a = {(x, y): lane ^ c[x - 1] ^ turn(c[(x + 1) % 5], 1) for (x, y), lane in a.items()}
        b, x, y = {(0, 0): a[0, 0]}, 1, 0
        for t in range(24):
            lane, x, y = a[x, y], y, (2 * x + 3 * y) % 5
            b[x, y] = turn(lane, (t + 1) * (t + 2) // 2)
        state = sum(
            (lane ^ ~b[(x + 1) % 5, y] & b[(x + 2) % 5, y]) << (x + 5 * y) * width
            for (x, y), lane in b.items()
        )
        for j in range(7):
            state ^= (lfsr & 1) << 2**j - 1 & full
            lfsr = lfsr << 1 ^ (lfsr >> 7) * 0x171
    return state


def _bits(data: bytes) -> list[int]:
    return [byte >> position & 1 for byte in data for position in range(8)]


def _tower_product(a: int, b: int, bits: int) -> int:
    """Each field adds a root of t² + t + c to the one below, with c as in prim_gf_pkg."""
    if bits == 1:
        return a & b
    half, c = bits // 2, {2: 1, 4: 2, 8: 9}[bits]
    (a1, a0), (b1, b0) = divmod(a, 1 << half), divmod(b, 1 << half)
    square = _tower_product(a1, b1, half)
    high = square ^ _tower_product(a1, b0, half) ^ _tower_product(a0, b1, half)
    return high << half | _tower_product(square, c, half) ^ _tower_product(a0, b0, half)
