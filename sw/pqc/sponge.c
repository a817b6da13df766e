/* PQClean's SHA-3 and SHAKE, with a permutation that vkeccak.S may replace. */

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* It is static there, and a weak function cannot be. */
__attribute__((weak)) void KeccakF1600_StatePermute(uint64_t *state);
#define static
#include "common/fips202.c"
