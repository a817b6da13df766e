/* Arithmetic in GF(2^8), by gfmul or by log tables. Neither branches. The tables use t6 and a7.
 *
 * A constant is written as its logarithm to the base 3, so that the assembler can multiply and
 * divide constants by adding and subtracting. */

#include "config.h"
#include "gf256.h"

#define LOG_OF_2 25
#define LOG_OF_L(share) (INNER_PRODUCT * 200 * (share)) /* 3^200 is 0x1B */

.macro next_power
  .set .Lpower, .Lpower ^ (.Lpower << 1) ^ ((.Lpower >> 7) * 0x11b)
.endm

/* Sets .Llog. */
.macro find_log value
  .set .Lpower, 1
  .set .Lexponent, 0
  .rept 255
    .if .Lpower == \value
      .set .Llog, .Lexponent
    .endif
    next_power
    .set .Lexponent, .Lexponent + 1
  .endr
.endm

#if UNIT_BYTES

.macro field_setup
.endm

.macro multiply rd, a, b
  gfmul \rd, \a, \b
.endm

.macro square rd, a
  gfmul \rd, \a, \a
.endm

.macro multiply_by_power rd, a, exponent
  .set .Lpower, 1
  .rept \exponent
    next_power
  .endr
  gfmuli \rd, \a, .Lpower
.endm

#else

/* As in tables.h. */
#define POWERS 512

.macro field_setup
  lui a7, %hi(gf256_tables)
.endm

.macro load_log rd, a
  slli \rd, \a, 1
  add \rd, \rd, a7
  lhu \rd, 0(\rd)
.endm

.macro multiply rd, a, b
  load_log t6, \a
  load_log \rd, \b
  add t6, t6, a7
  add \rd, \rd, t6
  lbu \rd, POWERS(\rd)
.endm

.macro square rd, a
  load_log t6, \a
  add \rd, t6, a7
  add \rd, \rd, t6
  lbu \rd, POWERS(\rd)
.endm

.macro multiply_by_power rd, a, exponent
  load_log \rd, \a
  add \rd, \rd, a7
  lbu \rd, POWERS + \exponent(\rd)
.endm

#endif

/* rd = a * 3^log. A factor of 1 costs nothing in place. */
.macro scale rd, a, log
  .set .Lreduced, ((\log) % 255 + 255) % 255
  .if .Lreduced
    multiply_by_power \rd, \a, .Lreduced
  .else
    .ifnc \rd, \a
      mv \rd, \a
    .endif
  .endif
.endm
