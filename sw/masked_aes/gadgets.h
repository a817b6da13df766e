/* The masked steps of AES, from gadgets.S. config.h says what a slot is. */
#ifndef GADGETS_H
#define GADGETS_H

#include <stddef.h>
#include <stdint.h>

#include "config.h"

typedef struct {
#if SHARE_SIZE == 4
  uint32_t shares[SHARES];
#else
  uint8_t shares[SHARES];
#endif
} masked_slot;

/* `bytes` has Boolean shares of `count` bytes, one share after another, as leakline places them.
 * Each share is converted alone. */
void masked_pack(masked_slot *slots, const void *bytes, size_t count);
void masked_unpack(const masked_slot *slots, void *bytes, size_t count);

/* `out` may be `in`. */
void masked_sbox(masked_slot *out, const masked_slot *in);
void masked_mix_column(masked_slot out[4], const masked_slot in[4]);

/* Refreshes the key in place first. */
void masked_add_key(masked_slot out[STATE_SLOTS], const masked_slot in[STATE_SLOTS],
                    masked_slot key[STATE_SLOTS]);

#if ROWS_IN_WORDS
void masked_shift_rows(masked_slot rows[4]);
#endif

#endif /* GADGETS_H */
