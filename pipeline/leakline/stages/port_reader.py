"""Reads the types of the top module's ports from Verilator's tree. It runs confined."""

import re
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from leakline.cause.syntax import Node, Syntax, bounds, child
from leakline.errors import InputError
from leakline.sim.port_types import Member, PortType

__all__ = ["read"]

_DEEPEST = 24
_MOST_PARTS = 50_000
_WIDEST = 1 << 24
_LABEL = re.compile(r"\d+'s?h([0-9a-f]{1,1024})")
_INTEGRAL = ("logic", "bit", "byte", "shortint", "int", "longint", "integer", "time")


class _NotBitsError(Exception):
    """A real number, a string, a queue or the like, or what is too wide or too deep."""


def read(tree: str, meta: str) -> list[dict[str, Any]]:
    """The ports that are made of bits, in the order of their declarations."""
    syntax = Syntax.read(Path(tree), Path(meta))
    top = next(module for module in syntax.modules if module["type"] == "MODULE")
    reader, ports = _Reader(syntax), []
    for node in top.get("stmtsp", ()):
        if node["type"] == "VAR" and node.get("direction") in ("INPUT", "OUTPUT", "INOUT"):
            try:
                found = asdict(reader.type(syntax.target(node, "dtypep"), 0))
            except _NotBitsError:
                continue
            ports.append(
                {"name": node["name"], "direction": node["direction"].lower(), "type": found}
            )
    return ports


class _Reader:
    def __init__(self, syntax: Syntax) -> None:
        self._syntax, self._parts = syntax, 0

    def type(self, node: Node | None, depth: int) -> PortType:
        while node and node["type"] in ("REFDTYPE", "MEMBERDTYPE", "PARAMTYPEDTYPE", "CONSTDTYPE"):
            node = self._syntax.target(node, "refDTypep") or self._other(node)
        if node is None or depth > _DEEPEST:
            raise _NotBitsError
        self._parts += 1 + len(node.get("itemsp", ()))
        if self._parts > _MOST_PARTS:
            raise InputError(f"has ports with over {_MOST_PARTS:,} members and labels.", ("top",))
        if (found := self._build(node, depth + 1)).width not in range(1, _WIDEST):
            raise _NotBitsError
        return found

    def _other(self, node: Node) -> Node | None:
        target = self._syntax.target(node, "dtypep")
        return None if target is node else target

    def _build(self, node: Node, depth: int) -> PortType:
        match node["type"]:
            case "BASICDTYPE" if node.get("keyword") in _INTEGRAL:
                left, right = bounds(node.get("range") or "0:0")
                return PortType("vector", abs(left - right) + 1, left, right)
            case "ENUMDTYPE":
                base = self.type(self._syntax.target(node, "refDTypep"), depth)
                texts = ((i["name"], child(i, "valuep")["name"]) for i in node.get("itemsp", ()))
                known = ((name, _LABEL.fullmatch(text)) for name, text in texts)
                labels = tuple((name, int(value[1], 16)) for name, value in known if value)
                return replace(base, kind="enum", name=node["name"], labels=labels)
            case "PACKARRAYDTYPE" | "UNPACKARRAYDTYPE" as kind:
                element = self.type(self._syntax.target(node, "refDTypep"), depth)
                left, right = bounds(node["declRange"])
                width = element.width * (abs(left - right) + 1)
                return PortType("array", width, left, right, kind[0] == "P", element=element)
            case "STRUCTDTYPE":
                members, width = [], 0
                for each in reversed(node.get("membersp", ())):
                    members.append(Member(each["name"], width, self.type(each, depth)))
                    width += members[-1].type.width
                packed, inside = bool(node.get("packed")), tuple(reversed(members))
                return PortType("struct", width, width - 1, 0, packed, node["name"], members=inside)
            case "UNIONDTYPE" if node.get("packed") and node.get("membersp"):
                inside = tuple(Member(m["name"], 0, self.type(m, depth)) for m in node["membersp"])
                width = max(member.type.width for member in inside)
                return PortType("union", width, width - 1, 0, name=node["name"], members=inside)
        raise _NotBitsError
