#include "tables.h"

#include <stddef.h>

/* They take the start of a direct-mapped cache of 4 KiB, and the stack its end. Being in .data puts
 * them ahead of all other variables. */
__attribute__((section(".data.tables"), aligned(4096))) gf256_tables_type gf256_tables;

void gf256_prepare_tables(void) {
  gf256_tables.logs[0] = LOG_OF_ZERO;
  unsigned power = 1;
  for (unsigned log = 0; log < 255; log++) {
    gf256_tables.logs[power] = log;
    gf256_tables.powers[log] = gf256_tables.powers[log + 255] = power;
    power ^= (power << 1) ^ (power >> 7) * 0x11b;
  }
  for (size_t i = 0; i < sizeof gf256_tables; i++) ((volatile uint8_t *)&gf256_tables)[i];
}
