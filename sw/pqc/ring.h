/* The ring of polynomials with 256 coefficients modulo RING_Q, for the vector code in ring.S.
 *
 * A product there is divided by RING_R: by a power of two in Montgomery's method, and by 1 with
 * vmulq. RING_BITS, the width of a coefficient, is 16 for ML-KEM and 32 for ML-DSA.
 */
#ifndef PQC_RING_H
#define PQC_RING_H

#if RING_BITS == 16
#define RING_Q 3329
#define RING_Q_INVERSE (-3327) /* Modulo 2^RING_BITS */
#define RING_ROOT 17           /* Of unity, and of order 2^(RING_LAYERS + 1) */
#define RING_LAYERS 7
#else
#define RING_Q 8380417
#define RING_Q_INVERSE 58728449
#define RING_ROOT 1753
#define RING_LAYERS 8
#endif

#if VMULQ
#define RING_R 1
#else
#define RING_R (0x100000000 / (1 << (32 - RING_BITS)) % RING_Q)
#endif

#endif
