/* The instructions of hw/masked_alu, as C intrinsics. This file needs no other.
 *
 * At hardware order d, a register has 32 / (d + 1) slices from bit 0 up, and a slice has the d + 1
 * shares of one bit. Only these instructions, loads and stores may touch such a register. Even `mv`
 * takes it through the host's ALU, so do not pass one to a function that is not inlined.
 */
#ifndef MASKED_ALU_H
#define MASKED_ALU_H

#include <stdint.h>

#define M_INTRINSIC static inline __attribute__((always_inline, nodebug))

#define M_BINARY(name, funct3, qualifier)                                                     \
  M_INTRINSIC uint32_t name(uint32_t a, uint32_t b) {                                         \
    uint32_t z;                                                                               \
    __asm__ qualifier(".insn r 0x0b, " #funct3 ", 0, %0, %1, %2" : "=r"(z) : "r"(a), "r"(b)); \
    return z;                                                                                 \
  }

/* Each product has masks of its own, so the compiler must not merge two of the same operands. */
M_BINARY(m_and, 7, volatile)
M_BINARY(m_or, 6, volatile)
M_BINARY(m_xor, 4, )

M_INTRINSIC uint32_t m_not(uint32_t a) {
  uint32_t z;
  __asm__(".insn r 0x0b, 1, 0, %0, %1, x0" : "=r"(z) : "r"(a));
  return z;
}

/* 32 bits from the unit's generator. */
M_INTRINSIC uint32_t m_rand(void) {
  uint32_t z;
  __asm__ volatile(".insn r 0x0b, 2, 0, %0, x0, x0" : "=r"(z));
  return z;
}

/* Stirs 32 bits into the generator, which gives the same masks after every reset without it. */
M_INTRINSIC void m_seed(uint32_t seed) {
  __asm__ volatile(".insn r 0x0b, 3, 0, x0, %0, x0" : : "r"(seed) : "memory");
}

#endif /* MASKED_ALU_H */
