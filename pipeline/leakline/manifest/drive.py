"""The keys of ``drive``."""

from decimal import Decimal
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from leakline.manifest.cocotb import CocotbKey
from leakline.manifest.registers import Registers
from leakline.manifest.scalars import Assignment, Count, Natural, Texts, listed
from leakline.manifest.section import Section
from leakline.manifest.steps import Step

__all__ = ["Bus", "Drive", "Retire"]

_Period = Annotated[Decimal, Field(gt=0, lt=1_000_000, decimal_places=3)]


class Bus(Section):
    """A processor's way to memory. The first bus is the one that fetches instructions."""

    protocol: Literal["obi", "valid-ready", "axi4", "wishbone"]
    prefix: str = ""
    """Ports are found as prefix + signal, with or without ``_i`` or ``_o``, or in capitals."""
    ports: dict[str, str] = {}
    """The port of each signal that is named otherwise."""


class Retire(Section):
    """How a processor shows that an instruction retires. Signals may be internal, and take bits."""

    valid: str | Annotated[Assignment, Field(min_length=1, max_length=16)]
    """The signal that is 1 for one cycle for each instruction, or the levels of several."""
    pc: str
    """The signal that has the instruction's address in that cycle."""

    @property
    def levels(self) -> dict[str, str]:
        return {self.valid: "1"} if isinstance(self.valid, str) else self.valid


class Drive(Section):
    """How one trace is run."""

    clock: str | Annotated[dict[str, _Period], Field(min_length=1)] | None = None
    """A port, or several with their periods. A cycle of the first is one sample."""
    reset: Assignment = {}
    """The level at which each port resets the design."""
    reset_cycles: Count = 4
    tie: Assignment = {}
    """Ports that hold a constant, during reset too."""
    random: Texts = []
    """Ports that get fresh bits every cycle."""
    registers: Registers | None = None
    setup: list[Step] = []
    warmup: Annotated[Natural, Field(le=1000)] = 0
    steps: list[Step] = []
    cocotb: CocotbKey | None = None
    """A cocotb test bench, in place of ``setup`` and ``steps``."""
    buses: list[Bus] = []
    trap: Assignment = {}
    """The level at which a processor's port says that it has trapped."""
    limit: Count | None = None
    """The most cycles that a step may wait, or that firmware may run."""
    pc: str | dict[str, str] | None = None
    """The signal with the address of the instruction at work, or one for each of some scopes."""
    retire: Annotated[
        list[Retire],
        Field(max_length=16),
        BeforeValidator(listed, json_schema_input_type=list[Retire] | Retire),
    ] = []
    """For counting instructions and regions. One for each commit port, the oldest first."""

    @property
    def clocks(self) -> dict[str, Decimal]:
        return {self.clock: Decimal(1)} if isinstance(self.clock, str) else self.clock or {}
