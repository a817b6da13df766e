"""What a design should compute, and the one way in which a user's Python is called."""

import json
import shutil
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from leakline.errors import InputError, Key, suggest
from leakline.sim.values import Data, Slot
from leakline.stages.base import Workspace
from leakline.stages.sources import as_user_paths
from leakline.store import Tree
from leakline.tools import confinement, runner

__all__ = ["BUILT_IN", "HASHES", "Cipher", "Function", "Hash", "Reference", "Script", "built_in"]

BUILT_IN = {"aes128": 128, "aes192": 192, "aes256": 256, "sm4": 128}
"""The bits in each block cipher's key."""
HASHES = {"sha256": 256, "sha512": 512, "sm3": 256}
"""The bits in each hash's digest."""

_AT = ("reference",)
_DECRYPTED = "decrypted"
_SPARE_REPLY = 1 << 20
_LONGEST_FAULT = 4000
_MALFORMED = (
    *(OSError, ValueError, LookupError, TypeError),
    *(AttributeError, OverflowError, RecursionError),
)
_MAIN = Path(__file__).with_name("reference_main.py")

_T = TypeVar("_T")

Values = Mapping[str, Data]


@dataclass(frozen=True)
class Cipher:
    """One of :data:`BUILT_IN`, block by block."""

    name: str
    key: str
    block: str
    result: Slot
    decrypted: Slot | None = None
    """A second output, which has the result decrypted again."""

    @classmethod
    def fit(
        cls, name: str, inputs: Sequence[Slot], outputs: Sequence[Slot], at: tuple[Key, ...] = _AT
    ) -> "Cipher":
        """``at`` is the key that names it."""
        if name not in BUILT_IN:
            message = f'has the {at[-1]} "{name}", which is no block cipher.'
            raise InputError(message + suggest(name, BUILT_IN), at)
        keys = [s for s in inputs if s.name == "key"] or [s for s in inputs if "key" in s.name]
        blocks = [slot for slot in inputs if slot not in keys]
        results = [slot for slot in outputs if slot.name != _DECRYPTED] or outputs
        if [len(keys), len(blocks), len(results)] != [1, 1, 1]:
            raise InputError(
                f'has the {at[-1]} {name}, which takes "key" and one block and gives one block.\n'
                f"The design takes {_names(inputs)} and gives {_names(outputs)}.",
                at,
            )
        [key], [block], [result] = keys, blocks, results
        if key.width != BUILT_IN[name] or block.width % 128 or block.width != result.width:
            raise InputError(
                f"has the {at[-1]} {name}, which needs a key of {BUILT_IN[name]} bits and blocks "
                f"of 128. The values have {key.width}, {block.width} and {result.width} bits.",
                at,
            )
        decrypted = next((slot for slot in outputs if slot != result), None)
        cipher = cls(name, key.name, block.name, result, decrypted)
        if decrypted and cipher.decrypts:
            raise InputError(
                f'has the {at[-1]} {name}, which decrypts "{block.name}" into one block.\n'
                f"The design gives {_names(outputs)}.",
                at,
            )
        if decrypted and decrypted.width != block.width:
            raise InputError(
                f'has the {at[-1]} {name}, by which "{decrypted.name}" must equal "{block.name}". '
                f"They have {decrypted.width} and {block.width} bits.",
                at,
            )
        return cipher

    @property
    def decrypts(self) -> bool:
        return self.block == "ciphertext"

    def compute(self, cases: Sequence[Values], space: Workspace) -> list[Values]:
        from cryptography.hazmat.primitives import ciphers

        algorithm = ciphers.algorithms.SM4 if self.name == "sm4" else ciphers.algorithms.AES
        results: list[Values] = []
        for case in cases:
            key = _octets(case[self.key], BUILT_IN[self.name])
            cipher = ciphers.Cipher(algorithm(key), ciphers.modes.ECB())
            direction = cipher.decryptor() if self.decrypts else cipher.encryptor()
            block = _octets(case[self.block], self.result.width)
            expected = _value(self.result, direction.update(block))
            results.append(expected | (_value(self.decrypted, block) if self.decrypted else {}))
        return results


@dataclass(frozen=True)
class Hash:
    """One of :data:`HASHES`, of a whole message, which it pads."""

    name: str
    message: Slot
    digest: Slot

    @classmethod
    def fit(cls, name: str, inputs: Sequence[Slot], outputs: Sequence[Slot]) -> "Hash":
        if [len(inputs), len(outputs)] != [1, 1]:
            raise InputError(
                f"has the reference {name}, which takes one message and gives one digest.\n"
                f"The design takes {_names(inputs)} and gives {_names(outputs)}.",
                _AT,
            )
        [message], [digest] = inputs, outputs
        if message.width % 8 or digest.width != HASHES[name]:
            raise InputError(
                f"has the reference {name}, which takes whole bytes and gives {HASHES[name]} bits. "
                f"The values have {message.width} and {digest.width} bits.",
                _AT,
            )
        return cls(name, message, digest)

    def compute(self, cases: Sequence[Values], space: Workspace) -> list[Values]:
        # Whether hashlib has SM3 depends on the system's OpenSSL.
        from cryptography.hazmat.primitives import hashes

        results: list[Values] = []
        for case in cases:
            state = hashes.Hash(getattr(hashes, self.name.upper())())
            state.update(_octets(case[self.message.name], self.message.width))
            results.append(_value(self.digest, state.finalize()))
        return results


@dataclass(frozen=True)
class Script:
    """A function in a file of the user's, which only ever runs in a child process."""

    tree: Tree
    """The file and the modules beside it."""
    file: str
    function: str
    noun: str
    """What messages call it."""
    at: tuple[Key, ...]
    imports: tuple[str, ...] = ()
    """Folders of the tree in which Python looks for modules, after the file's own."""

    def call(
        self,
        request: Mapping[str, object],
        space: Workspace,
        decode: Callable[[Any, Path], _T],
        reply_bytes: int = 0,
    ) -> _T:
        """``decode`` gets the reply and the child's folder, and may trust neither.

        ``reply_bytes`` is about the size of an honest reply.
        """
        with tempfile.TemporaryDirectory(dir=space.folder, ignore_cleanup_errors=True) as scratch:
            folder = Path(scratch, "reference")
            shutil.copytree(space.store.path(self.tree), folder)
            named = {"file": self.file, "function": self.function, "imports": self.imports}
            (folder / "request.json").write_text(json.dumps({**named, **request}))
            finished = runner.run(
                [sys.executable, "-I", "-B", _MAIN],
                cwd=folder,
                env={"OMP_NUM_THREADS": "1"},
                reads=[_MAIN, *confinement.python()],
            )
            if _size(folder / "reply.json") > 2 * reply_bytes + _SPARE_REPLY:
                raise InputError(f"has a {self.noun} whose answer is far too long.", self.at)
            try:
                reply = json.loads((folder / "reply.json").read_text())
                if not isinstance(reply, str):
                    return decode(reply, folder)
                fault = as_user_paths(reply[:_LONGEST_FAULT])
            except _MALFORMED:
                fault = f"gave no answer: {finished.failure()}"
        raise InputError(f"has a {self.noun} that {fault}", self.at)


@dataclass(frozen=True)
class Function:
    """Takes inputs by name, and returns outputs by name or else the only one."""

    script: Script
    outputs: tuple[Slot, ...]

    def compute(self, cases: Sequence[Values], space: Workspace) -> list[Values]:
        slots = {slot.name: slot for slot in self.outputs}

        def decode(reply: Any, _: Path) -> list[Values]:
            if len(reply) != len(cases) or not all(reply):
                raise ValueError
            return [
                {n: bytes.fromhex(v) if slots[n].is_bytes else int(v, 16) for n, v in case.items()}
                for case in reply
            ]

        request = {
            "task": "reference",
            "outputs": {slot.name: [slot.width, slot.is_bytes] for slot in self.outputs},
            "cases": [
                {n: v.hex() if isinstance(v, bytes) else [hex(v)] for n, v in c.items()}
                for c in cases
            ],
        }
        each = sum(len(json.dumps(slot.name)) + slot.width // 4 + 16 for slot in self.outputs)
        return self.script.call(request, space, decode, each * len(cases))


Reference = Cipher | Hash | Function


def built_in(name: str, inputs: Sequence[Slot], outputs: Sequence[Slot]) -> Cipher | Hash:
    if name in HASHES:
        return Hash.fit(name, inputs, outputs)
    if name in BUILT_IN:
        return Cipher.fit(name, inputs, outputs)
    message = f'has the reference "{name}". Expected a built-in one, or file.py:function.'
    raise InputError(message + suggest(name, BUILT_IN | HASHES), _AT)


def _size(file: Path) -> int:
    return file.stat().st_size if file.is_file() else 0


def _octets(data: Data, width: int) -> bytes:
    return data if isinstance(data, bytes) else data.to_bytes(width // 8)


def _value(slot: Slot, octets: bytes) -> dict[str, Data]:
    return {slot.name: octets if slot.is_bytes else int.from_bytes(octets)}


def _names(slots: Sequence[Slot]) -> str:
    return ", ".join(slot.name for slot in slots) or "nothing"
