/* AES-128 on LANES blocks at once, with a word for each of a block's bits. */
#ifndef AES_H
#define AES_H

#include "word.h"

#define AES_ROUNDS 10

typedef word sliced_byte[8]; /* The lowest bit first */
typedef sliced_byte sliced_block[16];

/* The S-box on each of so many bytes. */
void aes_substitute(sliced_byte *restrict out, const sliced_byte *restrict in, unsigned count);

/* Makes the other round keys from the first, which is the key. */
void aes_expand_key(sliced_block keys[AES_ROUNDS + 1]);

void aes_encrypt(sliced_block state, const sliced_block keys[AES_ROUNDS + 1]);

#endif /* AES_H */
