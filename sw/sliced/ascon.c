#include "ascon.h"

/* Two ORs in place of ANDs leave the middle of the S-box three inversions instead of five. */
static void substitute(word (*restrict out)[64], const word (*restrict in)[64]) {
  for (unsigned bit = 0; bit < 64; bit++) {
    word x0, x2, x4, not_x1, not_x3, not_x4, t[5];
    word_xor(&x0, &in[0][bit], &in[4][bit]);
    word_xor(&x2, &in[2][bit], &in[1][bit]);
    word_xor(&x4, &in[4][bit], &in[3][bit]);
    word_not(&not_x1, &in[1][bit]);
    word_not(&not_x3, &in[3][bit]);
    word_not(&not_x4, &x4);

    word_and(&t[0], &not_x1, &x2);
    word_or(&t[1], &x2, &not_x3);
    word_and(&t[2], &not_x3, &x4);
    word_and(&t[3], &not_x4, &x0);
    word_or(&t[4], &x0, &not_x1);

    FOR_EACH_PART(p) {
      uint32_t y0 = part_xor(t[0].part[p], x0.part[p]);
      uint32_t y1 = part_xor(t[1].part[p], not_x1.part[p]);
      uint32_t y2 = part_xor(t[2].part[p], x2.part[p]);
      uint32_t y3 = part_xor(t[3].part[p], in[3][bit].part[p]);
      uint32_t y4 = part_xor(t[4].part[p], not_x4.part[p]);
      out[0][bit].part[p] = part_xor(y0, y4);
      out[1][bit].part[p] = part_xor(y1, y0);
      out[2][bit].part[p] = y2;
      out[3][bit].part[p] = part_xor(y3, y2);
      out[4][bit].part[p] = y4;
    }
    word_invert(&out[2][bit]);
  }
}

/* Adds to a row two rotations of it to the right, which here only pick other words. */
GATE void diffuse(word *restrict out, const word *restrict in, unsigned first, unsigned second) {
  FOR_EACH_PART(p) {
    UNROLLED for (unsigned bit = 0; bit < 64; bit++) {
      uint32_t turned = part_xor(in[(bit + first) % 64].part[p], in[(bit + second) % 64].part[p]);
      out[bit].part[p] = part_xor(in[bit].part[p], turned);
    }
  }
}

void ascon_permute(sliced_state state, unsigned rounds) {
  static sliced_state boxed;
  for (unsigned round = 12 - rounds; round < 12; round++) {
    unsigned constant = (15 - round) << 4 | round;
    for (unsigned bit = 0; bit < 8; bit++) {
      if (constant >> bit & 1) word_invert(&state[2][bit]);
    }
    substitute(boxed, state);
    diffuse(state[0], boxed[0], 19, 28);
    diffuse(state[1], boxed[1], 61, 39);
    diffuse(state[2], boxed[2], 1, 6);
    diffuse(state[3], boxed[3], 10, 17);
    diffuse(state[4], boxed[4], 7, 41);
  }
}
