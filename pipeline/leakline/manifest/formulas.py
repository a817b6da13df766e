"""The keys of a variant that may hold a formula of its parameters."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from leakline.errors import suggest
from leakline.manifest.arithmetic import calculate
from leakline.manifest.document import Node
from leakline.manifest.scalars import literal_number, parse_integer, verilog_literal

__all__ = ["Formula", "formulas", "substituted"]

_OF_A_VALUE = ("bits", "bytes", "shares", "element", "modulus")

_Path = tuple[str, ...]


@dataclass(frozen=True)
class Formula:
    at: _Path
    text: str

    def work_out(self, variant: Node) -> tuple[int, str]:
        """The result, and a sentence that says how it came about. Raises ``ValueError``."""
        parameters = (
            variant.entries["parameters"].entries if "parameters" in variant.entries else {}
        )
        used: dict[str, int] = {}

        def value_of(name: str) -> int:
            used[name] = self._parameter(name, parameters)
            return used[name]

        result = calculate(self.text, value_of)
        given = ", ".join(f"{name}={value}" for name, value in used.items())
        return result, f'"{self.text}" is {result}{f" for {given}" if given else ""}.'

    def _parameter(self, name: str, parameters: Mapping[str, Node]) -> int:
        if name not in parameters:
            message = f'"{self.text}" uses "{name}", which is not under the variant\'s parameters.'
            if name == self.text:
                message = f"expected a whole number or a parameter of the variant, got {name!r}."
            raise ValueError(message + suggest(name, parameters))
        written = parameters[name].content
        if (value := _integer(written) if isinstance(written, str) else None) is None:
            raise ValueError(f'"{self.text}" uses "{name}", whose value is not a whole number.')
        return value


def formulas(variant: Node) -> Iterator[Formula]:
    """All text that stands where a formula may, and is not a plain number."""
    values = variant.entries["values"].entries if "values" in variant.entries else {}
    nodes: dict[_Path, Node | None] = {
        ("values", name, key): value.entries.get(key)
        for name, value in values.items()
        for key in _OF_A_VALUE
    }
    nodes["operations",] = variant.entries.get("operations")
    for at, node in nodes.items():
        if node and isinstance(node.content, str) and parse_integer(node.content) is None:
            yield Formula(at, node.content)


def substituted(node: Node, results: Mapping[_Path, int], at: _Path = ()) -> Node:
    """With the results in place of the formulas, on the same lines."""
    if at in results:
        return replace(node, content=str(results[at]))
    if not (results and node.entries and at[:1] in ((), ("values",))):
        return node
    entries = {key: substituted(it, results, (*at, key)) for key, it in node.entries.items()}
    return replace(node, content=entries)


def _integer(text: str) -> int | None:
    """What the design gets for a parameter, unless that is a string or a real."""
    try:
        return literal_number(verilog_literal(text))
    except ValueError:
        return None
