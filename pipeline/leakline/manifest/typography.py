"""What editors, web pages and word processors do to a manifest's text."""

import json
import re
import unicodedata

import yaml

__all__ = ["decoded", "hint", "plainly_spaced", "straightened", "unprintable"]

_ODD_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f\u3000]")
_HARMLESS_TABS = re.compile(r"(?<![^\r\n])([ \t]*+)(?=[^#\r\n])|\t")
_INVISIBLE = "\u00ad\u200b\u200e\u200f\u2060\ufeff"
_CURLY = re.compile("[\u201c\u201e]([^\u201c\u201d]*)[\u201c\u201d]|\u2018([^\u2018]*)\u2019")
_CURLY_BASE = re.compile("^([0-9]*)[\u2018\u2019](?=s?[bodh][0-9a-f_]+$)", re.IGNORECASE)


def decoded(content: bytes) -> str:
    """UTF-8, 16 or 32, which YAML tells apart as JSON does. Other bytes become U+FFFD."""
    return content.decode(json.detect_encoding(content), errors="replace")


def plainly_spaced(text: str) -> str:
    """With a space for each odd one, and for each tab but those that indent, which YAML forbids."""
    return _HARMLESS_TABS.sub(
        lambda found: found[1] if found[1] is not None else " ", _ODD_SPACE.sub(" ", text)
    )


def straightened(plain: str) -> tuple[str, bool]:
    """Unquoted text as it was meant, and whether it was in curly quotes."""
    if plain.isascii():
        return plain, False
    text = plain.strip(_INVISIBLE)
    if quoted := _CURLY.fullmatch(text):
        return quoted[1] or quoted[2] or "", True
    return _CURLY_BASE.sub(r"\1'", text), False


def unprintable(text: str) -> str | None:
    """The name of its first character that cannot be seen."""
    odd = next((character for character in text if not character.isprintable()), None)
    return odd and f"U+{ord(odd):04X} {unicodedata.name(odd, '').lower()}".rstrip()


def hint(error: yaml.MarkedYAMLError) -> str:
    """The likely cause of a mistake in the YAML, to append to its message."""
    mark, problem = error.problem_mark, str(error.problem)
    text, at = (mark.buffer or "", mark.pointer) if mark else ("", 0)
    before, after = text[:at], text[at:]
    if "'\\t'" in problem:
        return " Indent with spaces, not tabs."
    if before.endswith("$") and after.startswith("{"):
        return '\nInside { } or [ ], text with a variable needs quotes, as in {top: "${name}"}.'
    if "escape" in problem:
        return "\nIn double quotes, \\ starts an escape. Write a path with /."
    if after.startswith("```"):
        return "\nRemove the ``` lines that Markdown puts round it."
    if re.search(r"^(<{7}|>{7}) ", text, re.MULTILINE):
        return "\nThe file has the <<<<<<< marks of a merge that was not finished."
    if after.startswith("[") and "flow" in str(error.context):
        return '\nInside { } or [ ], text with brackets needs quotes, as in {d: "x[7:0]"}.'
    return ""
