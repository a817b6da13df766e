"""The keys of leakline.yml. docs/leakline.schema.json is made from these classes."""

from datetime import date
from typing import Annotated, Literal, Self, TypeGuard

from pydantic import (
    BeforeValidator,
    Field,
    StringConstraints,
    model_validator,
)

from leakline.manifest.attacks import Attack
from leakline.manifest.cycles import Cycles
from leakline.manifest.drive import Drive
from leakline.manifest.ppa import Ppa
from leakline.manifest.scalars import (
    Assignment,
    Count,
    Identifier,
    Name,
    Natural,
    Parent,
    Scalar,
    Texts,
    VerilogLiteral,
    listed,
)
from leakline.manifest.section import Section
from leakline.manifest.simulated import Simulated
from leakline.manifest.spike import Spike
from leakline.manifest.vhdl import Vhdl

__all__ = [
    "CHECK_RUNS",
    "Firmware",
    "Import",
    "LeakageTest",
    "Library",
    "ManifestSpec",
    "Section",
    "Value",
    "VariantSpec",
    "Waiver",
    "Window",
]

_Word = Annotated[Natural, Field(lt=1 << 32)]

_WIDEST_VALUE = 1 << 20

CHECK_RUNS = 200


class Library(Section):
    """Where cores and sources are."""

    pypi: str | None = None
    crate: str | None = None
    git: str | None = None
    folder: str | None = None
    version: Scalar | None = None
    sha256: Scalar | None = None
    commit: Scalar | None = None
    path: str = "."
    """The folder inside the package or repository that is the library."""
    cores: Texts = []
    """Core files that describe the library, in place of any that it has."""
    ignore: Texts = []
    """Folders of the library whose core files do not count, as if they had a FUSESOC_IGNORE."""
    rename: dict[str, Annotated[dict[Identifier, Identifier], Field(min_length=1)]] = {}
    """For files of the library, the identifiers to replace and their new names."""

    @model_validator(mode="after")
    def _pinned(self) -> Self:
        self.exactly_one("pypi", "crate", "git", "folder")
        needed = () if self.folder else ("commit",) if self.git else ("version", "sha256")
        if missing := [key for key in needed if getattr(self, key) is None]:
            raise ValueError(f"needs {' and '.join(missing)}, so that it cannot change unseen")
        return self


class Value(Section):
    """Named data. Its numbers may be formulas of the parameters, such as ``Order + 1``."""

    bits: Count | None = None
    """Written as an integer."""
    bytes: Count | None = None
    """Written as hex text."""
    shares: Count = 1
    """Split afresh in each trace."""
    sharing: Literal["xor", "arithmetic"] = "xor"
    element: Annotated[Count, Field(le=64)] | None = None
    """For arithmetic sharing: the value is a row of numbers of this many bits."""
    modulus: Annotated[Count, Field(ge=2)] | None = None
    """What each of those numbers is below, if not a power of two."""
    random: bool = False
    """A seed or a mask, which ``randomness: off`` makes zero."""
    endian: Literal["big", "little"] = "big"
    layout: Literal["packed", "interleaved"] = "packed"
    output: bool | None = None
    """For firmware: whether the symbol is read at the end. By default a trial run tells."""

    @model_validator(mode="after")
    def _sized(self) -> Self:
        self.exactly_one("bits", "bytes")
        if self.width * self.shares > _WIDEST_VALUE:
            raise ValueError(f"has over {_WIDEST_VALUE:,} bits with all its shares")
        if self.elements is not None:
            element, modulus = self.elements
            if self.sharing != "arithmetic":
                raise ValueError("element and modulus go with sharing: arithmetic")
            if element > 64 or self.width % element:
                raise ValueError(f"needs an element of at most 64 bits that divides {self.width}")
            if modulus > 1 << element:
                raise ValueError(f"has a modulus that needs more than {element} bits")
        return self

    @property
    def elements(self) -> tuple[int, int] | None:
        """The bits and the modulus of each number, unless the value is one plain integer."""
        if self.element is None and self.modulus is None:
            return None
        element = self.element or self.width
        return element, self.modulus or 1 << element

    @property
    def width(self) -> int:
        return self.bits or 8 * (self.bytes or 0)


class Memory(Section):
    base: Natural = 0
    size: Annotated[Count, Field(le=1 << 28, multiple_of=4)] = 0x40000


class Encoding(Section):
    """The instructions whose bits under ``mask`` are ``match``."""

    match: _Word
    mask: _Word

    @model_validator(mode="after")
    def _can_match(self) -> Self:
        if self.match & ~self.mask:
            raise ValueError(f"match has the bits {self.match & ~self.mask:#x}, which mask lacks")
        return self


class Firmware(Section):
    """What a processor runs."""

    sources: Texts = []
    include: Texts = []
    core: str | None = None
    target: Name | None = None
    elf: str | None = None
    march: Name | None = None
    defines: dict[Identifier, Scalar] = {}
    memory: Memory = Memory()
    mnemonics: dict[Name, Encoding] = {}
    """Names for custom instructions, in findings."""

    @model_validator(mode="after")
    def _buildable(self) -> Self:
        self.exactly_one("sources", "core", "elf")
        if not (self.elf or self.march):
            raise ValueError("needs march, such as rv32imc_zicsr")
        return self


class Window(Section):
    """Cycles that a test leaves out: between two marks, or by number."""

    from_: Name | None = Field(None, alias="from")
    """By default the start."""
    to: Name | None = None
    """By default the end."""
    cycles: Cycles | None = None

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        if (self.cycles is None) == (self.from_ is None and self.to is None):
            raise ValueError("expected from and to, or else cycles")
        return self


def _windows(value: object) -> list[object]:
    """A window may be written as ``[from, to]``, and one window stands for a list of one."""

    def is_pair(item: object) -> TypeGuard[list[object]]:
        return isinstance(item, list) and len(item) == 2 and all(isinstance(x, str) for x in item)

    items = [value] if is_pair(value) else listed(value)
    for item in items:
        if isinstance(item, str):
            raise ValueError(f'expected {{from: mark, to: mark}} or {{cycles: 0-2}}, got "{item}"')
    return [{"from": item[0], "to": item[1]} if is_pair(item) else item for item in items]


class Waiver(Section):
    """A known leak, which stays visible and does not fail."""

    signal: Texts = []
    module: Texts = []
    cycles: Cycles | None = None
    """By default all."""
    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    expires: date | None = None
    """The last day on which it applies."""

    @model_validator(mode="after")
    def _placed(self) -> Self:
        if not (self.signal or self.module):
            raise ValueError("needs a signal or a module")
        return self


class LeakageTest(Simulated):
    """A fixed-versus-random test."""

    fixed: dict[str, Scalar | list[Scalar]] | list[Assignment]
    """Values that one group holds fixed and the other draws at random."""
    constant: Assignment = {}
    traces: Count = 100_000
    order: Annotated[Count, Field(le=32)] = 1
    points: Annotated[Count, Field(le=2)] = 1
    granularity: Literal["design", "module", "signal"] = "module"
    scope: Texts = []
    """The instances or signals that are observed, if not all."""
    exclude: Annotated[
        list[Window],
        BeforeValidator(_windows, json_schema_input_type=list[Window | list[str] | str] | Window),
    ] = []
    hold: Assignment = {}
    """Ports that keep a value, whatever the steps say."""
    back_to_back: bool = False
    """Run two operations on the test's values, and observe the second."""
    noise: Annotated[float, Field(ge=0, le=1e6)] = 0
    """The standard deviation of Gaussian noise on each sample, in toggles."""
    randomness: Literal["on", "off"] = "on"
    expect: Literal["leak", "no-leak"] = "no-leak"

    @model_validator(mode="after")
    def _within_probing(self) -> Self:
        if self.model == "probing" and self.order > 2:
            raise ValueError(f"model: probing tests order 1 or 2, not {self.order}")
        if self.model == "probing" and self.noise:
            raise ValueError("noise goes with toggles or glitches, as a probe sees exact values")
        return self


_OF_RTL = {
    ("leakage", "attacks", "waivers"): "has no signals whose leakage could be assessed",
    ("ppa", "liberty", "srams"): "has no area, timing or power",
    ("flags", "mapping"): "takes the place of a FuseSoC core",
    (
        "sources",
        "include",
        "core",
        "target",
        "top",
        "defines",
        "vhdl",
        "drive",
    ): "takes the place of RTL",
}


class VariantSpec(Section):
    """One design in one configuration."""

    extends: Parent | list[Parent] | None = None
    """Variants or templates to start from, in order. Mappings merge, and null removes a key."""
    sources: Texts = []
    include: Texts = []
    core: str | None = None
    target: Name | None = None
    flags: Texts = []
    """FuseSoC's flags for the core. A leading - clears one that the target sets."""
    mapping: Texts = []
    """Cores whose ``mapping`` chooses among the providers of virtual cores."""
    top: Identifier | None = None
    liberty: str | None = None
    """The cell library for synthesis and for netlists, if not Nangate 45: .lib or .lib.gz."""
    srams: Texts = []
    """Arrays that will be SRAM macros, so that the netlist engine sees no gates inside them."""
    parameters: dict[Identifier, VerilogLiteral] = {}
    defines: dict[Identifier, Scalar] = {}
    vhdl: Vhdl = Vhdl()
    baseline: Name | None = None
    operations: Count = 1
    """Blocks that one run processes. It may be a formula of the parameters."""
    values: dict[Identifier, Value] = {}
    drive: Drive = Drive()
    spike: Spike | None = None
    """Runs the firmware on Spike, in place of RTL and ``drive``."""
    firmware: Firmware | None = None
    vectors: list[Assignment] = []
    reference: str | None = None
    """A built-in algorithm, or ``file.py:function``."""
    reference_imports: Annotated[list[Name], Field(max_length=100)] = []
    """Libraries whose Python modules the reference, or an attack's function, may import."""
    check_runs: Annotated[Count, Field(ge=2, le=100_000)] = CHECK_RUNS
    """Runs on random inputs, which are compared with the reference and give the cycles."""
    leakage: dict[Name, LeakageTest] = {}
    attacks: dict[Name, Attack] = {}
    waivers: list[Waiver] = []
    ppa: Ppa = Ppa()
    budgets: Assignment = {}

    @model_validator(mode="after")
    def _has_a_design(self) -> Self:
        if self.spike is not None:
            return self._needs_no_rtl(self.spike)
        if "drive" not in self.model_fields_set:
            raise ValueError('needs "drive", or else "spike" to run firmware without RTL')
        self.exactly_one("sources", "core")
        if self.core is None and (self.flags or self.mapping):
            raise ValueError("has flags or a mapping, which are for a FuseSoC core")
        if not (self.top or self.target or self.core):
            raise ValueError("needs top, the module that is measured")
        return self

    def _needs_no_rtl(self, spike: Spike) -> Self:
        fields = type(self).model_fields
        for keys, why in _OF_RTL.items():
            if given := [key for key in keys if getattr(self, key) != fields[key].default]:
                raise ValueError(f"runs on Spike, which {why}. Remove {' and '.join(given)}")
        if self.firmware is None:
            raise ValueError("runs on Spike, and needs firmware")
        if not (spike.isa or self.firmware.march):
            raise ValueError("needs spike.isa, such as rv64gc, as its firmware has no march")
        return self


class Import(Section):
    """Variants from another manifest."""

    manifest: str
    variants: list[str] | dict[str, object] | None = None
    """Which ones, if not all. As a mapping, each with keys that override its own."""


def _import(value: object) -> object:
    return {"manifest": value} if isinstance(value, str) else value


class ManifestSpec(Section):
    """leakline.yml"""

    project: Name
    imports: list[
        Annotated[Import, BeforeValidator(_import, json_schema_input_type=Import | str)]
    ] = []
    libraries: dict[Name, Library] = {}
    variants: dict[str, object] = {}
