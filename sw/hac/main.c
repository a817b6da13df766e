/* Loads a key of KEY_BITS, encrypts one block, erases the key, and then meets each error of handles.
 *
 * The window is the block's way in, its encryption and its way out. With WHOLE_LIFE it also holds the
 * key's loading and erasure. main returns the line of the first answer that is wrong.
 */

#include "hac.h"
#include "leakline.h"

#ifndef KEY_BITS
#define KEY_BITS 128
#endif
#ifndef WHOLE_LIFE
#define WHOLE_LIFE 0
#endif

#define KEY_WORDS (KEY_BITS / 32)
#define SLOTS 4

#define EXPECT(condition)              \
  do {                                 \
    if (!(condition)) return __LINE__; \
  } while (0)

LEAKLINE_VALUE uint32_t key[2][KEY_WORDS];
LEAKLINE_VALUE uint32_t plaintext[2][4];
LEAKLINE_VALUE uint32_t ciphertext[2][4];

static int meet_errors(int32_t erased) {
  static const uint32_t zero;

  EXPECT(hac_encrypt(erased) == HAC_STALE);
  EXPECT(hac_encrypt(0) == HAC_UNKNOWN);
  EXPECT(hac_create(192) == HAC_INVALID);

  int32_t heir = hac_create(128); /* It has the erased key's slot */
  EXPECT(heir > 0 && heir != erased);
  EXPECT(hac_erase(erased) == HAC_STALE);
  for (int i = 0; i < 4; i++) {
    EXPECT(hac_encrypt(heir) == HAC_INCOMPLETE);
    EXPECT(hac_load(heir, &zero, &zero) == HAC_OK);
  }
  EXPECT(hac_load(heir, &zero, &zero) == HAC_SEALED);

  for (int i = 1; i < SLOTS; i++) EXPECT(hac_create(256) > 0);
  EXPECT(hac_create(128) == HAC_FULL);
  return 0;
}

int main(void) {
  EXPECT(hac_create(KEY_BITS) == HAC_UNSEEDED);
  hac_seed();
  int32_t handle = hac_create(KEY_BITS), errors = 0;

  if (WHOLE_LIFE) leakline_start();
#pragma unroll
  for (int i = 0; i < KEY_WORDS; i++) errors |= hac_load(handle, &key[0][i], &key[1][i]);

  if (!WHOLE_LIFE) leakline_start();
#pragma unroll
  for (int i = 0; i < 4; i++) hac_write(i, &plaintext[0][i], &plaintext[1][i]);
  errors |= hac_encrypt(handle);
#pragma unroll
  for (int i = 0; i < 4; i++) hac_read(i, &ciphertext[0][i], &ciphertext[1][i]);
  if (!WHOLE_LIFE) leakline_stop();

  errors |= hac_erase(handle);
  if (WHOLE_LIFE) leakline_stop();

  EXPECT(errors == HAC_OK);
  return meet_errors(handle);
}
