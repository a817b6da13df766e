/* What keeps two shares from meeting inside VexRiscv. Each step answers findings of the one before,
 * as docs/tutorial.md tells. Step 2, a word for each share, is in config.h. */

#include "config.h"

/* Ends the work on one share. The registers are those that hold something of it. */
.macro forget registers:vararg
#if HARDENING >= 1
  .irp register, \registers
    li \register, 0
  .endr
#endif
#if HARDENING >= 4
  /* The cache's output holds the last word that was loaded, or stored over. */
  lw zero, 0(a7)
#endif
.endm

/* Goes between two instructions whose first operands, or whose second, must not meet. */
.macro clear_operands step
  .if HARDENING >= \step
    nop
  .endif
.endm

/* Points a7 at a word that holds no share. */
.macro hardening_setup
#if HARDENING >= 4
  lla a7, harmless
#endif
.endm

  .section .bss.harmless, "aw", @nobits
  .balign 4
harmless:
  .space 4
