"""YAML as a tree that knows its lines.

Scalars stay text. YAML's own typing would read ``00112233`` as a number and ``off`` as false.
"""

import os
import stat
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from leakline.errors import InputError, Key, suggest
from leakline.manifest import commas, typography
from leakline.manifest.budget import DEEPEST, LARGEST, MOST_ENTRIES, Budget, OversizeError

__all__ = ["Node", "Place", "Quoted", "parse", "read"]

_NULLS = ("", "~", "null", "Null", "NULL")
_UNDECODED = "\ufffd"


class Quoted(str):
    """A scalar that was written in quotes, and so is never a number."""


@dataclass(frozen=True)
class Place:
    file: Path
    shown: str
    """The file as messages name it."""
    line: int
    override: str | None = None
    """``Width=4``, for what a sweep put there. Its paths are still relative to ``file``."""
    expansion: str | None = None
    """``alg=sm4``, for what a ``for_each`` made."""

    def __str__(self) -> str:
        if self.override:
            return f"the override {self.override}"
        return f"{self.shown}:{self.line}" + (f" (for {self.expansion})" if self.expansion else "")

    def error(self, message: str) -> InputError:
        return InputError(f"{self}: {message}")


@dataclass(frozen=True)
class Node:
    content: "str | list[Node] | dict[str, Node] | None"
    place: Place
    """For an entry of a mapping, where its key is."""

    @property
    def entries(self) -> "dict[str, Node]":
        return self.content if isinstance(self.content, dict) else {}

    def plain(self) -> object:
        """As lists, dictionaries and text. An entry that is null counts as absent."""
        if isinstance(self.content, list):
            return [item.plain() for item in self.content]
        if isinstance(self.content, dict):
            return {k: v.plain() for k, v in self.content.items() if v.content is not None}
        return self.content

    def find(self, path: Sequence[Key]) -> "Node":
        """The deepest node on ``path``. Keys that lead nowhere are passed over."""
        node = self
        for key in path:
            if isinstance(key, int) and isinstance(node.content, list):
                node = node.content[key]
            elif key in node.entries:
                node = node.entries[str(key)]
        return node

    def charge(self, budget: Budget, copies: int = 1) -> None:
        """Pay for copies of all that is below it."""
        entries, characters, pending = 0, 0, [self]
        while pending:
            content, entries = pending.pop().content, entries + 1
            if isinstance(content, str):
                characters += len(content)
            elif isinstance(content, dict):
                characters += sum(map(len, content))
                pending += content.values()
            else:
                pending += content or ()
        budget.expand(self.place, copies * entries, copies * characters)

    def overlaid(self, other: "Node") -> "Node":
        """Mappings merge at every depth. Null removes a key, and anything else replaces it."""
        if not (isinstance(self.content, dict) and isinstance(other.content, dict)):
            return other
        merged = dict(self.content)
        for key, node in other.content.items():
            if key not in merged:
                merged[key] = node
            elif node.content is None:
                del merged[key]
            else:
                merged[key] = merged[key].overlaid(node)
        return Node(merged, other.place)


def read(file: Path, shown_from: Path, budget: Budget | None = None) -> Node:
    """Parse a file, which messages will name relative to the folder ``shown_from``."""
    shown = os.path.relpath(file, shown_from) if file.is_relative_to(shown_from) else str(file)
    budget = budget or Budget()
    try:
        content = _content(file, shown, budget)
    except OSError as error:
        hint = _instead(file) if isinstance(error, FileNotFoundError) else ""
        raise InputError(f"{shown}: cannot read the manifest: {error.strerror}{hint}") from None
    return parse(content, file, shown, budget)


def parse(content: bytes, file: Path, shown: str, budget: Budget) -> Node:
    """``shown`` is the file as messages name it."""
    text = typography.decoded(content)
    try:
        top = _Loader(text, shown, budget).only_document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        context = f" ({error.context})" if error.context else ""
        message = f"not YAML: {error.problem}{context}.{typography.hint(error)}"
        raise Place(file, shown, line).error(message) from None
    except yaml.reader.ReaderError as error:
        place = Place(file, shown, text.count("\n", 0, error.position) + 1)
        found = typography.unprintable(text[error.position])
        raise place.error(f"not UTF-8 or UTF-16 text: it has the character {found}.") from None
    except (ValueError, OverflowError):  # As from the escape \UFFFFFFFF.
        raise InputError(f"{shown}: not YAML: an escape or a number is out of range") from None
    if top is None:
        raise InputError(f"{shown}: the manifest is empty")
    return _Converter(file, shown, budget, _UNDECODED.encode() not in content).convert(top, top, 0)


def _instead(missing: Path) -> str:
    """A hint for a name that is nearly right, as when an editor has added .txt."""
    beside = [path.name for path in missing.parent.glob("*.[yY]*[lL]*")]
    hint = suggest(missing.name, beside)
    return f".{hint}" if "Did you mean" in hint else ""


def _content(file: Path, shown: str, budget: Budget) -> bytes:
    mode = file.stat().st_mode
    if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):  # Opening a pipe would wait for ever.
        raise InputError(f"{shown}: cannot read the manifest: it is not a regular file")
    with file.open("rb") as opened:
        content = opened.read(LARGEST + 1)
    budget.read(shown, len(content))
    return content


class _Loader(yaml.BaseLoader):
    """Stops at a limit, and not once all is parsed."""

    def __init__(self, text: str, shown: str, budget: Budget) -> None:
        super().__init__(typography.plainly_spaced(text))
        self._text, self._shown, self._budget, self._depth = text, shown, budget, 0

    def prefix(self, length: int = 1) -> str:
        """Scalars are cut from the text as it was written, so they keep their tabs and spaces."""
        return self._text[self.pointer : self.pointer + length]

    def only_document(self) -> yaml.Node | None:
        """A ``---`` at the end starts an empty one, which does not count."""
        found = None
        while self.check_node():  # type: ignore[no-untyped-call,unused-ignore]
            node = self.get_node()
            if node is None or node.value == "":
                continue
            if found is not None:
                raise InputError(
                    f"{self._shown}:{node.start_mark.line + 1}: a second YAML document starts "
                    "here. Remove the --- before it."
                )
            found = node
        return found

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        if not (isinstance(parent, yaml.MappingNode) and index is None and self._is_text()):
            self._budget.parse(f"{self._shown}:{self.line + 1}", self._depth)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node

    def _is_text(self) -> bool:
        return bool(self.check_event(yaml.ScalarEvent))  # type: ignore[no-untyped-call,unused-ignore]


class _Converter:
    def __init__(self, file: Path, shown: str, budget: Budget, marks_damage: bool) -> None:
        """``marks_damage`` says that a U+FFFD stands for bytes that could not be decoded."""
        self.file, self.shown, self.budget, self.count = file, shown, budget, 0
        self._marks_damage = marks_damage

    def _place(self, node: yaml.Node) -> Place:
        return Place(self.file, self.shown, node.start_mark.line + 1)

    def _blame(self, node: yaml.Node, message: str) -> InputError:
        return self._place(node).error(message)

    def _scalar(self, node: yaml.ScalarNode) -> str:
        if "\0" in node.value:
            raise self._blame(node, "text may not hold a NUL character")
        if self._marks_damage and _UNDECODED in node.value:
            raise self._blame(node, f"{node.value[:80]!r} is not UTF-8. Save the file as UTF-8.")
        text, quoted = (node.value, True) if node.style else typography.straightened(node.value)
        return Quoted(text) if quoted else text

    def _key(self, node: yaml.Node) -> str:
        if not isinstance(node, yaml.ScalarNode):
            raise self._blame(node, "a key must be plain text")
        key = str(self._scalar(node))
        if odd := typography.unprintable(key):
            raise self._blame(node, f"a key must be plain text, and {key[:80]!r} has {odd}")
        return key

    def convert(self, node: yaml.Node, at: yaml.Node, depth: int) -> Node:
        place = self._place(at)
        self.count += 1
        if self.count > MOST_ENTRIES or depth > DEEPEST:
            raise OversizeError(
                f"{place}: more than {MOST_ENTRIES:,} entries, or nested over {DEEPEST} deep"
            )
        texts = (n.value for n in {node, at} if isinstance(n, yaml.ScalarNode))
        self.budget.expand(place, 1, sum(map(len, texts)))
        if isinstance(node, yaml.ScalarNode):
            text = self._scalar(node)
            return Node(None if text in _NULLS and not isinstance(text, Quoted) else text, place)
        if isinstance(node, yaml.SequenceNode):
            items = [self.convert(item, item, depth + 1) for item in node.value]
            commas.check_items(node, self._blame)
            return Node(items, place)
        assert isinstance(node, yaml.MappingNode)
        sources: list[Node] = []
        own: dict[str, Node] = {}
        for written, value in commas.rejoined(node, self._blame, of_names=at.value == "variants"):
            child, key = self.convert(value, written, depth + 1), self._key(written)
            if key == "<<":
                merged = child.content if isinstance(child.content, list) else [child]
                if any(isinstance(it.content, str) and "${" in it.content for it in merged):
                    raise child.place.error("<< takes no variable. Use extends and a template.")
                sources += merged
            elif key in own:
                first = own[key].place.line
                raise child.place.error(f'"{key}" is given twice; first on line {first}')
            else:
                own[key] = child
        inherited = {k: v for source in reversed(sources) for k, v in source.entries.items()}
        return Node(inherited | own, place)
