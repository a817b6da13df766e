#include "convert.h"

void slice(word *words, const uint8_t *blocks, unsigned bytes) {
  for (unsigned byte = 0; byte < bytes; byte++) {
    uint32_t bits[8] = {0};
    for (unsigned lane = 0; lane < LANES; lane++) {
      uint32_t value = blocks[lane * bytes + byte];
      UNROLLED for (unsigned bit = 0; bit < 8; bit++) {
        bits[bit] |= (value >> bit & 1) << lane * SLICE_BITS;
      }
    }
    UNROLLED for (unsigned bit = 0; bit < 8; bit++) {
      FOR_EACH_PART(p) words[8 * byte + bit].part[p] = p ? 0 : bits[bit];
    }
  }
  word_refresh(words, 8 * bytes);
}

/* A share that is left in a register meets the other ones in the register file's multiplexers,
 * long after the conversion. The registers that are not cleared here get their caller's values back. */
GATE void clear_registers(void) {
  __asm__ volatile(".irp r, t0, t1, t2, t3, t4, t5, t6, a0, a1, a2, a3, a4, a5, a6, a7\n\t"
                   "li \\r, 0\n\t"
                   ".endr"
                   :
                   :
                   : "t0", "t1", "t2", "t3", "t4", "t5", "t6", "a0", "a1", "a2", "a3", "a4", "a5",
                     "a6", "a7", "memory");
}

void slice_shared(word *words, const uint8_t *shares, unsigned bytes) {
  for (unsigned share = 0; share < SHARES; share++) {
    unsigned place = share % SLICE_BITS;
    for (word *byte = words; byte < words + 8 * bytes; byte += 8) {
      uint32_t value = *shares++;
      UNROLLED for (unsigned bit = 0; bit < 8; bit++) {
        uint32_t *part = &byte[bit].part[share / SLICE_BITS];
        uint32_t lanes = -(value >> bit & 1) & FIRST_SHARES << place;
        *part = place ? part_xor(*part, lanes) : lanes;
      }
    }
  }
  word_refresh(words, 8 * bytes);
  clear_registers();
}

/* Has each lane's bit at the bottom of its slice. */
GATE uint32_t unmasked(const word *masked) {
  uint32_t shares = 0, bits = 0;
  FOR_EACH_PART(p) shares ^= masked->part[p];
  UNROLLED for (unsigned share = 0; share < SLICE_BITS; share++) bits ^= shares >> share;
  return bits;
}

void unslice(uint8_t *blocks, const word *words, unsigned bytes) {
  for (unsigned byte = 0; byte < bytes; byte++) {
    uint32_t bits[8];
    UNROLLED for (unsigned bit = 0; bit < 8; bit++) bits[bit] = unmasked(&words[8 * byte + bit]);
    for (unsigned lane = 0; lane < LANES; lane++) {
      uint32_t value = 0;
      UNROLLED for (unsigned bit = 0; bit < 8; bit++) {
        value |= (bits[bit] >> lane * SLICE_BITS & 1) << bit;
      }
      blocks[lane * bytes + byte] = (uint8_t)value;
    }
  }
}
