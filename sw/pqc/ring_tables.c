/* The factor of every butterfly in ring.S, times RING_R and between -q/2 and q/2. */

#if VECTOR_NTT
#include <stdint.h>

#include "ring.h"

#if RING_BITS == 16
typedef int16_t coefficient;
#else
typedef int32_t coefficient;
#endif

enum { ORDER = 2 << RING_LAYERS };

/* The layers are in the order of their use. */
coefficient ring_forward[RING_LAYERS][128], ring_inverse[RING_LAYERS][128];
/* ML-KEM's factors of the ring are X^2 - ring_gammas[i]. */
coefficient ring_gammas[128];

static unsigned reversed(unsigned index) {
  return __builtin_bitreverse8(index) >> (8 - RING_LAYERS);
}

/* For LEAKLINE_BOOT. */
void ring_prepare(void) {
  coefficient powers[ORDER];
  int64_t power = RING_R;
  for (unsigned i = 0; i < ORDER; i++, power = power * RING_ROOT % RING_Q) {
    powers[i] = power > RING_Q / 2 ? power - RING_Q : power;
  }
  for (unsigned i = 0; i < 128; i++) {
    for (unsigned layer = 0; layer < RING_LAYERS; layer++) {
      const unsigned blocks = 1 << layer, exponent = reversed(blocks + i % blocks);
      ring_forward[layer][i] = powers[exponent];
      ring_inverse[RING_LAYERS - 1 - layer][i] = powers[ORDER - exponent];
    }
    ring_gammas[i] = powers[2 * reversed(i) + 1];
  }
}
#endif
