/* What stands in for chance, so that a reference can repeat a run. */
#ifndef PQC_SEEDS_H
#define PQC_SEEDS_H

#include <stddef.h>
#include <stdint.h>

/* The bytes that PQClean's randombytes gives next. */
extern const uint8_t *next_random;

/* Flips the bit that `choice` picks among all those of the data. */
static inline void flip_bit(uint8_t *data, size_t size, uint32_t choice) {
  data[choice / 8 % size] ^= 1 << choice % 8;
}

#endif
