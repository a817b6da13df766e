"""Makes each branch of an ``if generate`` a statement of its own.

GHDL's simulator, which tells the types of signals, crashes on any branch but the first.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from leakline.vhdl import text

__all__ = ["SUFFIX", "left_out", "separated"]

SUFFIX = "_leakline_branch_"
"""With a number, it ends the label of each further branch."""

_TOKEN = re.compile(r"\bend\s++generate\b[^;]{0,200}+|\b(?:if|elsif|else|for|case|generate)\b")
_LABEL = re.compile(r"(\w+)\s*+:\s*+\Z")
_ALTERNATIVE = re.compile(r"\s*+\w++\s*+:")


@dataclass
class _Statement:
    label: str
    conditions: list[str] = field(default_factory=list)


def separated(source: str) -> str:
    """With its lines as they were."""
    code, pieces, done = text.code(source), [], 0
    opened: list[_Statement] = []
    head = None
    for token in _TOKEN.finditer(code):
        if token[0].startswith("end"):
            if opened and len(opened.pop().conditions) > 1:  # Its label is another by now.
                pieces += [source[done : token.start()], "end generate", _breaks(token[0])]
                done = token.end()
        elif token[0] != "generate":
            head = token
        elif head is not None:
            alternative = _ALTERNATIVE.match(code, head.end(), token.start())
            start = alternative.end() if alternative else head.end()
            condition = text.without_comments(source[start : token.start()]).replace("\n", " ")
            if head[0] in ("elsif", "else") and opened:
                earlier = [f"not ({each})" for each in opened[-1].conditions]
                own = " and ".join(earlier + [f"({condition})"] * (head[0] == "elsif"))
                label = f"{opened[-1].label}{SUFFIX}{len(earlier)}"
                pieces += [source[done : head.start()], f"end generate; {label}: if "]
                pieces += [
                    source[head.end() : start],
                    f" {own} ",
                    _breaks(code[start : token.start()]),
                ]
                done = token.start()
            else:
                opened.append(_Statement(_label(code, head.start()) or "generated"))
            opened[-1].conditions.append(condition)
            head = None
    return "".join([*pieces, source[done:]])


def left_out(code: str, generated: Collection[str]) -> list[int]:
    """Where each outermost statement starts and ends whose label is not among ``generated``.

    ``code`` is separated. GHDL tells no labels inside a ``case generate``, so all of that is kept.
    """
    bounds: list[int] = []
    depth, decided, head = 0, 0, None
    for token in _TOKEN.finditer(code):
        if token[0].startswith("end"):
            if depth == decided:
                bounds += [token.start()] * (len(bounds) % 2)
                decided = 0
            depth = max(depth - 1, 0)
        elif token[0] != "generate":
            head = token
        elif head is not None:
            depth, label = depth + 1, _label(code, head.start())
            is_known = head[0] != "case" and label is not None
            if not decided and not (is_known and label in generated):
                bounds += [token.end()] * is_known
                decided = depth
            head = None
    return bounds


def _label(code: str, head: int) -> str | None:
    named = _LABEL.search(code[max(0, head - 400) : head])
    return named[1] if named else None


def _breaks(code: str) -> str:
    return "\n" * code.count("\n")
