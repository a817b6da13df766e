/* Encrypts LANES blocks under one key. The conversions and the key schedule are outside the window. */

#include "aes.h"
#include "convert.h"
#include "leakline.h"

LEAKLINE_VALUE uint8_t key[SHARES * 16], plaintext[LANES * 16], ciphertext[LANES * 16];

static sliced_block state, keys[AES_ROUNDS + 1];

int main(void) {
  if (!word_begin()) return 1;

  leakline_begin("key_schedule");
  slice_shared((word *)keys[0], key, 16);
  aes_expand_key(keys);
  leakline_end("key_schedule");

  leakline_begin("conversion");
  slice((word *)state, plaintext, 16);
  leakline_end("conversion");

  leakline_start();
  aes_encrypt(state, keys);
  leakline_stop();

  leakline_begin("conversion");
  unslice(ciphertext, (word *)state, 16);
  leakline_end("conversion");
  return 0;
}
