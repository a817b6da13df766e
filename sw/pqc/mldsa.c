/* PQClean's ML-DSA-65 as one unit, so that its reductions can be inlined and vectorised. */

/* ring.S may replace these. */
#pragma weak PQCLEAN_MLDSA65_CLEAN_ntt
#pragma weak PQCLEAN_MLDSA65_CLEAN_invntt_tomont
#pragma weak PQCLEAN_MLDSA65_CLEAN_poly_pointwise_montgomery

#include "crypto_sign/ml-dsa-65/clean/ntt.c"
#include "crypto_sign/ml-dsa-65/clean/packing.c"
#include "crypto_sign/ml-dsa-65/clean/poly.c"
#include "crypto_sign/ml-dsa-65/clean/polyvec.c"
#include "crypto_sign/ml-dsa-65/clean/reduce.c"
#include "crypto_sign/ml-dsa-65/clean/rounding.c"
#include "crypto_sign/ml-dsa-65/clean/sign.c"
#include "crypto_sign/ml-dsa-65/clean/symmetric-shake.c"
