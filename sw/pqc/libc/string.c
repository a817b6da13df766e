/* A C library moves aligned memory by words. The runtime's bytes would slow the baselines. */

#include <stddef.h>
#include <stdint.h>

typedef uint64_t __attribute__((may_alias)) word;

void *memcpy(void *restrict destination, const void *restrict source, size_t size) {
  unsigned char *to = destination;
  const unsigned char *from = source, *end = from + size;
  if (((uintptr_t)to | (uintptr_t)from) % sizeof(word) == 0) {
    for (const unsigned char *last = end - size % sizeof(word); from != last;) {
      *(word *)to = *(const word *)from;
      to += sizeof(word), from += sizeof(word);
    }
  }
  while (from != end) *to++ = *from++;
  return destination;
}

void *memset(void *destination, int value, size_t size) {
  unsigned char *to = destination, *end = to + size;
  if ((uintptr_t)to % sizeof(word) == 0) {
    for (unsigned char *last = end - size % sizeof(word); to != last; to += sizeof(word)) {
      *(word *)to = (unsigned char)value * (UINT64_MAX / 255);
    }
  }
  while (to != end) *to++ = (unsigned char)value;
  return destination;
}
