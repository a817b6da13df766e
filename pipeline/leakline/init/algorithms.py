"""Which built-in reference the names and widths suggest."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from leakline.init.roles import KEY
from leakline.init.shares import Operand
from leakline.references import BUILT_IN, HASHES

__all__ = ["Algorithm", "Use", "suggest"]

_PLAIN = ("plaintext", "plain", "pt", "ptxt")
_CIPHER = ("ciphertext", "cipher", "ct", "ctxt")
_DATA = ("block", "data", "din", "dout", "text", "state", "message", "msg", "result", "digest")
_BLOCK = 128


@dataclass(frozen=True)
class Use:
    """An operand as a value of the manifest. A value that is wider moves word by word."""

    name: str
    operand: Operand
    width: int
    padding: int = 0
    """The constant in the bits of the port below a value that is narrower."""


@dataclass(frozen=True)
class Algorithm:
    name: str
    inputs: tuple[Use, ...]
    output: Use


def suggest(top: str, inputs: Sequence[Operand], outputs: Sequence[Operand]) -> Algorithm | None:
    name = re.sub(r"[^a-z0-9]", "", top.lower())
    return _hash(name, inputs, outputs) or _cipher(name, inputs, outputs)


def _likeliest(operands: Sequence[Operand], words: Collection[str]) -> Operand | None:
    def merit(operand: Operand) -> tuple[int, bool, int]:
        return operand.shares, any(word in words for word in operand.words), operand.width

    return max(operands, key=merit, default=None)


def _cipher(top: str, inputs: Sequence[Operand], outputs: Sequence[Operand]) -> Algorithm | None:
    named = bool(re.search("aes|rijndael|sms?4", top))

    def fit(operands: Sequence[Operand]) -> list[Operand]:
        widths = (8, 16, 32, 64, _BLOCK) if named else (_BLOCK,)
        return [each for each in operands if each.width in widths and not KEY & {*each.words}]

    keys = [operand for operand in inputs if KEY & {*operand.words} and operand.width >= 8]
    key = _likeliest(keys, ())
    block = _likeliest(fit(inputs), (*_PLAIN, *_CIPHER, *_DATA))
    result = _likeliest(fit(outputs), (*_PLAIN, *_CIPHER, *_DATA))
    if not (key and block and result):
        return None
    said = re.search("192|256", top)
    bits = key.width if key.width >= _BLOCK else int(said[0]) if said else _BLOCK
    name = "sm4" if re.search("sms?4", top) else f"aes{bits}"
    if BUILT_IN.get(name) != bits or bits % key.width:
        return None
    names = ["plaintext", "ciphertext"]
    if {*_CIPHER} & {*block.words} or (re.search("inv|dec", top) and "enc" not in top):
        names.reverse()
    uses = Use("key", key, bits), Use(names[0], block, _BLOCK)
    return Algorithm(name, uses, Use(names[1], result, _BLOCK))


def _hash(top: str, inputs: Sequence[Operand], outputs: Sequence[Operand]) -> Algorithm | None:
    """A core takes padded blocks, so the message is the longest that fits in one."""
    for name, bits in HASHES.items():
        block = _likeliest([each for each in inputs if each.width == 2 * bits], _DATA)
        digest = _likeliest([each for each in outputs if each.width == bits], _DATA)
        if name in top and block and digest and block.shares == 1:
            length = 2 * bits - bits // 4 - 8
            message = Use("message", block, length, 1 << (2 * bits - length - 1) | length)
            return Algorithm(name, (message,), Use("digest", digest, bits))
    return None
