"""What a design should compute: a built-in algorithm, or the user's Python function."""

import json
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from leakline.errors import InputError, suggest
from leakline.sim.values import Data, Slot
from leakline.stages.base import Workspace
from leakline.stages.sources import as_user_paths
from leakline.store import Tree
from leakline.tools import runner

__all__ = ["BUILT_IN", "Cipher", "Function", "Reference"]

BUILT_IN = {"aes128": 128, "aes192": 192, "aes256": 256, "sm4": 128}
"""The bits in each block cipher's key."""

_AT = ("reference",)
_SECONDS = 600

Values = Mapping[str, Data]


@dataclass(frozen=True)
class Cipher:
    """One of :data:`BUILT_IN`, block by block."""

    name: str
    key: str
    block: str
    result: Slot

    @classmethod
    def fit(cls, name: str, inputs: Sequence[Slot], outputs: Sequence[Slot]) -> "Cipher":
        if name not in BUILT_IN:
            message = f'has the reference "{name}". Expected a built-in one, or file.py:function.'
            raise InputError(message + suggest(name, BUILT_IN), _AT)
        keys = [s for s in inputs if s.name == "key"] or [s for s in inputs if "key" in s.name]
        blocks = [slot for slot in inputs if slot not in keys]
        if [len(keys), len(blocks), len(outputs)] != [1, 1, 1]:
            raise InputError(
                f'has the reference {name}, which takes "key" and one block and gives one block.\n'
                f"The design takes {_names(inputs)} and gives {_names(outputs)}.",
                _AT,
            )
        [key], [block], [result] = keys, blocks, outputs
        if key.width != BUILT_IN[name] or block.width % 128 or block.width != result.width:
            raise InputError(
                f"has the reference {name}, which needs a key of {BUILT_IN[name]} bits and blocks "
                f"of 128. The values have {key.width}, {block.width} and {result.width} bits.",
                _AT,
            )
        return cls(name, key.name, block.name, result)

    def compute(self, cases: Sequence[Values], space: Workspace) -> list[Values]:
        from cryptography.hazmat.primitives import ciphers

        algorithm = ciphers.algorithms.SM4 if self.name == "sm4" else ciphers.algorithms.AES
        results: list[Values] = []
        for case in cases:
            key = _octets(case[self.key], BUILT_IN[self.name])
            cipher = ciphers.Cipher(algorithm(key), ciphers.modes.ECB())
            direction = cipher.decryptor() if self.block == "ciphertext" else cipher.encryptor()
            block = direction.update(_octets(case[self.block], self.result.width))
            results.append(
                {self.result.name: block if self.result.is_bytes else int.from_bytes(block)}
            )
        return results


@dataclass(frozen=True)
class Function:
    """Takes inputs by name, and returns outputs by name or else the only one."""

    tree: Tree
    file: str
    function: str
    outputs: tuple[Slot, ...]

    def compute(self, cases: Sequence[Values], space: Workspace) -> list[Values]:
        folder = space.folder / "reference"
        shutil.copytree(space.store.path(self.tree), folder)
        request = {
            "file": self.file,
            "function": self.function,
            "outputs": {slot.name: [slot.width, slot.is_bytes] for slot in self.outputs},
            "cases": [
                {n: v.hex() if isinstance(v, bytes) else [hex(v)] for n, v in c.items()}
                for c in cases
            ],
        }
        (folder / "request.json").write_text(json.dumps(request))
        child = Path(__file__).with_name("reference_main.py")
        limits = runner.Limits(seconds=_SECONDS)
        finished = runner.run([sys.executable, "-I", "-B", child], cwd=folder, limits=limits)
        try:
            reply = json.loads((folder / "reply.json").read_text())
            if isinstance(reply, str):
                raise InputError(f"has a reference that {as_user_paths(reply)}", _AT)
            slots = {slot.name: slot for slot in self.outputs}
            results: list[Values] = [
                {n: bytes.fromhex(v) if slots[n].is_bytes else int(v, 16) for n, v in case.items()}
                for case in reply
            ]
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            results = []
        if len(results) != len(cases) or not all(results):
            raise InputError(f"has a reference that gave no answer: {finished.failure()}", _AT)
        return results


Reference = Cipher | Function


def _octets(data: Data, width: int) -> bytes:
    return data if isinstance(data, bytes) else data.to_bytes(width // 8)


def _names(slots: Sequence[Slot]) -> str:
    return ", ".join(slot.name for slot in slots) or "nothing"
