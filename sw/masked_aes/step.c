/* One S-box or one column of MixColumns, as STEP_BYTES is 1 or 4. It is short enough for a million
 * traces. */

#include "leakline.h"
#include "masked_aes.h"

LEAKLINE_VALUE uint8_t x[SHARES][STEP_BYTES], y[SHARES][STEP_BYTES];

static masked_slot in[STEP_BYTES], out[STEP_BYTES];

static void step(void) {
#if STEP_BYTES == 1
  masked_sbox(out, in);
#else
  masked_mix_column(out, in);
#endif
}

void warm_up(void) {
  masked_aes_prepare();
  masked_pack(in, x, STEP_BYTES);
  step();
  masked_unpack(out, y, STEP_BYTES);
}

int main(void) {
  masked_pack(in, x, STEP_BYTES);
  leakline_start();
  step();
  leakline_stop();
  masked_unpack(out, y, STEP_BYTES);
  return 0;
}
