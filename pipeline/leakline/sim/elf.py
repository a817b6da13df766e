"""A firmware image: what to load, and where its variables are."""

import io
import posixpath
import re
from dataclasses import dataclass
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import Section, SymbolTableSection

from leakline.errors import InputError
from leakline.meter import Meter
from leakline.store import Store, Tree
from leakline.tools import runner, toolchain

__all__ = ["ELF", "Image", "symbolise"]

ELF = "firmware.elf"
"""The one file in a firmware's tree."""

_AT = ("firmware",)
_MARKERS = ".leakline.regions"

_MOST_READ = 512 << 20
_EACH_READ = 256
_DIAGNOSTIC = re.compile(r"(\S+: )?(warning|error): ")
_LONGEST_NAME = 4096
_TOO_MUCH = "has firmware with too many or too large segments, sections or symbols."


class _MeteredFile(io.BufferedReader):
    """An ELF file's headers may claim any size, and name the same bytes any number of times."""

    def __init__(self, path: Path) -> None:
        super().__init__(io.FileIO(path))
        self._meter = Meter(_MOST_READ, _TOO_MUCH, _AT)

    def read(self, size: int | None = -1, /) -> bytes:
        self._meter.spend(_EACH_READ + max(size or 0, 0))
        return super().read(size)

    def content(self, section: Section) -> bytes:
        """As it is in the file. The section's own ``data`` would inflate it without a limit."""
        self.seek(section["sh_offset"])
        return b"" if section["sh_type"] == "SHT_NOBITS" else self.read(section["sh_size"])


@dataclass(frozen=True)
class Image:
    tree: Tree
    segments: tuple[tuple[int, bytes], ...]
    symbols: dict[str, tuple[int, int]]
    """The address and the size of each global variable."""
    code: tuple[tuple[int, int], ...]
    """The address and the size of each executable section."""
    instructions: tuple[bytes, ...] = ()
    """What each of those holds."""
    data_bytes: int = 0
    """Of the other sections that take memory: constants, and variables with or without a value."""
    markers: bytes = b""
    """Where regions begin and end, as ``sw/runtime/leakline.h`` writes it."""
    xlen: int = 32
    attributes: bytes = b""
    """The section that names the extensions."""

    @property
    def code_bytes(self) -> int:
        return sum(size for _, size in self.code)

    @classmethod
    def read(cls, store: Store, tree: Tree) -> "Image":
        try:
            with _MeteredFile(store.path(tree) / ELF) as file:
                elf = ELFFile(file)
                if elf["e_machine"] != "EM_RISCV":
                    raise InputError(f"has firmware for {elf.get_machine_arch()}, not RISC-V.", _AT)
                segments = tuple((s["p_paddr"], s.data()) for s in elf.iter_segments("PT_LOAD"))
                sections = list(elf.iter_sections())
                symbols = {
                    symbol.name: (symbol["st_value"], symbol["st_size"])
                    for section in sections
                    if isinstance(section, SymbolTableSection)
                    for symbol in section.iter_symbols()
                    if symbol["st_info"]["type"] == "STT_OBJECT"
                    and symbol["st_info"]["bind"] != "STB_LOCAL"
                }
                code = [s for s in sections if s["sh_flags"] & SH_FLAGS.SHF_EXECINSTR]
                instructions = tuple(map(file.content, code))
                markers, attributes = (
                    b"".join(file.content(s) for s in sections if s.name == name)
                    for name in (_MARKERS, ".riscv.attributes")
                )
        except (ELFError, OverflowError, ValueError, RecursionError, AssertionError) as error:
            raise InputError(f"has firmware that is not an ELF file: {error}.", _AT) from None
        kind = SH_FLAGS.SHF_ALLOC | SH_FLAGS.SHF_EXECINSTR
        data = (s for s in sections if s["sh_flags"] & kind == SH_FLAGS.SHF_ALLOC)
        return cls(
            tree,
            segments,
            symbols,
            code=tuple((s["sh_addr"], s["sh_size"]) for s in code),
            instructions=instructions,
            data_bytes=sum(s["sh_size"] for s in data),
            markers=markers,
            xlen=elf.elfclass,
            attributes=attributes,
        )

    def contents(self, base: int, size: int) -> bytes:
        """Memory from ``base`` to the last byte that is loaded."""
        memory = bytearray()
        for address, content in self.segments:
            start, end = address - base, address - base + len(content)
            if content and not 0 <= start <= end <= size:
                raise InputError(
                    f"has firmware at {address:#x} to {base + end:#x}, and memory at {base:#x} to "
                    f"{base + size:#x}. Set firmware.memory's base and size.",
                    _AT,
                )
            if content:
                memory += bytes(max(0, end - len(memory)))
                memory[start:end] = content
        return bytes(memory)


def symbolise(folder: Path, address: int) -> tuple[str | None, str | None, int | None]:
    """The function, the file and the line of an address, as far as the image in ``folder`` says."""
    toolchain.ensure("clang")
    command: list[str | Path] = [toolchain.program("llvm-addr2line"), "-f", "-e", ELF, hex(address)]
    log = runner.run(command, cwd=folder, writable=False).log
    # It warns of harmless flaws in what an assembler or another compiler wrote.
    lines = [line for line in log.splitlines() if not _DIAGNOSTIC.match(line)]
    function, place, *_ = [*(line[:_LONGEST_NAME] for line in lines[:2]), "??", "??"]
    file, _, line = place.partition(" (")[0].rpartition(":")
    if file in ("", "??") or not line.isdecimal():
        return None if function == "??" else function, None, None
    return function, posixpath.normpath(file), int(line) or None
