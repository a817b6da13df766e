/* Encrypts. The key schedule runs before the traced window. */

#include "leakline.h"
#include "masked_aes.h"

LEAKLINE_VALUE shared_key key;
LEAKLINE_VALUE shared_blocks plaintext, ciphertext;

static masked_state round_keys[ROUNDS + 1];

void warm_up(void) {
  masked_aes_prepare();
  masked_aes_expand_key(round_keys, key);
  masked_aes_encrypt(ciphertext, plaintext, round_keys);
}

int main(void) {
  leakline_begin("key_schedule");
  masked_aes_expand_key(round_keys, key);
  leakline_end("key_schedule");

  leakline_start();
  leakline_begin("encrypt");
  masked_aes_encrypt(ciphertext, plaintext, round_keys);
  leakline_end("encrypt");
  leakline_stop();
  return 0;
}
