/* How LANES independent bits are masked, with or without the masked ALU.
 *
 * A word is the sum of its PARTS parts, and a part is one register of ORDER + 1 shares a lane. So
 * the order of a word is PARTS * (ORDER + 1) - 1.
 */
#ifndef PART_H
#define PART_H

#include <stdint.h>

#include "masked_alu.h"

/* The processor's hardware order, or 0 for one without the unit. */
#ifndef ORDER
#define ORDER 0
#endif

#ifndef PARTS
#define PARTS 1
#endif

#if ORDER < 0 || ORDER > 31 || PARTS < 1
#error "ORDER must be 0 to 31, and PARTS at least 1"
#endif

#define SLICE_BITS (ORDER + 1)
#define LANES (32 / SLICE_BITS)
#define SHARES (PARTS * SLICE_BITS)

/* The lowest bit of every slice. */
#define FIRST_SHARES ((uint32_t)(((1ull << LANES * SLICE_BITS) - 1) / ((1ull << SLICE_BITS) - 1)))

typedef struct {
  uint32_t part[PARTS];
} word;

#define GATE static inline __attribute__((always_inline, nodebug))
#define UNROLLED _Pragma("clang loop unroll(full)")

/* A linear map works on each part alone, so a whole one fits in a single loop of this kind. clang
 * would lift the body out of a loop of one turn and drop its lines, which findings need. */
#if PARTS == 1
#define FOR_EACH_PART(p) if (sizeof(enum { p }))
#elif ORDER && PARTS > 2 /* Unrolled, it runs short of registers and has `mv` take a part through the host. */
#define FOR_EACH_PART(p) _Pragma("clang loop unroll(disable)") for (unsigned p = 0; p < PARTS; p++)
#else
#define FOR_EACH_PART(p) for (unsigned p = 0; p < PARTS; p++)
#endif

GATE uint32_t part_xor(uint32_t a, uint32_t b) { return ORDER ? m_xor(a, b) : a ^ b; }
GATE uint32_t part_and(uint32_t a, uint32_t b) { return ORDER ? m_and(a, b) : a & b; }
GATE uint32_t part_or(uint32_t a, uint32_t b) { return ORDER ? m_or(a, b) : a | b; }
GATE uint32_t part_not(uint32_t a) { return ORDER ? m_not(a) : ~a; }

#endif /* PART_H */
