/* Encrypts one block. The key schedule runs before the traced window. */

#include "aes.h"
#include "leakline.h"

LEAKLINE_VALUE aes_block key;
LEAKLINE_VALUE aes_block plaintext;
LEAKLINE_VALUE aes_block ciphertext;

int main(void) {
  aes128_schedule schedule;
  aes128_expand_key(&schedule, &key);

  leakline_start();
  aes128_encrypt(&schedule, &plaintext, &ciphertext);
  leakline_stop();
  return 0;
}
