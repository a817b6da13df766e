/* Deterministic SLH-DSA-SHAKE-128f from a seed, with an empty context. After the window, a damaged
 * signature must fail. */

#include <string.h>

#include "crypto_sign/sphincs-shake-128f-simple/clean/nistapi.h"
#include "leakline.h"
#include "seeds.h"

LEAKLINE_VALUE uint8_t seed[CRYPTO_SEEDBYTES], message[32]; /* SK.seed, SK.prf and PK.seed, and M */
LEAKLINE_VALUE uint32_t damage;
LEAKLINE_VALUE uint8_t pk[CRYPTO_PUBLICKEYBYTES], sk[CRYPTO_SECRETKEYBYTES];
LEAKLINE_VALUE uint8_t signature[CRYPTO_BYTES], valid, damaged_valid;

int main(void) {
  size_t size;
  /* FIPS 205 signs a zero, the context's length and the context before the message. */
  uint8_t framed[2 + sizeof message] = {0, 0};
  memcpy(framed + 2, message, sizeof message);
  next_random = pk; /* Without a hedge, PK.seed takes its place */

  leakline_start();
  leakline_begin("keygen");
  crypto_sign_seed_keypair(pk, sk, seed);
  leakline_end("keygen");
  leakline_begin("sign");
  crypto_sign_signature(signature, &size, framed, sizeof framed, sk);
  leakline_end("sign");
  leakline_begin("verify");
  valid = !crypto_sign_verify(signature, size, framed, sizeof framed, pk);
  leakline_end("verify");
  leakline_stop();

  flip_bit(signature, size, damage);
  damaged_valid = !crypto_sign_verify(signature, size, framed, sizeof framed, pk);
  flip_bit(signature, size, damage);
  return 0;
}
