/* The S-box as a table of bytes, for the implementations that have no instruction for it. */

#include "sbox.h"

#include "aes.h"

#define ENTRY(s) s,
const uint8_t aes_sbox[256] = {AES_SBOX(ENTRY)};

uint32_t aes_sub_word(uint32_t word) { return aes_sub_rows(word, word, word, word); }
