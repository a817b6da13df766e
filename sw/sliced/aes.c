#include "aes.h"

#define REDUCTION 0x1b

/* Where ShiftRows takes a byte from. */
GATE unsigned shifted(unsigned byte) { return 5 * byte % 16; }

GATE void add_byte(sliced_byte z, const sliced_byte a, const sliced_byte b) {
  FOR_EACH_PART(p) {
    uint32_t sum[8];
    UNROLLED for (unsigned bit = 0; bit < 8; bit++) sum[bit] = part_xor(a[bit].part[p], b[bit].part[p]);
    UNROLLED for (unsigned bit = 0; bit < 8; bit++) z[bit].part[p] = sum[bit];
  }
}

void aes_expand_key(sliced_block keys[AES_ROUNDS + 1]) {
  unsigned constant = 1;
  for (unsigned round = 1; round <= AES_ROUNDS; round++) {
    sliced_byte *before = keys[round - 1], *key = keys[round], boxed[4];
    aes_substitute(boxed, before + 12, 4);
    for (unsigned bit = 0; bit < 8; bit++) {
      if (constant >> bit & 1) word_invert(&boxed[1][bit]);
    }
    for (unsigned i = 0; i < 16; i++) {
      add_byte(key[i], before[i], i < 4 ? boxed[(i + 1) % 4] : key[i - 4]);
    }
    constant = constant << 1 ^ (constant >> 7) * (0x100 | REDUCTION);
  }
}

/* ShiftRows, MixColumns and AddRoundKey. With d_r = a_r + a_(r+1), a column's row r becomes
 * 2 d_r + a_(r+1) + d_(r+2). Going bit by bit keeps all that is still needed in registers. */
static void mix(sliced_byte *restrict out, const sliced_byte *in, const sliced_byte *key) {
  for (unsigned column = 0; column < 16; column += 4, out += 4, key += 4) {
    const word *rows[4];
    UNROLLED for (unsigned r = 0; r < 4; r++) rows[r] = in[shifted(column + r)];

    FOR_EACH_PART(p) {
      uint32_t d[8][4];
#define A(r, bit) rows[(r) % 4][bit].part[p]
      UNROLLED for (unsigned r = 0; r < 4; r++) d[7][r] = part_xor(A(r, 7), A(r + 1, 7));
      UNROLLED for (unsigned bit = 0; bit < 8; bit++) {
        UNROLLED for (unsigned r = 0; r < 4; r++) d[bit][r] = part_xor(A(r, bit), A(r + 1, bit));
        UNROLLED for (unsigned r = 0; r < 4; r++) {
          uint32_t sum = part_xor(A(r + 1, bit), d[bit][(r + 2) % 4]);
          if (bit) sum = part_xor(sum, d[bit - 1][r]);
          if (REDUCTION >> bit & 1) sum = part_xor(sum, d[7][r]);
          out[r][bit].part[p] = part_xor(sum, key[r][bit].part[p]);
        }
      }
#undef A
    }
  }
}

void aes_encrypt(sliced_block state, const sliced_block keys[AES_ROUNDS + 1]) {
  static sliced_block boxed;
  for (unsigned i = 0; i < 16; i++) add_byte(state[i], state[i], keys[0][i]);
  for (unsigned round = 1; round < AES_ROUNDS; round++) {
    aes_substitute(boxed, state, 16);
    mix(state, boxed, keys[round]);
  }
  aes_substitute(boxed, state, 16);
  for (unsigned i = 0; i < 16; i++) add_byte(state[i], boxed[shifted(i)], keys[AES_ROUNDS][i]);
}
