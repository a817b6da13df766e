/* Sets up the masking of CryptRISC's crypto unit.
 *
 * Its registers are write-only shadows of words of RAM that the linker does not use, so the same
 * image runs on a processor without the unit. */
#ifndef ZK64_MASKING_H
#define ZK64_MASKING_H

#include <stdint.h>

#include "leakline.h"

#ifndef CRYPTRISC_REGISTERS
#define CRYPTRISC_REGISTERS 0x80040000
#endif

typedef struct {
  uint32_t seed[3];
  uint32_t restart; /* A store starts the mask generator afresh from the seed. */
  uint32_t table;   /* The masking of each kind of instruction. */
} cryptrisc_registers;

#define CRYPTRISC ((volatile cryptrisc_registers *)(uintptr_t)(CRYPTRISC_REGISTERS))

/* Waits for earlier stores to reach the bus, where the unit sees them. */
static inline void cryptrisc_fence(void) { __asm__ volatile("fence" : : : "memory"); }

/* While a fence waits, CVA6 runs up to seven instructions after it, and then drops their results.
 * The nops keep a crypto instruction from being one of those, under the old table or seed. */
static inline void cryptrisc_settle(void) {
  __asm__ volatile(LEAKLINE_BARRIER : : : "memory");
}

static inline void cryptrisc_set_table(uint32_t table) {
  CRYPTRISC->table = table;
  cryptrisc_settle();
}

/* Gives the mask generator a fresh seed. Sets the table too if CRYPTRISC_TABLE is defined. */
static inline void cryptrisc_prepare(void) {
  /* A variable at the registers' address would change the masking, and no result would show it. */
  extern char _end[];
  if ((uintptr_t)_end > CRYPTRISC_REGISTERS) __builtin_trap();
  for (int i = 0; i < 3; i++) CRYPTRISC->seed[i] = leakline_random();
  cryptrisc_fence();
  CRYPTRISC->restart = 0;
  cryptrisc_settle();
#ifdef CRYPTRISC_TABLE
  cryptrisc_set_table(CRYPTRISC_TABLE);
#endif
}

#endif /* ZK64_MASKING_H */
