"""What an attack predicts from the values of a trace."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from leakline.attacks import ciphers
from leakline.attacks.ciphers import Octets
from leakline.references import Script
from leakline.stages.base import Workspace

__all__ = [
    "Aes",
    "Batch",
    "Classes",
    "Intermediates",
    "Selection",
    "Sm4",
    "Target",
    "UserClasses",
    "ValueBytes",
]

Batch = Mapping[str, Octets]
"""Each value with a row for each trace. A number's first byte is its most significant."""

_GUESSES = np.arange(256, dtype=np.uint8)[:, None]


class Target(ABC):
    """The attacker's side of CPA. It holds no key, and is shown none.

    A key is found in ``stages``. ``known`` is the attacker's best guesses for the earlier ones.
    """

    @property
    def stages(self) -> int:
        return 1

    @property
    def shape(self) -> tuple[int, int]:
        """The parts in a stage, and the guesses for each."""
        return 16 // self.stages, 256

    @property
    @abstractmethod
    def needs(self) -> tuple[str, ...]:
        """The values that a batch must have."""

    @abstractmethod
    def hypotheses(self, batch: Batch, known: tuple[int, ...], space: Workspace) -> Octets:
        """By part, guess and trace."""

    @abstractmethod
    def key(self, parts: tuple[int, ...]) -> str:
        """In hex, the key that has these parts."""


@dataclass(frozen=True)
class _Cipher(Target):
    text: str
    """The value that is the plaintext, or for the last round the ciphertext."""
    last: bool
    distance: bool

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.text,)


@dataclass(frozen=True)
class Aes(_Cipher):
    column: bool = False
    algorithm: Literal["aes128"] = "aes128"

    def hypotheses(self, batch: Batch, known: tuple[int, ...], space: Workspace) -> Octets:
        text = np.ascontiguousarray(batch[self.text][:, :16].T)[:, None]
        mixed = text ^ _GUESSES
        if self.last:
            # The state register's byte that held this S-box's input takes another of the output.
            after = text[ciphers.AES_SHIFT_ROWS] if self.distance else 0
            return np.asarray(np.bitwise_count(ciphers.AES_INVERSE[mixed] ^ after))
        table = ciphers.AES_SBOX ^ _GUESSES[:, 0] if self.distance else ciphers.AES_SBOX
        return np.asarray(np.bitwise_count(ciphers.AES_COLUMN if self.column else table)[mixed])

    def parts(self, key: Octets) -> Octets:
        return ciphers.aes_last_key(key) if self.last else key

    def intermediates(self, text: Octets, key: Octets) -> Octets:
        table = ciphers.AES_INVERSE if self.last else ciphers.AES_SBOX
        return table.take(text ^ self.parts(key))

    def key(self, parts: tuple[int, ...]) -> str:
        found = np.array(parts, np.uint8)
        return (ciphers.aes_first_key(found) if self.last else found).tobytes().hex()


@dataclass(frozen=True)
class Sm4(_Cipher):
    """Decryption is encryption with the round keys reversed, so both ends are attacked alike."""

    algorithm: Literal["sm4"] = "sm4"

    @property
    def stages(self) -> int:
        return 4

    def hypotheses(self, batch: Batch, known: tuple[int, ...], space: Workspace) -> Octets:
        state = batch[self.text][:, :16]
        before = np.full((len(state), 4), ciphers.SM4_SBOX[0])
        for round_key in np.array(known, np.uint8).reshape(-1, 4):
            before, state = ciphers.sm4_round(state, round_key)
        mixed = np.ascontiguousarray(ciphers.sm4_sum(state).T)[:, None] ^ _GUESSES
        output = ciphers.SM4_SBOX[mixed]
        return np.asarray(np.bitwise_count(output ^ before.T[:, None] if self.distance else output))

    def parts(self, key: Octets) -> Octets:
        keys = ciphers.sm4_round_keys(key)
        return _reverse_words(keys[..., -16:]) if self.last else keys[..., :16]

    def intermediates(self, text: Octets, key: Octets) -> Octets:
        outputs = []
        for round_key in np.split(self.parts(key), 4, axis=-1):
            output, text = ciphers.sm4_round(text, round_key)
            outputs.append(output)
        return np.concatenate(outputs, axis=-1)

    def key(self, parts: tuple[int, ...]) -> str:
        found = np.array(parts, np.uint8)
        key = ciphers.sm4_key(_reverse_words(found) if self.last else found, 28 * self.last)
        return key.tobytes().hex()


@dataclass(frozen=True)
class Selection(Target):
    """The user's function of the public values, a part of the key and a guess for it."""

    script: Script
    values: tuple[tuple[str, bool], ...]
    """Each name, and whether it is handed over as one integer."""
    parts: int
    bits: int
    weigh: bool

    @property
    def shape(self) -> tuple[int, int]:
        return self.parts, 1 << self.bits

    @property
    def needs(self) -> tuple[str, ...]:
        return tuple(dict(self.values))

    def hypotheses(self, batch: Batch, known: tuple[int, ...], space: Workspace) -> Octets:
        task = {"parts": self.parts, "guesses": 1 << self.bits, "weigh": self.weigh}
        return _ask(self.script, {"task": "hypotheses", **task}, self.values, batch, space)

    def key(self, parts: tuple[int, ...]) -> str:
        number = sum(part << self.bits * place for place, part in enumerate(reversed(parts)))
        return f"{number:0{-(-self.parts * self.bits // 4)}x}"


@dataclass(frozen=True)
class ValueBytes:
    name: str
    start: int
    stop: int

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.name,)

    def classes(self, batch: Batch, space: Workspace) -> Octets:
        return batch[self.name][:, self.start : self.stop].T


@dataclass(frozen=True)
class Intermediates:
    cipher: Aes | Sm4
    key: str

    @property
    def needs(self) -> tuple[str, ...]:
        return self.cipher.text, self.key

    def classes(self, batch: Batch, space: Workspace) -> Octets:
        return self.cipher.intermediates(batch[self.cipher.text][:, :16], batch[self.key]).T


@dataclass(frozen=True)
class UserClasses:
    script: Script
    values: tuple[tuple[str, bool], ...]

    @property
    def needs(self) -> tuple[str, ...]:
        return tuple(dict(self.values))

    def classes(self, batch: Batch, space: Workspace) -> Octets:
        return _ask(self.script, {"task": "classes"}, self.values, batch, space)


Classes = ValueBytes | Intermediates | UserClasses
"""The evaluator's side of SNR, which may know the key. ``classes`` gives them by part and trace."""


def _reverse_words(words: Octets) -> Octets:
    return np.concatenate(np.split(words, 4, axis=-1)[::-1], axis=-1)


def _ask(
    script: Script,
    task: Mapping[str, Any],
    values: tuple[tuple[str, bool], ...],
    batch: Batch,
    space: Workspace,
) -> Octets:
    count = len(batch[values[0][0]])

    def decode(reply: Any, folder: Path) -> Octets:
        rows = (task["parts"], task["guesses"]) if "parts" in task else (min(reply[0], 64),)
        size = int(np.prod(rows)) * count
        with (folder / "table.bin").open("rb") as file:
            return np.frombuffer(file.read(max(size, 1)), np.uint8).reshape(*rows, count)

    arrays = {name: [batch[name].tobytes().hex(), is_number] for name, is_number in values}
    return script.call({**task, "count": count, "values": arrays}, space, decode)
