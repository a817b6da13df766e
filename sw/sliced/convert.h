/* Between blocks of bytes and masked words. Bit j of a block's byte i is word 8 i + j, and block k
 * is lane k. */
#ifndef CONVERT_H
#define CONVERT_H

#include "word.h"

/* Masks LANES blocks of so many bytes, which follow each other. */
void slice(word *words, const uint8_t *blocks, unsigned bytes);

/* Gives every lane one block that comes in SHARES shares, with masks of the lane's own. The host
 * handles one share after the other, and only the unit's XOR puts them in one register. */
void slice_shared(word *words, const uint8_t *shares, unsigned bytes);

/* Unmasks LANES blocks, for a result that is public. */
void unslice(uint8_t *blocks, const word *words, unsigned bytes);

#endif /* CONVERT_H */
