"""What a variant's keys make of Spike's processor and memory."""

import re
from dataclasses import dataclass

from leakline.errors import InputError, Key
from leakline.manifest.schema import Firmware
from leakline.manifest.spike import Spike

__all__ = ["Setup"]

_PAGE = 0x1000
_VECTORS = re.compile(r"^rv\d+[a-uw-y]*v|_v|zve")


@dataclass(frozen=True)
class Setup:
    isa: str
    isa_at: tuple[Key, ...]
    """The key that gives it."""
    vlen: int | None
    plugins: tuple[str, ...]
    limit: int
    memory_base: int
    memory_size: int

    @classmethod
    def of(cls, spike: Spike, firmware: Firmware) -> "Setup":
        isa, memory = (spike.isa or firmware.march or "").lower(), firmware.memory
        if spike.vlen and not _VECTORS.search(isa):
            raise InputError(f'has a vlen, and "{isa}" has no vectors.', ("spike", "vlen"))
        if (memory.base | memory.size) % _PAGE or memory.base + memory.size > (1 << 32) - _PAGE:
            raise InputError(
                f"has memory at {memory.base:#x} to {memory.base + memory.size:#x}. On Spike both "
                f"must be multiples of {_PAGE:#x}, up to {(1 << 32) - _PAGE:#x}.",
                ("firmware", "memory"),
            )
        at = ("spike", "isa") if spike.isa else ("firmware", "march")
        return cls(isa, at, spike.vlen, tuple(spike.plugins), spike.limit, memory.base, memory.size)

    def check_width(self, xlen: int) -> None:
        """Code for the other width may well run, with other meanings and other counts."""
        if self.isa.startswith(("rv32", "rv64")) and not self.isa.startswith(f"rv{xlen}"):
            raise InputError(f'has the ISA "{self.isa}", and firmware for RV{xlen}.', self.isa_at)

    @property
    def spike_isa(self) -> str:
        """With the vector length, and without the plug-ins, which the bench loads itself."""
        own = {f"{prefix}{name.lower()}" for name in self.plugins for prefix in ("", "x")}
        parts = [part for part in self.isa.split("_") if part not in own or part[0] != "x"]
        return "_".join([*parts, f"zvl{self.vlen}b"] if self.vlen else parts)
