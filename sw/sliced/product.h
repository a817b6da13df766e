/* word_and: the product of two words, from a product for each part and a step for each two parts. */
#ifndef PRODUCT_H
#define PRODUCT_H

#include "leakline.h"
#include "part.h"

/* One part of both factors, and of the product so far. */
typedef struct {
  uint32_t a, b, z;
} operands;

#if ORDER

/* With R random, each of the two gains (not a) R + a (the other's b + R). ISW would not do here, as
 * the unit's product of two different parts has shares of both in each share. */
GATE void cross(operands *x, operands *y) {
  uint32_t r = m_rand();
  x->z = m_xor(x->z, m_and(m_not(x->a), r));
  x->z = m_xor(x->z, m_and(x->a, m_xor(y->b, r)));
  y->z = m_xor(y->z, m_and(m_not(y->a), r));
  y->z = m_xor(y->z, m_and(y->a, m_xor(x->b, r)));
}

#else

/* The step of Ishai, Sahai and Wagner, CRYPTO 2003, which a compiler could regroup to add the mask
 * last. The load is leakline_random's. */
GATE void cross(operands *x, operands *y) {
  uint32_t r, term;
  __asm__ volatile("lw  %[r], %[random](zero)\n\t"
                   "and %[term], %[xa], %[yb]\n\t"
                   "xor %[xz], %[xz], %[r]\n\t"
                   "xor %[r], %[r], %[term]\n\t"
                   "and %[term], %[ya], %[xb]\n\t"
                   "xor %[r], %[r], %[term]\n\t"
                   "xor %[yz], %[yz], %[r]"
                   : [r] "=&r"(r), [term] "=&r"(term), [xz] "+&r"(x->z), [yz] "+&r"(y->z)
                   : [xa] "r"(x->a), [xb] "r"(x->b), [ya] "r"(y->a), [yb] "r"(y->b),
                     [random] "i"(LEAKLINE_REG_RANDOM));
}

#endif

/* So many parts stay in registers while all those before them pass by. */
#define TILE 4

/* Inlining pays up to eight parts. But a compiler that is short of registers moves them with `mv`,
 * which would show the host a masked part. */
#if PARTS <= (ORDER ? 1 : 8)
#define PRODUCT GATE
#else
#define PRODUCT static __attribute__((noinline, unused))
#endif

/* Or the compiler would keep every part from one tile to the next, on the stack. */
#define IN_MEMORY(whole, p) (*(volatile uint32_t *)&(whole)->part[p])

/* z must be neither a nor b. */
PRODUCT void word_and(word *z, const word *a, const word *b) {
  UNROLLED for (unsigned first = 0; first < PARTS; first += TILE) {
    operands tile[TILE];
    unsigned size = PARTS - first < TILE ? PARTS - first : TILE;
    UNROLLED for (unsigned i = 0; i < size; i++) {
      tile[i] = (operands){a->part[first + i], b->part[first + i], 0};
    }
    UNROLLED for (unsigned i = 0; i < size; i++) {
      tile[i].z = part_and(tile[i].a, tile[i].b);
      UNROLLED for (unsigned j = 0; j < i; j++) cross(&tile[i], &tile[j]);
    }
    UNROLLED for (unsigned j = 0; j < first; j++) {
      operands passing = {IN_MEMORY(a, j), IN_MEMORY(b, j), IN_MEMORY(z, j)};
      UNROLLED for (unsigned i = 0; i < size; i++) cross(&tile[i], &passing);
      IN_MEMORY(z, j) = passing.z;
    }
    UNROLLED for (unsigned i = 0; i < size; i++) z->part[first + i] = tile[i].z;
  }
}

#endif /* PRODUCT_H */
