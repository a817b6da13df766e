/* SubBytes on a state that comes in shares, in every lane. */

#include "aes.h"
#include "convert.h"
#include "leakline.h"

LEAKLINE_VALUE uint8_t x[SHARES * 16], y[LANES * 16];

static sliced_block state, boxed;

int main(void) {
  if (!word_begin()) return 1;
  slice_shared((word *)state, x, 16);
  leakline_start();
  aes_substitute(boxed, state, 16);
  leakline_stop();
  unslice(y, (word *)boxed, 16);
  return 0;
}
