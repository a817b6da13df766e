"""Where each operator's result is kept.

Waveforms should hold the design's signals and little else. So a result that is used once stays
inside its expression, and any other goes straight into the signal that it drives. What is left gets
a wire that is named after the signal that it feeds.
"""

import collections
from collections.abc import Iterable, Iterator, Sequence

from leakline.vhdl.graph import CONSTANT, STORAGE, Bit, Bits, Graph, Node, Run, Signal, runs
from leakline.vhdl.operators import REPEATING
from leakline.vhdl.shapes import Shape

__all__ = ["Layout", "operands"]

_DEEPEST = 60
"""Of operators in one expression. Parsers have their limits."""


def operands(node: Node) -> list[Bits]:
    """Each bit of a ``case``'s selector is written apart."""
    if node.kind == "pmux":
        return [*([bit] for bit in node.inputs[0]), *node.inputs[1:]]
    return node.inputs


class Layout:
    def __init__(self, graph: Graph, connections: Iterable[tuple[str, Bits]]) -> None:
        """``connections`` are the inputs of instances, with their paths."""
        self.homes: dict[Bit, Bit] = {}
        self.kept: dict[Node, range] = {}
        """The nodes that get a statement, and which of their bits."""
        self.wires: list[Signal] = []
        self._uses = collections.defaultdict[Node, list[Run]](list)
        self._feeds: dict[Node, str] = {}
        self._apart: set[Node] = set()
        # A register that is also an output is known by its signal.
        order = {"signal": 0, "output": 1, "variable": 2}
        driven = sorted(
            (s for s in (*graph.signals, *graph.ports) if s.inputs), key=lambda s: order[s.kind]
        )
        roots = [(s.path, s.inputs[0], s.shape) for s in driven]
        self._count(roots)
        self._count((path, bits, Shape(len(bits))) for path, bits in connections)
        for write in graph.writes:
            path = write.word[0].path if write.word else ""
            self._count((path, bits, Shape(len(bits))) for bits in write.inputs)
            self._apart.add(write.inputs[0][0][0])
        depths: dict[Node, int] = {}
        for node in self._uses:
            self._depth(node, depths)
        self._keep([node for node in self._uses if not depths[node]], driven)

    def _count(self, roots: Iterable[tuple[str, Bits, Shape]]) -> None:
        queue = collections.deque[Node]()

        def use(run: Run, path: str) -> None:
            if run.node is not CONSTANT and not isinstance(run.node, Signal):
                if run.node not in self._uses:
                    queue.append(run.node)
                    self._feeds[run.node] = path
                self._uses[run.node].append(run)

        for path, bits, shape in roots:
            leaves = [leaf for leaf in shape.leaves() for _ in range(leaf.shape.width)]
            for run in runs(bits):
                first, last = leaves[run.offset], leaves[run.offset + len(run.bits) - 1]
                use(run, path + (first.selector if first is last else ""))
        while queue:
            node = queue.popleft()
            for run in _runs_into(node):
                use(run, self._feeds[node])
                if node.kind in REPEATING:
                    self._apart.add(run.node)
            if node.kind in ("dff", "adff"):  # An event control takes only a name.
                self._apart.add(node.inputs[0][0][0])
            if node.kind == "adff" and node.inputs[2][0][0].kind != "not":
                self._apart.add(node.inputs[2][0][0])
            elif node.kind == "adff":
                self._apart.add(node.inputs[2][0][0].inputs[0][0][0])

    def _depth(self, node: Node, depths: dict[Node, int]) -> int:
        """0 for a node that is kept, or is a signal."""
        if node not in depths:
            depths[node] = 0
            uses = self._uses.get(node, ())
            # Control, such as a condition of many assignments, is written out in each.
            inlined = len(uses) == 1 or (len(uses) > 1 and self._is_cheap(node))
            if inlined and node.kind not in (*STORAGE, "pin") and node not in self._apart:
                depth = 1 + max((self._depth(r.node, depths) for r in _runs_into(node)), default=0)
                depths[node] = depth if depth < _DEEPEST else 0
        return depths[node]

    @staticmethod
    def _is_cheap(node: Node) -> bool:
        named = all(r.node is CONSTANT or isinstance(r.node, Signal) for r in _runs_into(node))
        return named and node.kind == "not" and node.width == 1

    def _keep(self, nodes: Sequence[Node], driven: Sequence[Signal]) -> None:
        for node in nodes:
            uses = self._uses[node]
            used = range(min(r.start for r in uses), max(r.start + len(r.bits) for r in uses))
            self.kept[node] = range(node.width) if node.kind in (*STORAGE, "pin") else used
        for signal in driven:
            for index, bit in enumerate(signal.inputs[0]):
                if bit[0] in self.kept:
                    self.homes.setdefault(bit, (signal, index))
        counts = collections.Counter[str]()
        for node, span in self.kept.items():
            if rest := [(node, index) for index in span if (node, index) not in self.homes]:
                counts[fed := self._feeds[node]] += 1
                # As the netlist engine names its gates, whose numbers have no 0 in front.
                path, width = f"{fed}.$0{counts[fed]}", len(rest)
                wire = Signal("signal", width, place=node.place, path=path, shape=Shape(width))
                self.wires.append(wire)
                self.homes |= zip(rest, wire.bits, strict=True)


def _runs_into(node: Node) -> Iterator[Run]:
    return (run for bits in operands(node) for run in runs(bits))
