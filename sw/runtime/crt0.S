/* Start-up code. The loader has placed every segment in zero-filled RAM, so there is nothing to
 * copy or clear. Only registers that RV32E has are used. */

#include "leakline.h"

  .section .text.leakline.start, "ax", @progbits
  .globl _start
  .type _start, @function
_start:
  /* Relaxed, this would load gp relative to itself. */
  .option push
  .option norelax
  lla gp, __global_pointer$
  .option pop
  lla sp, __stack_top

#ifdef __riscv_zicsr
  lla t0, leakline_trap
  csrw mtvec, t0
#endif

  /* The inputs arrive when this store reaches the bus. The nops hold main back until then. */
1:
  sw zero, LEAKLINE_REG_READY(zero)
  .rept 4
  nop
  .endr

  call main
  sw a0, LEAKLINE_REG_EXIT(zero)
  /* For a warm-up or a back-to-back test, which runs main again on new inputs. */
  j 1b
  .size _start, . - _start

#ifdef __riscv_zicsr
  .section .text.leakline.trap, "ax", @progbits
  /* Many cores fix the low bits of mtvec's base at zero: CV32E40X seven, and others eight. */
  .balign 256
  .type leakline_trap, @function
leakline_trap:
  csrr t0, mepc
  sw t0, LEAKLINE_REG_TRAP_PC(zero)
  csrr t0, mtval
  sw t0, LEAKLINE_REG_TRAP_VALUE(zero)
  csrr t0, mcause
  sw t0, LEAKLINE_REG_TRAP_CAUSE(zero)
1:
  j 1b
  .size leakline_trap, . - leakline_trap
#endif
