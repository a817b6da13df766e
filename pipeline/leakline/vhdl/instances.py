"""The entities that Verilog instantiates, and the generics that it gives them.

Each stands in as an empty module that tells its parameters while Verilator elaborates the design.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from leakline.errors import InputError
from leakline.stages.base import Stage, Workspace
from leakline.stages.sources import Design
from leakline.stages.verilate import run_verilator
from leakline.vhdl.text import Entity
from leakline.vhdl.verilog import Header, escaped

__all__ = ["FindInstances", "Instances", "generics", "mentioned", "stub"]

_UNSET = '"leakline: unset"'
_MACRO = "LEAKLINE_GENERICS"
_INSTANCE = re.compile(r"\b(\w++)(?=\s*+#|\s++\w++\s*+[(\[])")
_TOLD = re.compile(r"leakline-generics (\w+)((?: \w+=[01]:\d+:[0-9a-f]+)*+) end")
_LONGEST_STATEMENT = 1 << 16


@dataclass(frozen=True)
class Instances:
    told: tuple[tuple[str, str], ...]
    """A module and its parameters, once for each set of them."""


@dataclass(frozen=True)
class FindInstances(Stage[Instances]):
    design: Design

    output = Instances
    tools = ("verilator",)
    code = ("vhdl/instances.py", "stages/verilate.py")

    def run(self, space: Workspace) -> Instances:
        """A mistake in the Verilog is left for the build to explain."""
        log = run_verilator(self.design, space, "--json-only", f"-D{_MACRO}").log
        return Instances(tuple(sorted(set(_TOLD.findall(log)))))


def mentioned(
    verilog: str, entities: Iterable[Entity], defined: Collection[str]
) -> dict[str, Header]:
    """By the name under which ``verilog`` instantiates each, as it spells generics and ports."""
    known, words = {entity.name: entity for entity in entities}, dict[str, dict[str, str]]()
    for found in _INSTANCE.finditer(verilog):
        if found[1].lower() in known and found[1] not in defined:
            end = verilog.find(";", found.end(), found.end() + _LONGEST_STATEMENT)
            pins = re.findall(r"[(,]\s*+\.(\w+)", verilog[found.end() : max(end, 0)])
            words.setdefault(found[1], {}).update((pin.lower(), pin) for pin in pins)
    return {name: _header(name, known[name.lower()], spelt) for name, spelt in words.items()}


def _header(name: str, entity: Entity, spellings: Mapping[str, str]) -> Header:
    names = {generic: escaped(spellings.get(generic, generic)) for generic in entity.generics}
    declared = ", ".join(f"parameter {each} = {_UNSET}" for each in names.values())
    formats = "".join(f" {generic}=%0d:%0d:%0h" for generic in names)
    values = "".join(f", {each} < 0, $bits({each}), {each}" for each in names.values())
    telling = f'if (1) $warning("leakline-generics {name}{formats} end"{values});'
    return Header(
        name,
        is_entry=True,
        spellings={port: spellings.get(port, port) for port in entity.ports},
        parameters=f"#({declared}) " if declared else "",
        preamble=f"`ifdef {_MACRO}\n{telling}\n`endif\n",
        strings=tuple(generic for generic, kind in entity.generics.items() if kind == "string"),
    )


def stub(header: Header) -> bytes:
    ports = ", ".join(f"input {escaped(port)}" for port in header.spellings.values())
    start = f"module {escaped(header.name)}{header.parameters}({ports});"
    return f"{start}\n{header.preamble}endmodule\n".encode()


def generics(found: Instances, headers: Mapping[str, Header]) -> dict[str, dict[str, str]]:
    """For each entity that the design reaches, the generics that it is given, as literals."""
    given: dict[str, dict[str, str]] = {}
    for name, text in (each for each in found.told if each[0] in headers):
        values: dict[str, str] = {}
        for generic, negative, width, digits in re.findall(r"(\w+)=(.):(\d+):(\w+)", text):
            number = int(digits, 16)
            word = f'"{number.to_bytes((number.bit_length() + 7) // 8).decode("latin-1")}"'
            if generic in headers[name].strings or word == _UNSET:
                values |= {generic: word} if word != _UNSET else {}
            elif negative == "1":
                values[generic] = str(number - (1 << min(int(width), 4096)))
            else:
                values[generic] = str(number) if width == "32" else f"{width}'h{digits}"
        if given.setdefault(name, values) != values:
            raise InputError(
                f'instantiates the entity "{name}" from Verilog with two sets of generics.\n'
                "Give one set an entity of its own, which instantiates it from VHDL.",
                ("sources",),
            )
    return given
