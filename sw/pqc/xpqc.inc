/* The instructions of hw/pqc/instructions.md, for the assembler. `mask` is v0.t, or left out. */

.macro vkeccak.vi vd, vs2, rounds
  .insn r CUSTOM_1, 3, 1, \vd, x\rounds, \vs2
.endm

.macro xpqc_mulq funct3, vd, vs2, other, mask
  .ifb \mask
    .insn r CUSTOM_1, \funct3, 3, \vd, \other, \vs2
  .else
    .ifnc \mask, v0.t
      .error "the mask must be v0.t"
    .endif
    .insn r CUSTOM_1, \funct3, 2, \vd, \other, \vs2
  .endif
.endm

.macro vmulq.vv vd, vs2, vs1, mask
  xpqc_mulq 2, \vd, \vs2, \vs1, \mask
.endm

.macro vmulq.vx vd, vs2, rs1, mask
  xpqc_mulq 6, \vd, \vs2, \rs1, \mask
.endm

.macro function name
  .section .text.\name, "ax", @progbits
  .globl \name
  .type \name, @function
\name:
.endm

.macro end_function name
  ret
  .size \name, . - \name
.endm
