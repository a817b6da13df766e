/* SubBytes on a state that comes in shares, in every lane. The result is the first lane's. */

#include "aes.h"
#include "convert.h"
#include "leakline.h"

LEAKLINE_VALUE uint8_t x[SHARES * 16], y[16];

static sliced_block state, boxed;
static uint8_t lanes[LANES * 16];

int main(void) {
  if (!word_begin()) return 1;
  slice_shared((word *)state, x, 16);
  leakline_start();
  aes_substitute(boxed, state, 16);
  leakline_stop();
  unslice(lanes, (word *)boxed, 16);
  for (unsigned i = 0; i < 16; i++) y[i] = lanes[i];
  return 0;
}
