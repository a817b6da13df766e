"""Gives each address of the firmware's code a counter: one for each function and class."""

import bisect
from dataclasses import dataclass
from pathlib import Path

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from leakline.errors import InputError
from leakline.performance.classes import CLASSES, Flow
from leakline.performance.code import OVERHEAD, Code
from leakline.performance.markers import read_markers
from leakline.sim.elf import ELF, Image
from leakline.sim.program import table, words
from leakline.store import Store

__all__ = ["Buckets"]

_UNNAMED = "(no function)"
_LONGEST_NAME = 200
_MOST_CODE = 4 << 20
_MOST_COUNTERS = 1 << 23
"""For the window and all regions. They are summed outside the sandbox and its memory limit."""
# As Hart::Flow numbers them. A branch that is not taken is like any other instruction.
_FLOWS = {Flow.JUMP: 1, Flow.TRAP_RETURN: 1, Flow.CALL: 2, Flow.INDIRECT: 3}
_NO_CODE = 4


@dataclass(frozen=True)
class Buckets:
    names: list[tuple[str, str] | None]
    """The function and the class of each. None is for the instructions that mark the window."""
    regions: list[str]
    """The bench numbers them from 1."""
    entry: int
    encoded: bytes
    """The markers, and what is at each address, for ``bench/hart.h``."""

    @classmethod
    def of(cls, image: Image, store: Store) -> "Buckets":
        lowest = min((start for start, size in image.code if size), default=0)
        highest = max((start + size for start, size in image.code if size), default=0)
        if highest - lowest > _MOST_CODE or highest >> 32:
            raise InputError(
                f"has code at {lowest:#x} to {highest:#x}. On Spike it must lie within "
                f"{_MOST_CODE >> 20} MiB, at 32-bit addresses.",
                ("firmware",),
            )
        code, functions = Code(image), _Functions(store.path(image.tree) / ELF)
        numbers: dict[tuple[str, str] | None, int] = {None: 0}
        places = []
        for address in range(lowest, highest, 2):
            if (found := code.at(address)) is None:
                places.append((0, _NO_CODE))
                continue
            name = None if found.kind == OVERHEAD else (functions.at(address), CLASSES[found.kind])
            places.append((numbers.setdefault(name, len(numbers)), _FLOWS.get(found.flow, 0)))
        if len(numbers) * (1 + len(code.regions)) > _MOST_COUNTERS:
            message = "has firmware with too many functions and regions to profile on Spike."
            raise InputError(message, ("firmware",))
        markers = sorted(read_markers(image.markers), key=lambda marker: marker.address)
        rows = ((m.address, m.begins, 1 + code.regions.index(m.region)) for m in markers)
        encoded = words(lowest) + table(rows) + table(places)
        return cls(list(numbers), code.regions, functions.entry, encoded)


class _Functions:
    """A label of assembly that has no size reaches to the next symbol."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:  # Image.read has found it sound and of bounded size.
            elf = ELFFile(file)
            self.entry: int = elf["e_entry"]
            symbols = sorted(
                (symbol["st_value"], -symbol["st_size"], symbol.name[:_LONGEST_NAME])
                for section in elf.iter_sections()
                if isinstance(section, SymbolTableSection)
                for symbol in section.iter_symbols()
                if isinstance(symbol["st_shndx"], int)
                and symbol.name.isprintable()
                and symbol.name[:1] not in ("", "$", ".")
                and (
                    symbol["st_info"]["type"] == "STT_FUNC"
                    or (symbol["st_info"]["type"], symbol["st_info"]["bind"])
                    == ("STT_NOTYPE", "STB_GLOBAL")
                )
            )
        self._starts, self._names, covered = [0], [_UNNAMED], 0
        for start, minus_size, name in symbols:
            if start >= covered:
                covered = start + (-minus_size or 1)
                self._starts += [start, covered] if minus_size else [start]
                self._names += [name, _UNNAMED] if minus_size else [name]

    def at(self, address: int) -> str:
        return self._names[bisect.bisect_right(self._starts, address) - 1]
