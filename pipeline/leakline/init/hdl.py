"""What a source file defines and uses, read from its text. The tools do the real parsing."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from leakline.manifest.arithmetic import work_out
from leakline.project.tables import without_comments
from leakline.vhdl import text as vhdl_text

__all__ = ["VERILOG", "VHDL", "Outline", "declarations", "outline", "vhdl_constants"]

VERILOG = (".v", ".sv")
VHDL = (".vhd", ".vhdl")

_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*+"?')
_INCLUDE = re.compile(r'`include\s*+["<]([^">\n]++)')
_UNIT = re.compile(
    r"(?<![\w$`])(?<!virtual )(module|macromodule|primitive|interface|package)\s++"
    r"(?:(?:automatic|static)\s++)?(?!class\b)(\w++)"
)
_INSTANCE = re.compile(r"(?<![\w$`.])(\w++)(?=\s*+(?:#|::|\\|`)|(?:\.\w++)?\s++[A-Za-z_])")
_LABEL = re.compile(r"\b(?:end\w*+|begin)\s*+:\s*+\w++")
_DIRECTION = re.compile(r"\b(?:input|output|inout)\b")
_PORT_NAME = re.compile(r"(\w++)\s*+((?:\[[^\]]{0,200}\]\s*+)*+)(?=[,;)=`]|$)")
_VHDL_UNIT = re.compile(r"\b(entity|package|context)\s++(\w++)\s++is\b", re.I)
_VHDL_BODY = re.compile(r"\b(?:architecture\s++\w++\s++of|package\s++body)\s++(\w++)", re.I)
_VHDL_USE = re.compile(
    r"\b(?:use|entity|context|new)\s++\w++\.(\w++)|\bwork\.(\w++)"
    r"|:\s*+(?:component\s++|entity\s++)?(\w++)\s++(?:generic|port)\s++map",
    re.I,
)
_VHDL_PORT = re.compile(r"([\w\s,]{1,400}):\s*+(?:in|out|inout|buffer)\b([^;]{0,400})", re.I)
_VHDL_CONSTANT = re.compile(r"\b(\w++)\s*+:\s*+\w++[^:;]{0,80}:=\s*+([\w\s.*+-]{1,200}+)[;)]")
_DEEPEST = 20
_LARGEST = 1 << 31


@dataclass(frozen=True)
class Outline:
    """Names in VHDL are in lower case."""

    modules: dict[str, frozenset[str]]
    """Modules and entities, each with the names that it may instantiate."""
    portless: frozenset[str]
    packages: frozenset[str]
    """And interfaces, which likewise come first."""
    uses: frozenset[str]
    bodies: frozenset[str] = frozenset()
    """Entities and packages whose architecture or body is here."""
    includes: tuple[str, ...] = ()
    macros: frozenset[str] = frozenset()
    macros_used: frozenset[str] = frozenset()


def outline(content: bytes, vhdl: bool) -> Outline:
    return _vhdl(content) if vhdl else _verilog(content)


def _verilog_code(content: bytes) -> str:
    return without_comments(content).decode("latin-1")


def _vhdl_code(content: bytes) -> str:
    return vhdl_text.blanked(content.decode("latin-1"))


def _units(pattern: re.Pattern[str], code: str) -> Iterator[tuple[str, str, str]]:
    """Kind, name and the text up to the next."""
    found = list(pattern.finditer(code))
    ends = [*(unit.start() for unit in found[1:]), len(code)]
    for unit, end in zip(found, ends, strict=False):
        yield unit[1].lower(), unit[2], code[unit.end() : end]


def _verilog(content: bytes) -> Outline:
    code = _verilog_code(content)
    includes = tuple(dict.fromkeys(_INCLUDE.findall(code)))
    code = _LABEL.sub(" ", _STRING.sub('""', code))
    units = list(_units(_UNIT, code))
    modules = {name: text for kind, name, text in units if kind not in ("package", "interface")}
    return Outline(
        modules={name: frozenset(_INSTANCE.findall(text)) for name, text in modules.items()},
        portless=frozenset(
            name
            for name, text in modules.items()
            if re.match(r"\s*+(\(\s*+\)\s*+)?;", text) or not re.search(r"put\b|inout|`|\.", text)
        ),
        packages=frozenset(name for _, name, _ in units if name not in modules),
        uses=frozenset(_INSTANCE.findall(code)),
        includes=includes,
        macros=frozenset(re.findall(r"`define\s++(\w++)", code)),
        macros_used=frozenset(re.findall(r"`(\w++)", code)),
    )


def _vhdl(content: bytes) -> Outline:
    code = _vhdl_code(content).lower()
    units = list(_units(_VHDL_UNIT, code))
    entities = {name: text for kind, name, text in units if kind == "entity"}

    def uses(text: str) -> frozenset[str]:
        return frozenset("".join(groups) for groups in _VHDL_USE.findall(text))

    return Outline(
        modules={name: uses(text) for name, text in entities.items()},
        portless=frozenset(n for n, text in entities.items() if not re.search(r"port\s*+\(", text)),
        packages=frozenset(name for _, name, _ in units if name not in entities),
        uses=uses(code),
        bodies=frozenset(_VHDL_BODY.findall(code)),
    )


def declarations(content: bytes, vhdl: bool, top: str) -> dict[str, str]:
    """The type and dimensions that ``top`` writes for each port, by its name as written."""
    found: dict[str, str] = {}
    if vhdl:
        for _, name, text in _units(_VHDL_UNIT, _vhdl_code(content)):
            for names, kind in _VHDL_PORT.findall(text) if name.lower() == top.lower() else ():
                for port in re.findall(r"\w+", names):
                    found.setdefault(port, kind.strip())
        return found
    for _, name, text in _units(_UNIT, _verilog_code(content)):
        for part in _DIRECTION.split(text)[1:] if name == top else ():
            kind, part = None, part.partition(";")[0][:2000]
            # A name inside brackets is no port.
            for port in _PORT_NAME.finditer(part):
                before = part[: port.start()]
                if before.count("[") == before.count("]"):
                    kind = before if kind is None else kind
                    found.setdefault(port[1], f"{port[2]} {kind.strip()}".strip())
    return found


def vhdl_constants(*contents: bytes, given: Mapping[str, int] | None = None) -> dict[str, int]:
    """Generics and constants that are sums and products of numbers and of each other, by their
    names in lower case. Of those with one name the first counts, unless it is ``given``."""
    texts: dict[str, str] = {}
    for content in contents:
        for name, text in _VHDL_CONSTANT.findall(_vhdl_code(content).lower()):
            # A package may hand on another's constant under the same name.
            if (bare := re.sub(r"\b[a-z]\w*+\.|\s", "", text)) != name:
                texts.setdefault(name, bare)
    known = dict(given or {})
    for _ in range(_DEEPEST):
        sums = {n: _constant(text, known) for n, text in texts.items() if n not in known}
        if not (more := {name: value for name, value in sums.items() if value is not None}):
            break
        known |= more
    return known


def _constant(text: str, known: Mapping[str, int]) -> int | None:
    value = work_out(text, known)
    return value if value is not None and abs(value) < _LARGEST else None
