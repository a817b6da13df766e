/* The order of the steps. Only the key schedule has shares in the compiler's hands. */

#include "masked_aes.h"

#include "gf256.h"
#include "leakline.h"
#include "tables.h"

static masked_state shifted;

void masked_aes_prepare(void) {
#if UNIT_BYTES
  gf256_enable();
#else
  gf256_prepare_tables();
#endif
}

void masked_aes_pack_key(masked_state *round_key, const shared_key key) {
  static shared_blocks repeated;
  for (int share = 0; share < SHARES; share++) {
    for (int i = 0; i < 16 * BLOCKS; i++) repeated[share][i] = key[share][i % 16];
  }
  masked_pack(round_key->slots, repeated, 16 * BLOCKS);
}

void masked_aes_expand_key(masked_state round_keys[ROUNDS + 1], const shared_key key) {
  static shared_key now;
  static uint8_t word[SHARES][4];
  __builtin_memcpy(now, key, sizeof now);
  masked_aes_pack_key(&round_keys[0], now);
  unsigned constant = 1;
  for (int round = 1; round <= ROUNDS; round++) {
    for (int share = 0; share < SHARES; share++) {
      for (int i = 0; i < 4; i++) word[share][i] = now[share][12 + (i + 1) % 4];
    }
    masked_pack(shifted.slots, word, 4);
    for (int i = 0; i < 4; i++) masked_sbox(&shifted.slots[i], &shifted.slots[i]);
    masked_unpack(shifted.slots, word, 4);
    word[0][0] ^= constant;
    constant = constant << 1 ^ (constant >> 7) * 0x11b;
    for (int share = 0; share < SHARES; share++) {
      for (int i = 0; i < 16; i++) now[share][i] ^= i < 4 ? word[share][i] : now[share][i - 4];
    }
    masked_aes_pack_key(&round_keys[round], now);
  }
}

/* SubBytes and ShiftRows, into `shifted`. Row r moves left by r columns, so byte i comes from byte
 * i + 4r, which is 5i modulo 16. */
static void substitute(const masked_state *state) {
  leakline_begin("sub_bytes");
#pragma nounroll
  for (unsigned i = 0; i < STATE_SLOTS; i++) {
    masked_sbox(&shifted.slots[i], &state->slots[5 * i % STATE_SLOTS]);
  }
#if ROWS_IN_WORDS
  masked_shift_rows(shifted.slots);
#endif
  leakline_end("sub_bytes");
}

void masked_aes_start(masked_state *state, const shared_blocks in, masked_state *round_key) {
  masked_pack(state->slots, in, 16 * BLOCKS);
  masked_add_key(state->slots, state->slots, round_key->slots);
}

void masked_aes_round(masked_state *state, masked_state *round_key) {
  substitute(state);
  for (int i = 0; i < STATE_SLOTS; i += 4) masked_mix_column(&state->slots[i], &shifted.slots[i]);
  masked_add_key(state->slots, state->slots, round_key->slots);
}

void masked_aes_encrypt(shared_blocks out, const shared_blocks in,
                        masked_state round_keys[ROUNDS + 1]) {
  static masked_state state;
  masked_aes_start(&state, in, &round_keys[0]);
#pragma nounroll
  for (int round = 1; round < ROUNDS; round++) masked_aes_round(&state, &round_keys[round]);
  substitute(&state);
  masked_add_key(state.slots, shifted.slots, round_keys[ROUNDS].slots);
  masked_unpack(state.slots, out, 16 * BLOCKS);
}
