/* Twelve rounds of Ascon on LANES states, each of five little-endian rows. */

#include "ascon.h"
#include "convert.h"
#include "leakline.h"

LEAKLINE_VALUE uint8_t states[LANES * 40], permuted[LANES * 40];

static sliced_state state;

int main(void) {
  if (!word_begin()) return 1;
  slice((word *)state, states, 40);
  leakline_start();
  ascon_permute(state, 12);
  leakline_stop();
  unslice(permuted, (word *)state, 40);
  return 0;
}
