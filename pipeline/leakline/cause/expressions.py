"""Which bits of which variables an expression is made of."""

from collections.abc import Callable, Iterable

from leakline.cause.circuit import Flow, Kind, Span
from leakline.cause.syntax import Node, Syntax, child, children, constant

__all__ = ["REFERENCES", "Reader", "loosened", "window"]

REFERENCES = ("VARREF", "VARXREF")
_SELECTS = ("SEL", "ARRAYSEL", "STRUCTSEL", "SLICESEL")


class Reader:
    """Reads the expressions of one statement."""

    def __init__(self, syntax: Syntax, find: Callable[[Node], Span | None]) -> None:
        """``find`` gives the variable of a reference, if that is a signal."""
        self._syntax, self._find = syntax, find
        self.controls: list[Span] = []
        """What has only chosen between values, or between the places that a value goes to."""
        self.calls: list[Node] = []

    def value(self, node: Node, *, written: bool = False) -> list[Flow]:
        """What feeds the value or, if it is ``written``, where its bits go."""
        kind, bits = node["type"], self._syntax.shape(node).bits
        if kind == "CONST":
            return []
        if kind in REFERENCES:
            span = self._find(node)
            return [Flow(span, 0, span.stop, Kind.COPY)] if span else []
        if kind in _SELECTS:
            return self._select(node, bits, written)
        if kind == "CONCAT":
            high, low = child(node, "lhsp"), child(node, "rhsp")
            shift = self._syntax.shape(low).bits
            flows = [flow.moved(shift) for flow in self.value(high, written=written)]
            return flows + self.value(low, written=written)
        if kind in ("EXTEND", "EXTENDS"):
            return self.value(child(node, "lhsp"), written=written)
        if kind == "COND":
            choices = self.value(child(node, "thenp")) + self.value(child(node, "elsep"))
            chooser = self.value(child(node, "condp"))
            if not choices:
                return _mixed(chooser, bits)
            self.controls += [flow.source for flow in chooser]
            return loosened(choices)
        if kind == "AND":
            return self._and(node)
        flows = [flow for part in children(node) for flow in self.value(part, written=written)]
        if kind in ("OR", "XOR", "NOT"):
            return loosened(flows)
        if "taskp" in node:
            self.calls.append(node)
            spans = (self._find(n) for n in self.called(node) if n.get("access") != "WR")
            flows += [Flow(span, 0, bits, Kind.MIXED) for span in spans if span]
        return _mixed(flows, bits)

    def called(self, node: Node) -> list[Node]:
        """The references in the function or task that a node calls, and in those that it calls."""
        calls, seen, references = [node], set(), []
        for call in calls:
            if (body := self._syntax.target(call, "taskp")) and body["addr"] not in seen:
                seen.add(body["addr"])
                inner = self._syntax.uses(body)
                calls += [n for n in inner if "taskp" in n]
                references += [n for n in inner if "taskp" not in n]
        return references

    def _select(self, node: Node, bits: int, written: bool) -> list[Flow]:
        whole = child(node, "fromp")
        flows = self.value(whole, written=written)
        indices = node.get("lsbp") or node.get("bitp") or []
        start = constant(indices[0]) if indices else None
        if start is not None and node["type"] == "ARRAYSEL":
            start *= bits
        elif node["type"] == "STRUCTSEL":
            start, _ = self._syntax.shape(whole).member(node["name"]) or (None, None)
        if start is not None:
            return window(flows, start, bits)
        chooser = [flow for index in indices for flow in self.value(index)]
        if written:
            self.controls += [flow.source for flow in chooser]
            return _mixed(flows, bits)
        return _mixed(flows + chooser, bits)

    def _and(self, node: Node) -> list[Flow]:
        """In ``data & {8{enable}}`` the enable is a control."""
        data: list[Flow] = []
        gates: list[Flow] = []
        for part in children(node):
            repeats = part["type"] == "REPLICATE"
            is_gate = repeats and self._syntax.shape(child(part, "srcp")).bits == 1
            (gates if is_gate else data).extend(self.value(part))
        if data:
            self.controls += [flow.source for flow in gates]
        return loosened(data or gates)


def window(flows: Iterable[Flow], start: int, bits: int) -> list[Flow]:
    """What feeds so many bits of a value, as a value of their own."""
    parts = (flow.within(start, start + bits) for flow in flows)
    return [part.moved(-start) for part in parts if part]


def loosened(flows: Iterable[Flow]) -> list[Flow]:
    """The same, through a gate or a register."""
    return [flow._replace(kind=Kind.BITWISE) if flow.kind == Kind.COPY else flow for flow in flows]


def _mixed(flows: Iterable[Flow], bits: int) -> list[Flow]:
    return [Flow(span, 0, bits, Kind.MIXED) for span in dict.fromkeys(f.source for f in flows)]
