"""The master of TileLink Uncached Lightweight, with the integrity bits that OpenTitan adds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from leakline.errors import InputError
from leakline.manifest.registers import Registers
from leakline.sim.assembler import Assembler
from leakline.sim.registers.bus import AT, Bus, Signal, Transfer, Word
from leakline.sim.wiring import Pin

__all__ = ["TileLink"]

_PUT_FULL, _PUT_PARTIAL, _GET = 0, 1, 4


@dataclass(frozen=True)
class _Code:
    """Check bit n is the parity of the bits in ``masks[n]``, and of bit n of ``inverted``."""

    masks: Sequence[int]
    inverted: int = 0

    def of(self, number: int) -> int:
        checks = ((number & mask).bit_count() % 2 << n for n, mask in enumerate(self.masks))
        return sum(checks) ^ self.inverted


@dataclass(frozen=True)
class _Integrity:
    kind: str
    """The signal that tells data from instructions."""
    data_kind: int
    command: _Code
    data: _Code


_COMMAND_MASKS = (
    *(0x103FFF800007FFF, 0x17C1FF801FF801F, 0x1BDE1F87E0781E1, 0x1DEEE3B8E388E22),
    *(0x1EF76CDB2C93244, 0x1F7BB56D5525488, 0x1FBDDA769A46910),
)
_MASKS = (0x2606BD25, 0xDEBA8050, 0x413D89AA, 0x31234ED1, 0xC2C1323B, 0x2DCC624C, 0x98505586)
_OLD_MASKS = (0x850E56A2, 0x2E534C61, 0x0901A9FE, 0x7079A702, 0xCABA900D, 0xD3C44B18, 0x34A430D5)
_INTEGRITIES = (
    _Integrity("instr_type", 0b1001, _Code(_COMMAND_MASKS, 0x2A), _Code(_MASKS, 0x2A)),
    # OpenTitan in the spring of 2021.
    _Integrity("tl_type", 0b10, _Code(_COMMAND_MASKS), _Code(_OLD_MASKS)),
)
_USER_WIDTHS = {"instr_type": 4, "tl_type": 2, "cmd_intg": 7, "data_intg": 7}


class TileLink(Bus):
    signals: ClassVar[Mapping[str, Signal]] = {
        **dict.fromkeys(("a_address", "a_data", "a_mask", "a_size"), Signal(True, None)),
        **{"a_valid": Signal(True), "a_opcode": Signal(True, 3), "d_ready": Signal(True)},
        **{"a_ready": Signal(False), "d_valid": Signal(False), "d_data": Signal(False, None)},
        **dict.fromkeys(("d_error", "d_denied", "d_corrupt"), Signal(False, optional=True)),
        **{n: Signal(True, bits, True, (f"a_user_{n}",)) for n, bits in _USER_WIDTHS.items()},
    }
    addresses, write_data, read_data, strobes = ("a_address",), "a_data", "d_data", "a_mask"

    def __init__(self, keys: Registers, code: Assembler) -> None:
        super().__init__(keys, code)
        self._integrity = next((i for i in _INTEGRITIES if i.kind in self.pins), None)
        self._size = (self.width // 8).bit_length() - 1
        self.require("a_size", *range(self._size.bit_length(), 9))
        if self.pins.keys() & {"cmd_intg", "data_intg"}:
            self.require("a_data", 32)
            if self._integrity is None:
                message = "has integrity bits, so the bus must drive its instr_type or tl_type too."
                raise InputError(message, AT)

    def request(self, transfer: Transfer) -> None:
        lanes, word = self.lanes(transfer), transfer.word
        opcode = _GET if word is None else _PUT_FULL if word.lanes is None else _PUT_PARTIAL
        self.address("a_address", transfer)
        self.set(a_valid=1, d_ready=1, a_opcode=opcode, a_size=self._size, a_mask=lanes)
        if integrity := self._integrity:
            command = integrity.data_kind << 39 | transfer.address << 7 | opcode << 4 | lanes
            self.set(cmd_intg=integrity.command.of(command))
            self.set(**{integrity.kind: integrity.data_kind})
        if word:
            self.put(word)
        self.cycle()
        self.wait("a_ready", 1, transfer)
        self.set(a_valid=0)
        self.wait("d_valid", 1, transfer)
        for name in ("d_error", "d_denied", "d_corrupt"):
            self.expect_zero(name, transfer)

    def put(self, word: Word) -> None:
        super().put(word)
        if self._integrity is None or not (pin := self.pins.get("data_intg")):
            return
        code = self._integrity.data
        if not word.bits:
            self.set(data_intg=code.of(word.constant))
            return
        for n, mask in enumerate(code.masks):
            terms = [bit for place, bit in enumerate(word.bits, word.low) if mask >> place & 1]
            self.code.parity(Pin(pin.port, pin.offset + n, 1), code.inverted >> n & 1, terms)

    def release(self) -> None:
        """It stays ready for answers, as OpenTitan's hosts do."""
