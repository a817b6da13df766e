/* Logarithms and powers, for a processor without gfmul. */
#ifndef TABLES_H
#define TABLES_H

#include <stdint.h>

#include "config.h"

typedef struct {
  uint16_t logs[256];
  uint8_t powers[2 * LOG_OF_ZERO + 1];
} gf256_tables_type;

/* Fills the tables and brings all of them into the cache, so that no look-up can miss. */
void gf256_prepare_tables(void);

#endif /* TABLES_H */
