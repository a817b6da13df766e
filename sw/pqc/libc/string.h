/* As built-ins, so that the compiler may expand a short copy in spite of -ffreestanding. */
#ifndef PQC_STRING_H
#define PQC_STRING_H

#include <stddef.h>

#define memcmp __builtin_memcmp
#define memcpy __builtin_memcpy
#define memmove __builtin_memmove
#define memset __builtin_memset

#endif
