"""The AES S-box, from its definition in FIPS 197."""


def sbox(x: bytes) -> bytes:
    return bytes(_affine(_inverse(byte)) for byte in x)


def _inverse(byte: int) -> int:
    return next((other for other in range(256) if _product(byte, other) == 1), 0)


def _affine(byte: int) -> int:
    spread = byte ^ byte << 1 ^ byte << 2 ^ byte << 3 ^ byte << 4
    return spread & 0xFF ^ spread >> 8 ^ 0x63


def _product(a: int, b: int) -> int:
    product = 0
    for position in reversed(range(8)):
        product = product << 1 ^ (product >> 7) * 0x11B ^ (b >> position & 1) * a
    return product
