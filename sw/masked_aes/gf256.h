/* gfmul and gfmuli, for assembly and for C. They multiply in the field of AES: the low byte on the
 * one-byte unit, which zeroes the rest, and each byte on the four-byte unit. */
#ifndef GF256_H
#define GF256_H

#ifdef __ASSEMBLER__

.macro gfmul rd, rs1, rs2
  .insn r CUSTOM_0, 0, 3, \rd, \rs1, \rs2
.endm

/* VexRiscv also reads the register that the factor's low five bits name. */
.macro gfmuli rd, rs1, factor
  .if (\factor) >> 8
  .error "the factor of gfmuli is one byte"
  .endif
  .insn i CUSTOM_0, 7, \rd, \rs1, \factor
.endm

#else

#include <stdint.h>

/* Until this has run, both are illegal instructions. */
static inline void gf256_enable(void) {
  __asm__ volatile("csrs 0xbc0, %0" : : "r"(1u << 31) : "memory");
}

/* These are volatile, or the compiler could move them ahead of gf256_enable. */
static inline uint32_t gfmul(uint32_t a, uint32_t b) {
  uint32_t product;
  __asm__ volatile(".insn r CUSTOM_0, 0, 3, %0, %1, %2" : "=r"(product) : "r"(a), "r"(b));
  return product;
}

#define gfmuli(a, factor)                                            \
  __extension__({                                                    \
    _Static_assert((factor) >> 8 == 0, "the factor is one byte");    \
    uint32_t gfmuli_product;                                         \
    __asm__ volatile(".insn i CUSTOM_0, 7, %0, %1, %2"               \
                     : "=r"(gfmuli_product)                          \
                     : "r"((uint32_t)(a)), "i"(factor));             \
    gfmuli_product;                                                  \
  })

#endif /* __ASSEMBLER__ */
#endif /* GF256_H */
