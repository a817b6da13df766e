/* The instructions of hw/hac, as C intrinsics. This file needs no other.
 *
 * Those that return an int32_t give a handle or HAC_OK, or else one of the errors, which are negative.
 * Secrets stay in memory as two shares, and pass through a register only inside an intrinsic.
 */
#ifndef HAC_H
#define HAC_H

#include <stdint.h>

enum {
  HAC_OK = 0,
  HAC_INVALID = -1,    /* A key has 128 or 256 bits */
  HAC_UNSEEDED = -2,   /* hac_seed must come first */
  HAC_FULL = -3,       /* No slot is free */
  HAC_UNKNOWN = -4,    /* The handle has not been given out since reset */
  HAC_STALE = -5,      /* Its key was erased */
  HAC_INCOMPLETE = -6, /* Its key still lacks words */
  HAC_SEALED = -7,     /* Its key has all its words */
};

#define HAC_INTRINSIC static inline __attribute__((always_inline))

#define HAC_INSN(funct3, operands) ".insn r 0x0b, " #funct3 ", 0, " operands "\n\t"

#define HAC_COMMAND(name, funct3)                                                     \
  HAC_INTRINSIC int32_t name(int32_t argument) {                                      \
    int32_t answer;                                                                   \
    __asm__ volatile(HAC_INSN(funct3, "%0, %z1, x0") : "=r"(answer) : "rJ"(argument)); \
    return answer;                                                                    \
  }

/* The register is cleared after each share, so that one never replaces the other in it. */
#define HAC_SEND(name, funct3)                                                                     \
  HAC_INTRINSIC int32_t name(int32_t argument, const uint32_t *share0, const uint32_t *share1) {   \
    int32_t answer;                                                                                \
    __asm__ volatile("lw t0, %3\n\t" HAC_INSN(7, "x0, x0, t0") "li t0, 0\n\t"                      \
                     "lw t0, %2\n\t" HAC_INSN(funct3, "%0, %z1, t0") "li t0, 0"                    \
                     : "=r"(answer) : "rJ"(argument), "m"(*share0), "m"(*share1) : "t0");          \
    return answer;                                                                                 \
  }

/* Restarts the generator of masks from the entropy port. */
HAC_INTRINSIC void hac_seed(void) { __asm__ volatile(HAC_INSN(0, "x0, x0, x0")); }

/* hac_create(bits) gives the handle of an empty key. */
HAC_COMMAND(hac_create, 1)

/* hac_load(handle, share0, share1) adds the key's next four bytes. Until the key is complete, other
 * software could finish it with known bytes and so find those that are there. */
HAC_SEND(hac_load, 2)

/* hac_erase(handle) */
HAC_COMMAND(hac_erase, 3)

/* hac_write(column, share0, share1) sets four bytes of the block. */
HAC_SEND(hac_write, 4)

/* hac_encrypt(handle) starts to encrypt the block in place. The next command waits for the end.
 * After an error the block is still the plaintext. */
HAC_COMMAND(hac_encrypt, 5)

/* Gives four bytes of the block. The store of zero parts the shares on the data bus. */
HAC_INTRINSIC void hac_read(int32_t column, uint32_t *share0, uint32_t *share1) {
  __asm__ volatile(HAC_INSN(6, "t0, %z2, x0") "sw t0, %0\n\tli t0, 0\n\tsw zero, %1\n\t"
                   HAC_INSN(7, "t0, x0, x0") "sw t0, %1\n\tli t0, 0"
                   : "=m"(*share0), "=m"(*share1) : "rJ"(column) : "t0");
}

#endif /* HAC_H */
