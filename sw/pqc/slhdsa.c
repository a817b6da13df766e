/* PQClean's SPHINCS+-SHAKE-128f-simple as one unit, made into FIPS 205's slh_sign_internal.
 *
 * PQClean has version 3.1, which reads the FORS indices from the low bit of each byte up. FIPS 205
 * reads them from the high bit down, so the digest is rearranged on its way there.
 */

#include "crypto_sign/sphincs-shake-128f-simple/clean/hash_shake.c"
#include "crypto_sign/sphincs-shake-128f-simple/clean/thash_shake_simple.c"

#if TEMPLATES
#include "slhdsa_templates.h"
#endif

static void hash_message_fips205(uint8_t *digest, uint64_t *tree, uint32_t *leaf, const uint8_t *r,
                                 const uint8_t *pk, const uint8_t *message, size_t size,
                                 const spx_ctx *context) {
  uint8_t standard[SPX_FORS_MSG_BYTES];
  hash_message(standard, tree, leaf, r, pk, message, size, context);
  memset(digest, 0, SPX_FORS_MSG_BYTES);
  for (unsigned from = 0; from < SPX_FORS_TREES * SPX_FORS_HEIGHT; from++) {
    const unsigned within = from % SPX_FORS_HEIGHT;
    const unsigned to = from - within + (SPX_FORS_HEIGHT - 1 - within);
    digest[to / 8] |= (standard[from / 8] >> (7 - from % 8) & 1) << to % 8;
  }
}
#undef hash_message
#define hash_message hash_message_fips205

#include "crypto_sign/sphincs-shake-128f-simple/clean/address.c"
#include "crypto_sign/sphincs-shake-128f-simple/clean/context_shake.c"
#include "crypto_sign/sphincs-shake-128f-simple/clean/fors.c"
#include "crypto_sign/sphincs-shake-128f-simple/clean/merkle.c"
#include "crypto_sign/sphincs-shake-128f-simple/clean/sign.c"
#include "crypto_sign/sphincs-shake-128f-simple/clean/utils.c"
#include "crypto_sign/sphincs-shake-128f-simple/clean/utilsx1.c"
#include "crypto_sign/sphincs-shake-128f-simple/clean/wots.c"
#include "crypto_sign/sphincs-shake-128f-simple/clean/wotsx1.c"
