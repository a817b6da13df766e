/* word_and: the product of two words from products of their parts. */
#ifndef PRODUCT_H
#define PRODUCT_H

#include "leakline.h"
#include "part.h"

/* With more parts than this, the operands no longer fit in registers and a call is as fast. */
#ifndef MOST_PARTS_INLINE
#define MOST_PARTS_INLINE 8
#endif

#if PARTS <= MOST_PARTS_INLINE
#define PRODUCT GATE
#else
#define PRODUCT static __attribute__((noinline, unused))
#endif

#if ORDER

/* With R_ij = R_ji random, z_i = a_i b_i + the sum over j other than i of
 * (not a_i) R_ij + a_i (b_j + R_ij). ISW on parts would not do: the unit takes a_i b_j share by
 * share, so two probes would see too much. */
PRODUCT void word_and(word *restrict z, const word *a, const word *b) {
  uint32_t not_a[PARTS];
  UNROLLED FOR_EACH_PART(i) {
    not_a[i] = m_not(a->part[i]);
    z->part[i] = m_and(a->part[i], b->part[i]);
    UNROLLED for (unsigned j = 0; j < i; j++) {
      uint32_t r = m_rand();
      z->part[i] = m_xor(z->part[i], m_and(not_a[i], r));
      z->part[j] = m_xor(z->part[j], m_and(not_a[j], r));
      z->part[i] = m_xor(z->part[i], m_and(a->part[i], m_xor(b->part[j], r)));
      z->part[j] = m_xor(z->part[j], m_and(a->part[j], m_xor(b->part[i], r)));
    }
  }
}

#else

/* Keeps the compiler from regrouping a sum, which could add the mask last. */
GATE uint32_t as_written(uint32_t sum) {
  __asm__("" : "+r"(sum));
  return sum;
}

/* Ishai, Sahai and Wagner's multiplication, CRYPTO 2003. */
PRODUCT void word_and(word *restrict z, const word *a, const word *b) {
  UNROLLED FOR_EACH_PART(i) {
    uint32_t a_i = a->part[i], b_i = b->part[i], z_i = a_i & b_i;
    UNROLLED for (unsigned j = 0; j < i; j++) {
      uint32_t r = leakline_random();
      z_i = as_written(z_i ^ r);
      z->part[j] ^= as_written(as_written(r ^ (a_i & b->part[j])) ^ (a->part[j] & b_i));
    }
    z->part[i] = z_i;
  }
}

#endif

#endif /* PRODUCT_H */
