/* Hedged ML-DSA-65 from seeds, with an empty context. After the window, a damaged signature must
 * fail. */

#include "crypto_sign/ml-dsa-65/clean/api.h"
#include "leakline.h"
#include "seeds.h"

#define MLDSA(name) PQCLEAN_MLDSA65_CLEAN_##name

LEAKLINE_VALUE uint8_t seed[32], hedge[32], message[32]; /* FIPS 204's xi, rnd and M */
LEAKLINE_VALUE uint32_t damage;
LEAKLINE_VALUE uint8_t pk[MLDSA(CRYPTO_PUBLICKEYBYTES)], sk[MLDSA(CRYPTO_SECRETKEYBYTES)];
LEAKLINE_VALUE uint8_t signature[MLDSA(CRYPTO_BYTES)], valid, damaged_valid;

static uint8_t verify(size_t size) {
  return !MLDSA(crypto_sign_verify_ctx)(signature, size, message, sizeof message, NULL, 0, pk);
}

int main(void) {
  size_t size;
  leakline_start();
  next_random = seed;
  leakline_begin("keygen");
  MLDSA(crypto_sign_keypair)(pk, sk);
  leakline_end("keygen");
  next_random = hedge;
  leakline_begin("sign");
  MLDSA(crypto_sign_signature_ctx)(signature, &size, message, sizeof message, NULL, 0, sk);
  leakline_end("sign");
  leakline_begin("verify");
  valid = verify(size);
  leakline_end("verify");
  leakline_stop();

  flip_bit(signature, size, damage);
  damaged_valid = verify(size);
  flip_bit(signature, size, damage);
  return 0;
}
