"""One instruction of an image as text, with its line of firmware."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from leakline.result import Instruction
from leakline.sim.elf import ELF, symbolise
from leakline.stages.sources import as_user_paths
from leakline.tools import runner, toolchain

__all__ = ["Mnemonic", "disassemble", "locate", "spell"]

_LONGEST_TEXT = 200
_REGISTERS = (
    *("zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1"),
    *(f"a{n}" for n in range(8)),
    *(f"s{n}" for n in range(2, 12)),
    *(f"t{n}" for n in range(3, 7)),
)
_REGISTER_FIELDS = 7, 15, 20
_IMMEDIATE = 20


class Mnemonic(NamedTuple):
    """An instruction that the disassembler does not know."""

    name: str
    match: int
    mask: int


def disassemble(image: Path, pc: int, mnemonics: Sequence[Mnemonic]) -> str | None:
    command: list[str | Path] = [toolchain.program("llvm-objdump"), "-d", ELF]
    command += [f"--start-address={pc:#x}", f"--stop-address={pc + 4:#x}"]
    log = runner.run(command, cwd=image, writable=False).log
    listed = re.search(rf"^ *{pc:x}: ([0-9a-f]+)[ 0-9a-f]*\t(\S.*)", log, re.MULTILINE)
    if listed is None:
        return None
    text = " ".join(listed[2].split())[:_LONGEST_TEXT]
    return spell(int(listed[1], 16), mnemonics, None if text == "<unknown>" else text)


def spell(word: int, mnemonics: Sequence[Mnemonic], otherwise: str | None = None) -> str:
    """A mnemonic's operands are the fields of the formats R and I that its mask leaves free."""
    for name, match, mask in mnemonics:
        if word & mask == match:
            free = [field for field in _REGISTER_FIELDS if not mask >> field & 0x1F]
            operands = [_REGISTERS[word >> field & 0x1F] for field in free]
            if not mask >> _IMMEDIATE:
                operands[-1] = hex((word >> _IMMEDIATE ^ 0x800) - 0x800)
            return f"{name} {', '.join(operands)}".strip()
    return otherwise or f".insn {word:#010x}"


def locate(image: Path, pc: int, sources: Path | None, approximate: bool) -> Instruction:
    function, file, line = symbolise(image, pc)
    text = None
    if sources and file and line:
        path = (sources / file).resolve()
        if path.is_relative_to(sources.resolve()) and path.is_file():
            # As the compiler counts them. splitlines would also end one at a form feed.
            lines = path.read_text(errors="replace").split("\n")
            text = "".join(lines[line - 1 : line]).strip()[:_LONGEST_TEXT].replace("\0", "")
    file = file and as_user_paths(file)
    return Instruction(function=function, file=file, line=line, text=text, approximate=approximate)
