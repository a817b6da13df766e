/* The defines that choose an implementation, and the layout that follows from them. */
#ifndef CONFIG_H
#define CONFIG_H

#ifndef SHARES
#define SHARES 2
#endif

/* x is the sum of L_i * x_i. Boolean masking has L_i = 1, and inner-product masking 0x1B^i. */
#ifndef INNER_PRODUCT
#define INNER_PRODUCT 0
#endif

/* The bytes that gfmul multiplies. With 0, log tables take its place. */
#ifndef UNIT_BYTES
#define UNIT_BYTES 0
#endif

/* 4 puts one byte of each of four blocks in a word. Otherwise the four-byte unit has a row. */
#ifndef BLOCKS
#define BLOCKS 1
#endif

/* How many of the fixes in hardening.inc apply. */
#ifndef HARDENING
#define HARDENING 0
#endif

#if SHARES < 1 || SHARES > 32
#error "SHARES must be 1 to 32"
#endif
#if UNIT_BYTES != 0 && UNIT_BYTES != 1 && UNIT_BYTES != 4
#error "UNIT_BYTES must be 0, 1 or 4"
#endif
#if BLOCKS != 1 && (BLOCKS != 4 || UNIT_BYTES != 4)
#error "BLOCKS must be 1, or 4 with the four-byte unit"
#endif
#if HARDENING && !UNIT_BYTES
#error "HARDENING needs the unit: it clears nothing that a look-up leaves behind"
#endif

/* A slot is what one instruction works on, a byte or four, with its shares side by side. */
#define ROWS_IN_WORDS (UNIT_BYTES == 4 && BLOCKS == 1)
#if ROWS_IN_WORDS
#define STATE_SLOTS 4
#else
#define STATE_SLOTS 16
#endif

#if UNIT_BYTES == 4 || HARDENING >= 2
#define SHARE_SIZE 4
#else
#define SHARE_SIZE 1
#endif
#define SLOT_SIZE (SHARES * SHARE_SIZE)

/* The logarithm that stands for zero's. A sum with it lands among the zeros that end the powers. */
#define LOG_OF_ZERO 510

#endif /* CONFIG_H */
