/* Masked AES-128 encryption of BLOCKS blocks under one key. */
#ifndef MASKED_AES_H
#define MASKED_AES_H

#include "gadgets.h"

#define ROUNDS 10

typedef struct {
  masked_slot slots[STATE_SLOTS];
} masked_state;

typedef uint8_t shared_key[SHARES][16];
typedef uint8_t shared_blocks[SHARES][16 * BLOCKS];

/* Turns the unit on, or fills the log tables. Call it once, before any other function. */
void masked_aes_prepare(void);

void masked_aes_pack_key(masked_state *round_key, const shared_key key);
void masked_aes_expand_key(masked_state round_keys[ROUNDS + 1], const shared_key key);

/* Each of these refreshes the round keys that it uses. */
void masked_aes_start(masked_state *state, const shared_blocks in, masked_state *round_key);
void masked_aes_round(masked_state *state, masked_state *round_key);
void masked_aes_encrypt(shared_blocks out, const shared_blocks in,
                        masked_state round_keys[ROUNDS + 1]);

#endif /* MASKED_AES_H */
