/* PQClean allocates its sponges and nothing else, and these algorithms hold one at a time. */
#ifndef PQC_STDLIB_H
#define PQC_STDLIB_H

#include <stddef.h>
#include <stdint.h>

static uint64_t heap[26];
static int heap_taken;

static inline void *malloc(size_t size) {
  if (heap_taken || size > sizeof heap) return NULL;
  heap_taken = 1;
  return heap;
}

static inline void free(void *block) {
  if (block) heap_taken = 0;
}

#define exit(status) __builtin_trap()

#endif
