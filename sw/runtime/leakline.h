/* What firmware needs to run under leakline: values, the traced window, regions and randomness.
 *
 *   LEAKLINE_VALUE uint8_t secret[16], result[16];
 *
 *   int main(void) {
 *     leakline_start();
 *     leakline_begin("compute");
 *     compute(result, secret);
 *     leakline_end("compute");
 *     leakline_stop();
 *     return 0;
 *   }
 *
 * For RV32I, RV32E and RV64I. Assembly may include this file for the regions and the register
 * addresses.
 */
#ifndef LEAKLINE_H
#define LEAKLINE_H

/* The test bench's registers are 32-bit words at the top of the address space. They are given as
 * offsets from x0, so that an access needs no address register. */
#define LEAKLINE_REG_READY (-256)      /* 0xFFFFFF00: boot is over; each trace starts here */
#define LEAKLINE_REG_START (-252)      /* 0xFFFFFF04: the traced window opens */
#define LEAKLINE_REG_STOP (-248)       /* 0xFFFFFF08: the traced window closes */
#define LEAKLINE_REG_EXIT (-244)       /* 0xFFFFFF0C: main's return value; outputs are read */
#define LEAKLINE_REG_RANDOM (-240)     /* 0xFFFFFF10: each read gives 32 fresh bits */
#define LEAKLINE_REG_TRAP_PC (-236)    /* 0xFFFFFF14: mepc */
#define LEAKLINE_REG_TRAP_VALUE (-232) /* 0xFFFFFF18: mtval */
#define LEAKLINE_REG_TRAP_CAUSE (-228) /* 0xFFFFFF1C: mcause, written last; ends the run */
#define LEAKLINE_REG_INPUT_AT (-224)   /* 0xFFFFFF20: an input's word that may be stale, or 0 */
#define LEAKLINE_REG_INPUT_KEEP (-220) /* 0xFFFFFF24: the bits of that word that are no input's */
#define LEAKLINE_REG_INPUT_BITS (-216) /* 0xFFFFFF28: its other bits; reading them moves on */
#define LEAKLINE_REG_OUTPUT_AT (-212)  /* 0xFFFFFF2C: the next word of the outputs, or 0 */
#define LEAKLINE_REG_OUTPUT (-208)     /* 0xFFFFFF30: takes that word's value, and moves on */

/* 1 for a processor with caches or a store buffer. Each store to a register then stands between
 * fences, and crt0.S passes inputs and outputs through the processor's own view of memory. */
#ifndef LEAKLINE_CACHES
#define LEAKLINE_CACHES 0
#endif

/* leakline_begin("name") and leakline_end("name") mark a region, whose cycles and instructions are
 * counted. They are no instructions. Each adds a record to a section that is not loaded: the address
 * of the next instruction, 1 to begin or 0 to end, and the name. The flag "o" has the linker drop the
 * record if it drops the function. Put both in the same block, and jump neither in nor out. */
#ifdef __ASSEMBLER__

.macro leakline_marker begins, name
.Lleakline_marker\@:
  .pushsection .leakline.regions, "o", @progbits, .Lleakline_marker\@
  .4byte .Lleakline_marker\@
  .byte \begins
  .asciz "\name"
  .popsection
.endm

#define leakline_begin(name) leakline_marker 1, name
#define leakline_end(name) leakline_marker 0, name

#else

/* The compiler moves no call and no access to global memory across a marker. */
#define LEAKLINE_MARKER(begins, name)                                                          \
  __asm__ volatile(".Lleakline_marker%=:\n\t"                                                  \
                   ".pushsection .leakline.regions, \"o\", @progbits, .Lleakline_marker%=\n\t" \
                   ".4byte .Lleakline_marker%=\n\t"                                            \
                   ".byte " #begins "\n\t"                                                     \
                   ".asciz \"" name "\"\n\t"                                                   \
                   ".popsection" : : : "memory")

#define leakline_begin(name) LEAKLINE_MARKER(1, name)
#define leakline_end(name) LEAKLINE_MARKER(0, name)

#include <stdint.h>

/* Put this before the definition of a global variable that the manifest names under `values`.
 * Inputs are written before main starts, and outputs are read after it returns. */
#define LEAKLINE_VALUE __attribute__((used, retain, aligned(__riscv_xlen / 8)))

/* While a fence waits, the instructions behind it can already run: seven on CVA6. They are nops. */
#define LEAKLINE_BARRIER "fence\n\t.rept 7\n\tnop\n\t.endr"

/* A store that reaches the bus after all that precedes it, and before all that follows. */
#define LEAKLINE_FENCED_STORE "fence\n\tsw zero, %0(zero)\n\t" LEAKLINE_BARRIER

/* Opens the traced window. The compiler moves no memory access across this call. The nops keep the
 * code that follows out of the pipeline until the store has reached the bus. */
static inline __attribute__((always_inline)) void leakline_start(void) {
#if LEAKLINE_CACHES
  __asm__ volatile(LEAKLINE_FENCED_STORE : : "i"(LEAKLINE_REG_START) : "memory");
#else
  __asm__ volatile("sw zero, %0(zero)\n\tnop\n\tnop" : : "i"(LEAKLINE_REG_START) : "memory");
#endif
}

/* Closes the traced window. The compiler moves no memory access across this call. The nops let the
 * code that precedes it leave the pipeline first. */
static inline __attribute__((always_inline)) void leakline_stop(void) {
#if LEAKLINE_CACHES
  __asm__ volatile(LEAKLINE_FENCED_STORE : : "i"(LEAKLINE_REG_STOP) : "memory");
#else
  __asm__ volatile("nop\n\tnop\n\tsw zero, %0(zero)" : : "i"(LEAKLINE_REG_STOP) : "memory");
#endif
}

/* Returns 32 fresh random bits, or 0 in a test with `randomness: off`. */
static inline __attribute__((always_inline)) uint32_t leakline_random(void) {
  uint32_t bits;
  __asm__ volatile("lw %0, %1(zero)" : "=r"(bits) : "i"(LEAKLINE_REG_RANDOM));
  return bits;
}

#endif /* __ASSEMBLER__ */
#endif /* LEAKLINE_H */
