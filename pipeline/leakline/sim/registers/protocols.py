"""The masters of APB, AXI4-Lite and Wishbone."""

from collections.abc import Mapping
from typing import ClassVar

from leakline.sim.assembler import Op
from leakline.sim.registers.bus import Bus, Signal, Transfer

__all__ = ["Apb", "AxiLite", "Wishbone"]

_OURS, _THEIRS = Signal(driven=True), Signal(driven=False)
_OUR_WORD, _THEIR_WORD = Signal(True, None), Signal(False, None)
_OUR_OPTION, _THEIR_OPTION = Signal(True, None, optional=True), Signal(False, optional=True)
_WORD_ADDRESS_BITS = 30


class Apb(Bus):
    signals: ClassVar[Mapping[str, Signal]] = {
        **{"paddr": _OUR_WORD, "psel": _OURS, "penable": _OURS, "pwrite": _OURS},
        **{"pwdata": _OUR_WORD, "prdata": _THEIR_WORD, "pstrb": _OUR_OPTION},
        **{"pready": _THEIR_OPTION, "pslverr": _THEIR_OPTION},
    }
    addresses, write_data, read_data, strobes = ("paddr",), "pwdata", "prdata", "pstrb"

    def request(self, transfer: Transfer) -> None:
        writes = transfer.word is not None
        self.address("paddr", transfer)
        self.set(psel=1, pwrite=writes, pstrb=self.lanes(transfer) * writes)
        if transfer.word:
            self.put(transfer.word)
        self.cycle()
        self.set(penable=1)
        self.cycle()
        self.wait("pready", 1, transfer)
        self.expect_zero("pslverr", transfer)

    def release(self) -> None:
        self.set(psel=0, penable=0)


class AxiLite(Bus):
    """A peripheral with all of AXI4 gets bursts of one beat."""

    signals: ClassVar[Mapping[str, Signal]] = {
        **dict.fromkeys(("awaddr", "araddr", "wdata"), _OUR_WORD),
        **dict.fromkeys(("awvalid", "wvalid", "bready", "arvalid", "rready"), _OURS),
        **dict.fromkeys(("awready", "wready", "bvalid", "arready", "rvalid"), _THEIRS),
        **{"rdata": _THEIR_WORD, "wstrb": _OUR_OPTION, "wlast": Signal(True, optional=True)},
        **dict.fromkeys(("bresp", "rresp"), Signal(False, 2, optional=True)),
        **dict.fromkeys(("awsize", "arsize"), Signal(True, 3, optional=True)),
        **dict.fromkeys(("awburst", "arburst"), Signal(True, 2, optional=True)),
    }
    addresses, write_data, read_data, strobes = ("awaddr", "araddr"), "wdata", "rdata", "wstrb"

    def request(self, transfer: Transfer) -> None:
        size = (self.width // 8).bit_length() - 1
        if transfer.word is None:
            self.address("araddr", transfer)
            self.set(arvalid=1, rready=1, arsize=size, arburst=1)
            self.cycle()
            self._accept("ar", transfer)
            self.wait("rvalid", 1, transfer)
            self.expect_zero("rresp", transfer)
            return
        self.address("awaddr", transfer)
        self.put(transfer.word)
        self.set(awvalid=1, wvalid=1, bready=1, wstrb=self.lanes(transfer))
        self.set(awsize=size, awburst=1, wlast=1)
        self.cycle()
        address_first, data_first = self.wait_for_any(("awready", "wready"), transfer)
        self.code.land(address_first)
        self.set(awvalid=0)
        self._accept("w", transfer)
        accepted = self.code.emit(Op.JUMP)
        self.code.land(data_first)
        self.set(wvalid=0)
        self._accept("aw", transfer)
        self.code.land(accepted)
        self.wait("bvalid", 1, transfer)
        self.expect_zero("bresp", transfer)

    def _accept(self, channel: str, transfer: Transfer) -> None:
        self.wait(f"{channel}ready", 1, transfer)
        self.set(**{f"{channel}valid": 0})

    def release(self) -> None:
        self.set(bready=0, rready=0)


class Wishbone(Bus):
    signals: ClassVar[Mapping[str, Signal]] = {
        "adr": Signal(True, None, aliases=("addr",)),
        **{"cyc": _OURS, "stb": _OURS, "we": _OURS, "ack": _THEIRS, "sel": _OUR_OPTION},
        "dat_w": Signal(True, None, aliases=("dat_i", "dat_mosi", "data_i")),
        "dat_r": Signal(False, None, aliases=("dat_o", "dat_miso", "data_o")),
        **dict.fromkeys(("stall", "err", "rty"), _THEIR_OPTION),
    }
    addresses, write_data, read_data, strobes = ("adr",), "dat_w", "dat_r", "sel"

    def shift(self, name: str) -> int:
        counts_words = self.pins[name].width == _WORD_ADDRESS_BITS and not self.keys.stride
        return super().shift(name) or 2 * counts_words

    def request(self, transfer: Transfer) -> None:
        self.address("adr", transfer)
        self.set(cyc=1, stb=1, we=transfer.word is not None, sel=self.lanes(transfer))
        if transfer.word:
            self.put(transfer.word)
        self.cycle()
        if "stall" in self.pins or self.keys.protocol == "wishbone-pipelined":
            self.wait("stall", 0, transfer)
            self.set(stb=0)
        self.code.land(*self.wait_for_any(("ack", "err", "rty"), transfer))
        self.expect_zero("err", transfer)
        self.expect_zero("rty", transfer)

    def release(self) -> None:
        self.set(cyc=0, stb=0)
