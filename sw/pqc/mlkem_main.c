/* ML-KEM-768 from seeds. After the window, a damaged ciphertext must be rejected implicitly. */

#include "crypto_kem/ml-kem-768/clean/kem.h"
#include "leakline.h"
#include "seeds.h"

LEAKLINE_VALUE uint8_t seed[64], message[32]; /* FIPS 203's d and z, and m */
LEAKLINE_VALUE uint32_t damage;
LEAKLINE_VALUE uint8_t pk[KYBER_PUBLICKEYBYTES], sk[KYBER_SECRETKEYBYTES];
LEAKLINE_VALUE uint8_t ciphertext[KYBER_CIPHERTEXTBYTES];
LEAKLINE_VALUE uint8_t sent[KYBER_SSBYTES], received[KYBER_SSBYTES], rejected[KYBER_SSBYTES];

int main(void) {
  leakline_start();
  leakline_begin("keygen");
  PQCLEAN_MLKEM768_CLEAN_crypto_kem_keypair_derand(pk, sk, seed);
  leakline_end("keygen");
  leakline_begin("encaps");
  PQCLEAN_MLKEM768_CLEAN_crypto_kem_enc_derand(ciphertext, sent, pk, message);
  leakline_end("encaps");
  leakline_begin("decaps");
  PQCLEAN_MLKEM768_CLEAN_crypto_kem_dec(received, ciphertext, sk);
  leakline_end("decaps");
  leakline_stop();

  flip_bit(ciphertext, sizeof ciphertext, damage);
  PQCLEAN_MLKEM768_CLEAN_crypto_kem_dec(rejected, ciphertext, sk);
  flip_bit(ciphertext, sizeof ciphertext, damage);
  return 0;
}
