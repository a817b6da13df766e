/* The instructions of hw/pqc/instructions.md, unmasked, for the assembler. */

.macro vkeccak.vi vd, vs2, rounds
  .insn r CUSTOM_1, 3, 1, \vd, x\rounds, \vs2
.endm

.macro vmulq.vv vd, vs2, vs1
  .insn r CUSTOM_1, 2, 3, \vd, \vs1, \vs2
.endm

.macro vmulq.vx vd, vs2, rs1
  .insn r CUSTOM_1, 6, 3, \vd, \rs1, \vs2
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
