/* The four functions that a compiler may call in freestanding code. They work byte by byte, and are
 * weak so that firmware can bring its own. Compile with -ffreestanding, or the compiler turns
 * these loops into calls to themselves. */

#include <stddef.h>
#include <stdint.h>

__attribute__((weak)) void *memcpy(void *restrict destination, const void *restrict source,
                                   size_t size) {
  unsigned char *to = destination;
  const unsigned char *from = source;
  while (size--) *to++ = *from++;
  return destination;
}

__attribute__((weak)) void *memmove(void *destination, const void *source, size_t size) {
  unsigned char *to = destination;
  const unsigned char *from = source;
  if ((uintptr_t)to < (uintptr_t)from) {
    while (size--) *to++ = *from++;
  } else {
    while (size--) to[size] = from[size];
  }
  return destination;
}

__attribute__((weak)) void *memset(void *destination, int value, size_t size) {
  unsigned char *to = destination;
  while (size--) *to++ = (unsigned char)value;
  return destination;
}

/* Stops at the first difference, so its time depends on the data. */
__attribute__((weak)) int memcmp(const void *left, const void *right, size_t size) {
  const unsigned char *a = left, *b = right;
  for (size_t i = 0; i < size; i++) {
    if (a[i] != b[i]) return a[i] - b[i];
  }
  return 0;
}
