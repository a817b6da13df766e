"""Commas inside ``{ }`` and ``[ ]``, where YAML takes more for a separator than people do.

It reads ``{traces: 100,000}`` as 100 and a key ``000`` with no value, which would count as absent.
"""

import itertools
import re
from collections.abc import Callable

import yaml

from leakline.errors import InputError

__all__ = ["check_items", "rejoined"]

_Entry = tuple[yaml.Node, yaml.Node]
_DIGITS = re.compile(r"[0-9][0-9.]*%?")
_LONGEST = 100
_Blame = Callable[[yaml.Node, str], InputError]


def rejoined(mapping: yaml.MappingNode, blame: _Blame, *, of_names: bool) -> list[_Entry]:
    """Its entries, with each number whole. ``of_names`` lets a key stand alone among others."""
    if not mapping.flow_style:
        return list(mapping.value)
    entries: list[_Entry] = []
    of_names = of_names or all(_has_no_colon(*entry) for entry in mapping.value)
    for key, value in mapping.value:
        last = entries[-1][1] if entries else None
        if not _has_no_colon(key, value):
            entries.append((key, value))
        elif (
            last is not None
            and _DIGITS.fullmatch(key.value)
            and _adjoin(last, key)
            and len(last.value) < _LONGEST
        ):
            text = f"{last.value},{key.value}"
            whole = yaml.ScalarNode(last.tag, text, last.start_mark, key.end_mark)
            entries[-1] = (entries[-1][0], whole)
        elif glued := re.fullmatch(r"([\w.-]++)(?::|\s*+=\s*+)(\S.*)", key.value):
            raise blame(key, f'"{key.value}" needs a colon and a space: "{glued[1]}: {glued[2]}".')
        elif of_names:
            entries.append((key, value))
        else:
            raise blame(
                key,
                f'"{key.value}" needs a value. Inside {{ }} a comma starts the next key, so put a '
                "list in [ ], and text with a comma in quotes.",
            )
    return entries


def check_items(sequence: yaml.SequenceNode, blame: _Blame) -> None:
    for first, second in itertools.pairwise(sequence.value):
        text = f"{first.value},{second.value}" if _adjoin(first, second) else ""
        if re.fullmatch(r"[1-9][0-9]{0,2},0[0-9]{2}", text):
            raise blame(
                first,
                f"inside [ ], {text} is two items. Write {text.replace(',', '_')} for one, "
                "or put a space after the comma.",
            )


def _is_plain(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style


def _has_no_colon(key: yaml.Node, value: yaml.Node) -> bool:
    if not (_is_plain(key) and _is_plain(value)) or value.value:
        return False
    text = key.end_mark.buffer or ""
    return ":" not in text[key.end_mark.pointer : value.start_mark.pointer].partition("#")[0]


def _adjoin(first: yaml.Node, second: yaml.Node) -> bool:
    """Whether only a comma parts a digit from the text that follows."""
    touching = first.end_mark.index + 1 == second.start_mark.index
    return touching and _is_plain(first) and _is_plain(second) and first.value[-1:].isdecimal()
