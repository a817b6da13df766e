/* PQClean's randombytes.h takes size_t from here. */
#include <stddef.h>
