#include "word.h"

#include "leakline.h"

/* Enough for the generator's whole state, which has at most twice the bits that a cycle takes. */
#define SEEDS (2 * ORDER)

bool word_begin(void) {
  if (!ORDER) return true;
  for (int i = 0; i < SEEDS; i++) m_seed(leakline_random());
  return m_not(0) == FIRST_SHARES;
}

/* A product with one adds a fresh mask to each pair of shares. */
void word_refresh(word *words, unsigned count) {
  if (SHARES == 1) return;
  word one = {0};
  word_invert(&one);
  for (word *at = words; at < words + count; at++) {
    word fresh;
    word_and(&fresh, at, &one);
    FOR_EACH_PART(p) at->part[p] = fresh.part[p];
  }
}
