"""Single instructions of hw/pqc/instructions.md: their firmware, and what that page promises."""

import runpy
from dataclasses import dataclass

from pipeline_support import ROOT

UNITS = runpy.run_path(str(ROOT / "hw/pqc/unit_reference.py"))
MATCHES = {"vkeccak.vi": 0x0000302B, "vmulq.vv": 0x0400202B, "vmulq.vx": 0x0400602B}
SCALAR = 11  # a1
ILLEGAL, INITIAL, DIRTY = 2, 1, 3

PROGRAM = """\
#include "leakline.h"
.macro every_register move, at
  lla t0, \\at
  csrr t1, vlenb
  slli t1, t1, 3
  .irp first, v0, v8, v16, v24
    \\move \\first, (t0)
    add t0, t0, t1
  .endr
.endm
.macro value name, size
  .bss
  .balign 8
  .globl \\name
  .type \\name, @object
\\name: .zero \\size
  .size \\name, \\size
  .text
.endm

  value registers, {size}
  value scalar, 8
  .balign 4
skip:
  csrr a2, mcause
  csrr t0, mepc
  addi t0, t0, 4
  csrw mepc, t0
  mret

  .globl main
main:
  lla t0, skip
  csrrw a5, mtvec, t0
  ld a1, scalar
  li a4, 0x600  /* mstatus.VS */
  sw zero, LEAKLINE_REG_START(zero)
{cases}
  sw zero, LEAKLINE_REG_STOP(zero)
  csrw mtvec, a5
  li a0, 0
  ret
"""
CASE = """\
  value {name}, {size} + 3
  every_register vl8re8.v, registers
  li t0, {case.vl}
  vsetvli zero, t0, e{case.sew}, {case.lmul}, ta, ma
  li t0, {case.vstart}
  csrw vstart, t0
  li a2, 0
  li t0, {case.status} << 9
  csrc mstatus, a4
  csrs mstatus, t0
  .insn 4, {case.word:#x}
  csrrs a3, mstatus, a4
  and a3, a3, a4
  srli a3, a3, 9
  csrrw a6, vstart, zero
  every_register vs8r.v, {name}
  sb a2, 0(t0)
  sb a6, 1(t0)
  sb a3, 2(t0)
"""


@dataclass(frozen=True)
class Case:
    mnemonic: str
    vd: int
    vs2: int
    other: int
    """vs1, rs1 or the immediate."""
    sew: int
    lmul: str
    vl: int
    vstart: int = 0
    masked: bool = False
    status: int = INITIAL
    legal: bool = True

    @property
    def word(self):
        fields = (not self.masked) << 25 | self.vs2 << 20 | self.other << 15 | self.vd << 7
        return MATCHES[self.mnemonic] | fields

    def outcome(self, registers, scalar):
        """All registers, and a byte each for mcause, vstart and mstatus.VS."""
        if not self.legal:
            return registers + bytes([ILLEGAL, self.vstart, self.status])
        after, size = bytearray(registers), self.sew // 8

        def at(register, index, count=1):
            start = register * len(registers) // 32 + index * size
            return slice(start, start + count * size)

        def signed(data):
            return int.from_bytes(data[:size], "little", signed=True)

        for i in range(self.vstart, self.vl):
            if self.mnemonic == "vkeccak.vi":
                if i % 32 == 0:
                    state = registers[at(self.vs2, i, 25)]
                    after[at(self.vd, i, 25)] = UNITS["keccak_p"](state, self.other)
            elif not self.masked or registers[i // 8] >> i % 8 & 1:
                factor = scalar if self.mnemonic == "vmulq.vx" else registers[at(self.other, i)]
                product = signed(registers[at(self.vs2, i)]) * signed(factor)
                residue = product % UNITS["MODULI"][self.sew]
                after[at(self.vd, i)] = residue.to_bytes(size, "little")
        return after + bytes([0, 0, DIRTY])


def program(cases, size):
    """Runs each case on the same ``registers`` of so many bytes, into the value of its name."""
    texts = (CASE.format(name=name, case=case, size=size) for name, case in cases.items())
    return PROGRAM.format(size=size, cases="".join(texts))
