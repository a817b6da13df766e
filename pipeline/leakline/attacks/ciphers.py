"""The parts of AES-128 and SM4 that an attack needs, on arrays whose last axis is bytes."""

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "AES_COLUMN",
    "AES_INVERSE",
    "AES_SBOX",
    "AES_SHIFT_ROWS",
    "SM4_SBOX",
    "Octets",
    "aes_first_key",
    "aes_last_key",
    "sm4_key",
    "sm4_round",
    "sm4_round_keys",
    "sm4_sum",
]

Octets = NDArray[np.uint8]
_Words = NDArray[np.uint32]

_BYTES = np.arange(256, dtype=np.uint8)


def _double(x: Octets, modulus: int) -> Octets:
    """In GF(2⁸). ``modulus`` is the field's polynomial without x⁸."""
    return np.asarray(x << 1 ^ (x >> 7) * modulus, np.uint8)


def _inverses(modulus: int) -> Octets:
    products, multiple = np.zeros((256, 256), np.uint8), _BYTES
    for bit in range(8):
        products ^= np.outer(multiple, _BYTES >> bit & 1)
        multiple = _double(multiple, modulus)
    return np.asarray(np.argmax(products == 1, axis=1), np.uint8)


def _affine(x: Octets, rotations: tuple[int, ...], constant: int) -> Octets:
    terms = [x << by | x >> (8 - by) for by in rotations]
    return np.asarray(np.bitwise_xor.reduce(terms) ^ constant, np.uint8)


def _sm4_affine(x: Octets) -> Octets:
    return _affine(x, (0, 1, 3, 6, 7), 0xD3)


AES_SBOX = _affine(_inverses(0x1B), (0, 1, 2, 3, 4), 0x63)
AES_INVERSE = np.argsort(AES_SBOX).astype(np.uint8)
AES_COLUMN = (
    np.stack([_double(AES_SBOX, 0x1B), AES_SBOX, AES_SBOX, _double(AES_SBOX, 0x1B) ^ AES_SBOX], 1)
    .view(np.uint32)
    .ravel()
)
"""What an S-box's input adds to its column after MixColumns: an entry of a T-table."""
AES_SHIFT_ROWS = 5 * np.arange(16) % 16
"""Where each byte was before ShiftRows."""
SM4_SBOX = _sm4_affine(_inverses(0xF5)[_sm4_affine(_BYTES)])

_AES_CONSTANTS = (0x01, 0x02, 0x04, 0x08, 0x10, 0x20, 0x40, 0x80, 0x1B, 0x36)
_SM4_FAMILY = np.frombuffer(bytes.fromhex("a3b1bac656aa3350677d9197b27022dc"), np.uint8)
_SM4_CONSTANTS = (7 * np.arange(128) % 256).astype(np.uint8).reshape(32, 4)


def aes_last_key(key: Octets) -> Octets:
    """Round key 10."""
    key = key.copy()
    for constant in _AES_CONSTANTS:
        _aes_mix_first_word(key, constant)
        for start in (4, 8, 12):
            key[..., start : start + 4] ^= key[..., start - 4 : start]
    return key


def aes_first_key(last: Octets) -> Octets:
    """The key whose round key 10 is ``last``."""
    key = last.copy()
    for constant in reversed(_AES_CONSTANTS):
        for start in (12, 8, 4):
            key[..., start : start + 4] ^= key[..., start - 4 : start]
        _aes_mix_first_word(key, constant)
    return key


def _aes_mix_first_word(key: Octets, constant: int) -> None:
    key[..., :4] ^= AES_SBOX[key[..., [13, 14, 15, 12]]]
    key[..., 0] ^= constant


def sm4_round(state: Octets, round_key: Octets) -> tuple[Octets, Octets]:
    """The S-boxes' outputs, and the next state."""
    substituted = SM4_SBOX[sm4_sum(state) ^ round_key]
    word = state[..., :4] ^ _linear(substituted, (2, 10, 18, 24))
    return substituted, np.concatenate([state[..., 4:], word], axis=-1)


def sm4_round_keys(key: Octets) -> Octets:
    """All 32, one after another."""
    state, words = key ^ _SM4_FAMILY, []
    for constant in _SM4_CONSTANTS:
        words.append(state[..., :4] ^ _linear(SM4_SBOX[sm4_sum(state) ^ constant], (13, 23)))
        state = np.concatenate([state[..., 4:], words[-1]], axis=-1)
    return np.concatenate(words, axis=-1)


def sm4_key(round_keys: Octets, first: int) -> Octets:
    """The key that has these four round keys from round ``first`` on."""
    state = round_keys
    for constant in _SM4_CONSTANTS[first + 3 :: -1]:
        state = np.roll(state, 4, axis=-1)
        state[..., :4] ^= _linear(SM4_SBOX[sm4_sum(state) ^ constant], (13, 23))
    return state ^ _SM4_FAMILY


def sm4_sum(state: Octets) -> Octets:
    """What a round adds its key to."""
    return state[..., 4:8] ^ state[..., 8:12] ^ state[..., 12:]


def _linear(octets: Octets, rotations: tuple[int, ...]) -> Octets:
    word: _Words = np.ascontiguousarray(octets).view(">u4").astype(np.uint32)
    mixed = np.bitwise_xor.reduce([word, *(word << by | word >> (32 - by) for by in rotations)])
    return np.asarray(mixed, ">u4").view(np.uint8)
