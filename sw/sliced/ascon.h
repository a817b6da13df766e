/* The Ascon permutation (NIST SP 800-232) on LANES states at once, with a word for each bit. */
#ifndef ASCON_H
#define ASCON_H

#include "word.h"

typedef word sliced_state[5][64]; /* The lowest bit of each row first */

/* The last so many of its twelve rounds. */
void ascon_permute(sliced_state state, unsigned rounds);

#endif /* ASCON_H */
