/* Masked gates on words. */
#ifndef WORD_H
#define WORD_H

#include <stdbool.h>

#include "part.h"
#include "product.h"

/* Seeds the unit, and says whether its order is ORDER. Call it before any gate. */
bool word_begin(void);

/* Gives each of the words fresh masks. */
void word_refresh(word *words, unsigned count);

GATE void word_invert(word *a) { a->part[0] = part_not(a->part[0]); }

GATE void word_not(word *z, const word *a) {
  FOR_EACH_PART(p) z->part[p] = p ? a->part[p] : part_not(a->part[p]);
}

GATE void word_xor(word *z, const word *a, const word *b) {
  FOR_EACH_PART(p) z->part[p] = part_xor(a->part[p], b->part[p]);
}

/* As in word_and, z must be neither a nor b. */
GATE void word_or(word *z, const word *a, const word *b) {
  if (PARTS == 1) {
    z->part[0] = part_or(a->part[0], b->part[0]);
    return;
  }
  word not_a, not_b;
  word_not(&not_a, a);
  word_not(&not_b, b);
  word_and(z, &not_a, &not_b);
  word_invert(z);
}

#endif /* WORD_H */
