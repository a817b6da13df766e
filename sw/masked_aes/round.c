/* An encryption up to the end of its first round. Both round keys are inputs. */

#include "leakline.h"
#include "masked_aes.h"

LEAKLINE_VALUE shared_key key, next_key;
LEAKLINE_VALUE shared_blocks plaintext, result;

static masked_state state, round_keys[2];

static void first_round(void) {
  masked_aes_start(&state, plaintext, &round_keys[0]);
  masked_aes_round(&state, &round_keys[1]);
}

void warm_up(void) {
  masked_aes_prepare();
  first_round();
}

int main(void) {
  masked_aes_pack_key(&round_keys[0], key);
  masked_aes_pack_key(&round_keys[1], next_key);
  leakline_start();
  first_round();
  leakline_stop();
  masked_unpack(state.slots, result, 16 * BLOCKS);
  return 0;
}
