#include "aes.h"

void aes128_expand_key(aes128_schedule *schedule, const aes_block *key) {
  uint32_t round_constant = 1;
  schedule->round_keys[0] = *key;
  for (int round = 1; round <= AES128_ROUNDS; round++) {
    const uint32_t *previous = schedule->round_keys[round - 1].columns;
    uint32_t word = aes_sub_word(previous[3] >> 8 | previous[3] << 24) ^ round_constant;
    for (int column = 0; column < 4; column++) {
      word ^= previous[column];
      schedule->round_keys[round].columns[column] = word;
    }
    round_constant = AES_XTIME(round_constant);
  }
}
