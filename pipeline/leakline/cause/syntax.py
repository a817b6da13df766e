"""The tree that ``verilator --json-only`` writes: its nodes, their types and their lines."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from leakline.cause.circuit import Line, Shape

__all__ = ["Node", "Syntax", "bounds", "child", "children", "constant", "descendants", "unescape"]

Node = dict[str, Any]
"""Its children are in lists. A field that is false or empty may be missing."""

_BIT = Shape(1)


class Syntax:
    def __init__(self, root: Node, files: dict[str, str]) -> None:
        self.files = list(files.values())
        self.modules: list[Node] = root["modulesp"]
        self._file_numbers = {letter: number for number, letter in enumerate(files)}
        wanted = ("DTYPE", "MODULE", "IFACE", "PRIMITIVE", "FUNC", "TASK", "VAR")
        self._nodes = {n["addr"]: n for n in descendants(root) if n["type"].endswith(wanted)}
        self._shapes: dict[str | None, Shape] = {}
        self._uses: dict[str, list[Node]] = {}
        self._has_statics: dict[str, bool] = {}

    @classmethod
    def read(cls, tree: Path, meta: Path) -> "Syntax":
        files = {letter: file["filename"] for letter, file in _load(meta)["files"].items()}
        return cls(_load(tree), files)

    def target(self, node: Node, pointer: str) -> Node | None:
        """The module, function, variable or type that a field points to."""
        return self._nodes.get(node.get(pointer))

    def uses(self, function: Node) -> list[Node]:
        """The calls in a function or task, and its references to variables that outlive it."""
        if function["addr"] not in self._uses:
            nodes = descendants(function)
            own = {node["addr"] for node in nodes if not _is_static(node)}
            self._uses[function["addr"]] = [
                n for n in nodes if "taskp" in n or ("access" in n and n.get("varp") not in own)
            ]
        return self._uses[function["addr"]]

    def has_statics(self, function: Node) -> bool:
        """A waveform has the static variables of a function or task, and none of its others."""
        if function["addr"] not in self._has_statics:
            self._has_statics[function["addr"]] = any(map(_is_static, descendants(function)))
        return self._has_statics[function["addr"]]

    def line(self, node: Node) -> Line:
        letter, start, *_ = node["loc"].split(",")
        return self._file_numbers[letter], int(start.partition(":")[0])

    def shape(self, node: Node) -> Shape:
        """Of a variable or an expression."""
        address = node.get("dtypep")
        if address not in self._shapes:
            self._shapes[address] = self._measure(self._nodes.get(address))
        return self._shapes[address]

    def ascends(self, node: Node) -> bool:
        """Whether it is an unpacked array with its lowest index on the left."""
        dtype = self.target(node, "dtypep")
        if dtype is None or dtype["type"] != "UNPACKARRAYDTYPE":
            return False
        left, right = bounds(dtype["declRange"])
        return left < right

    def _measure(self, dtype: Node | None) -> Shape:
        if dtype is None:
            return _BIT
        kind = dtype["type"]
        if kind == "BASICDTYPE":
            left, right = bounds(dtype.get("range") or "0:0")
            return Shape(abs(left - right) + 1)
        if kind in ("STRUCTDTYPE", "UNIONDTYPE"):
            members = tuple(
                (member["name"], self._measure(self.target(member, "refDTypep")))
                for member in dtype.get("membersp", ())
            )
            sizes = [shape.bits for _, shape in members] or [1]
            if kind == "UNIONDTYPE":
                return Shape(max(sizes))
            return Shape(sum(sizes), members=() if dtype.get("packed") else members)
        inner = self._measure(self.target(dtype, "refDTypep"))
        if kind in ("PACKARRAYDTYPE", "UNPACKARRAYDTYPE"):
            left, right = bounds(dtype["declRange"])
            bits = inner.bits * (abs(left - right) + 1)
            if kind == "PACKARRAYDTYPE":
                return Shape(bits)
            return Shape(bits, inner, min(left, right), ascending=left < right)
        return inner


def children(node: Node) -> Iterator[Node]:
    for value in node.values():
        if type(value) is list:
            yield from value


def child(node: Node, field: str) -> Node:
    first: Node = node[field][0]
    return first


def descendants(node: Node) -> list[Node]:
    """With the node itself."""
    found = [node]
    for each in found:
        found.extend(children(each))
    return found


def constant(node: Node) -> int | None:
    """The value of a literal such as ``32'sh1f``."""
    found = node["type"] == "CONST" and re.fullmatch(r"(\d+)'(s?)h([0-9a-f]+)", node["name"])
    if not found:
        return None
    bits, value = int(found[1]), int(found[3], 16)
    # A narrow index can be marked as signed, though it counts from 0.
    return value - (1 << bits) if found[2] and bits >= 32 and value >> (bits - 1) else value


def bounds(text: str) -> tuple[int, int]:
    """Left and right of ``[7:0]``."""
    left, right = re.findall(r"-?\d+", text)[:2]
    return int(left), int(right)


def unescape(name: str) -> str:
    """A name that Verilator has made fit for C++, as the RTL has it."""
    name = name.replace("__BRA__", "[").replace("__KET__", "]").replace("__DOT__", ".")
    return re.sub(r"__0([0-9A-Fa-f]{2})", lambda code: chr(int(code[1], 16)), name)


def _is_static(node: Node) -> bool:
    return node["type"] == "VAR" and "STATIC" in node["lifetime"] and not node.get("isParam")


def _load(file: Path) -> Node:
    # Verilator writes the bytes beyond ASCII as C's octal escapes, which JSON does not have.
    def mend(escape: re.Match[bytes]) -> bytes:
        byte = int(escape[1], 8) if escape[1] else None
        return escape[0] if byte is None else bytes([byte]) if byte > 127 else b"\\u%04x" % byte

    content = re.sub(rb"\\(?:([0-3][0-7]{2})|.)", mend, file.read_bytes())
    root: Node = json.loads(content.decode(errors="replace"), strict=False)
    return root
