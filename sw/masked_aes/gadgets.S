/* Everything that touches a share. It is assembly, as a compiler may reorder what it takes for
 * plain arithmetic. gadgets.h describes the functions. */

#include "leakline.h"

#include "field.inc"
#include "hardening.inc"

#define PAIRS (SHARES * (SHARES - 1) / 2)
#define PAIR(low, high) ((high) * ((high) - 1) / 2 + (low))

/* The S-box's intermediates, as slots of `scratch`. */
#define Y 0
#define Z 1
#define W 2

  .section .bss.scratch, "aw", @nobits
  .balign 4
scratch:
  .space 3 * SLOT_SIZE
pair_masks:
  .space PAIRS * SHARE_SIZE

.macro function name
  .section .text.\name, "ax", @progbits
  .globl \name
  .type \name, @function
\name:
.endm

.macro setup
  field_setup
  hardening_setup
.endm

.macro end name
  .size \name, . - \name
.endm

/* Share `share` of the slot `slot` places after `base`. */
.macro access operation, register, share, base, slot
  \operation \register, ((\slot) * SLOT_SIZE + (\share) * SHARE_SIZE)(\base)
.endm

#if SHARE_SIZE == 4
#define LOAD lw
#define STORE sw
#else
#define LOAD lbu
#define STORE sb
#endif

.macro get register, share, base, slot=0
  access LOAD, \register, \share, \base, \slot
.endm

.macro put register, share, base, slot=0
  access STORE, \register, \share, \base, \slot
.endm

.macro random register
#if UNIT_BYTES == 4
  lw \register, LEAKLINE_REG_RANDOM(zero)
#else
  lbu \register, LEAKLINE_REG_RANDOM(zero)
#endif
.endm

/* Loops that the assembler unrolls, over the shares .Li and .Lj. */
#define FOR(index) .set index, -1; .rept SHARES; .set index, index + 1
#define END_FOR .endr

/* For all i < j: x_j += r and x_i += r * L_j / L_i. */
.macro refresh base, slot=0
  FOR(.Li)
    FOR(.Lj)
      .if .Li < .Lj
        random t2
        get t0, .Lj, \base, \slot
        xor t0, t0, t2
        put t0, .Lj, \base, \slot
        forget t0
        scale t2, t2, LOG_OF_L(.Lj - .Li)
        get t0, .Li, \base, \slot
        xor t0, t0, t2
        put t0, .Li, \base, \slot
        forget t0, t2
      .endif
    END_FOR
  END_FOR
.endm

/* The slot `to` of the scratch area becomes x^n, with n = 2^squarings: x_i^n * L_i^(n - 1). */
.macro raise to, base, slot, squarings
  FOR(.Li)
    get t0, .Li, \base, \slot
    .rept \squarings
      square t0, t0
    .endr
    scale t0, t0, LOG_OF_L(.Li) * ((1 << \squarings) - 1)
    put t0, .Li, a4, \to
    forget t0
  END_FOR
.endm

/* The scratch slot Y becomes the product of the slots at a1 and a2. Only a1 may point at Y.
 *
 * c_i is a_i * b_i * L_i, plus a_i * b_j * L_j + r_ij / L_i for each other j. Each of those terms
 * gets its mask before it meets another. */
function masked_multiply
  FOR(.Li)
    get t0, .Li, a1
    get t1, .Li, a2
    multiply t3, t0, t1
    scale t3, t3, LOG_OF_L(.Li)
    FOR(.Lj)
      .if .Li != .Lj
        forget t1
        .if .Li < .Lj
          random t2
          put t2, PAIR(.Li, .Lj), a5
        .else
          get t2, PAIR(.Lj, .Li), a5
        .endif
        get t1, .Lj, a2
        scale t2, t2, -LOG_OF_L(.Li)
        multiply t1, t0, t1
        scale t1, t1, LOG_OF_L(.Lj)
        xor t1, t1, t2
        clear_operands 3
        xor t3, t3, t1
        clear_operands 5
      .endif
    END_FOR
    put t3, .Li, a4, Y
    forget t0, t1, t2, t3
  END_FOR
  ret
end masked_multiply

/* The inverse is x^254, by the chain of Rivain and Prouff. The affine map is a polynomial in x^2^k. */
function masked_sbox
  setup
  mv a6, ra
  lla a4, scratch
  addi a5, a4, 3 * SLOT_SIZE
  raise Z, a1, 0, 1
  refresh a4, Z
  addi a2, a4, Z * SLOT_SIZE
  call masked_multiply /* x^3 */
  raise W, a4, Y, 2
  refresh a4, W
  mv a1, a4
  addi a2, a4, W * SLOT_SIZE
  call masked_multiply /* x^15 */
  raise Y, a4, Y, 4
  call masked_multiply /* x^252 */
  addi a2, a4, Z * SLOT_SIZE
  call masked_multiply /* x^254 */

  FOR(.Li)
    get t0, .Li, a4, Y
    find_log 0x05
    scale t3, t0, .Llog
    .set .Ln, 1
    .irp coefficient, 0x09, 0xf9, 0x25, 0xf4, 0x01, 0xb5, 0x8f
      .set .Ln, 2 * .Ln
      square t0, t0
      find_log \coefficient
      scale t1, t0, .Llog + LOG_OF_L(.Li) * (.Ln - 1)
      xor t3, t3, t1
    .endr
    .if .Li == 0
#if UNIT_BYTES == 4
      li t1, 0x63636363
      xor t3, t3, t1
#else
      xori t3, t3, 0x63
#endif
    .endif
    put t3, .Li, a0
    forget t0, t1, t3
  END_FOR
  jr a6
end masked_sbox

/* 2a + 3b + c + d = a + (a + b + c + d) + 2(a + b), with that sum in t4. */
.macro mix_row row, a, b
  xor t5, \a, \b
  scale t5, t5, LOG_OF_2
  xor t5, t5, \a
  xor t5, t5, t4
  put t5, .Li, a0, \row
.endm

function masked_mix_column
  setup
  FOR(.Li)
    get t0, .Li, a1, 0
    get t1, .Li, a1, 1
    get t2, .Li, a1, 2
    get t3, .Li, a1, 3
    xor t4, t0, t1
    xor t4, t4, t2
    xor t4, t4, t3
    mix_row 0, t0, t1
    mix_row 1, t1, t2
    mix_row 2, t2, t3
    mix_row 3, t3, t0
    forget t0, t1, t2, t3, t4, t5
  END_FOR
  ret
end masked_mix_column

#if ROWS_IN_WORDS
function masked_shift_rows
  setup
  FOR(.Li)
    .irp row, 1, 2, 3
      get t0, .Li, a0, \row
      srli t1, t0, 8 * \row
      slli t0, t0, 32 - 8 * \row
      or t0, t0, t1
      put t0, .Li, a0, \row
    .endr
    forget t0, t1
  END_FOR
  ret
end masked_shift_rows
#endif

function masked_add_key
  setup
  li a3, STATE_SLOTS
1:
  refresh a2
  FOR(.Li)
    get t0, .Li, a1
    get t1, .Li, a2
    xor t0, t0, t1
    put t0, .Li, a0
    forget t0, t1
  END_FOR
  addi a0, a0, SLOT_SIZE
  addi a1, a1, SLOT_SIZE
  addi a2, a2, SLOT_SIZE
  addi a3, a3, -1
  bnez a3, 1b
  ret
end masked_add_key

/* Runs `body` for each of a2 bytes of each share at a1, with a4 at its place among the slots at a0.
 * Byte k is in the lane k / STATE_SLOTS of the slot k % STATE_SLOTS. */
.macro for_each_byte body
  setup
  FOR(.Li)
    li a3, 0
    li a5, SLOT_SIZE
1:
    andi a4, a3, STATE_SLOTS - 1
    mul a4, a4, a5
#if UNIT_BYTES == 4
    srli a6, a3, 4 - 2 * (STATE_SLOTS / 4 % 2)
    add a4, a4, a6
#endif
    add a4, a4, a0
    \body
    addi a1, a1, 1
    addi a3, a3, 1
    bne a3, a2, 1b
    forget t0
  END_FOR
  ret
.endm

.macro pack_byte
  lbu t0, 0(a1)
  scale t0, t0, -LOG_OF_L(.Li)
  access sb, t0, .Li, a4, 0
.endm

.macro unpack_byte
  access lbu, t0, .Li, a4, 0
  scale t0, t0, LOG_OF_L(.Li)
  sb t0, 0(a1)
.endm

function masked_pack
  for_each_byte pack_byte
end masked_pack

function masked_unpack
  for_each_byte unpack_byte
end masked_unpack
