#include "seeds.h"

#include <string.h>

#include "randombytes.h"

const uint8_t *next_random;

int randombytes(uint8_t *output, size_t size) {
  memcpy(output, next_random, size);
  next_random += size;
  return 0;
}
