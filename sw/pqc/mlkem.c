/* PQClean's ML-KEM-768 as one unit, so that its reductions can be inlined and vectorised. */

/* ring.S may replace these. */
#pragma weak PQCLEAN_MLKEM768_CLEAN_ntt
#pragma weak PQCLEAN_MLKEM768_CLEAN_invntt
#pragma weak PQCLEAN_MLKEM768_CLEAN_poly_basemul_montgomery
#pragma weak PQCLEAN_MLKEM768_CLEAN_poly_tomont

#include "crypto_kem/ml-kem-768/clean/cbd.c"
#include "crypto_kem/ml-kem-768/clean/indcpa.c"
#include "crypto_kem/ml-kem-768/clean/kem.c"
#include "crypto_kem/ml-kem-768/clean/ntt.c"
#include "crypto_kem/ml-kem-768/clean/poly.c"
#include "crypto_kem/ml-kem-768/clean/polyvec.c"
#include "crypto_kem/ml-kem-768/clean/reduce.c"
#include "crypto_kem/ml-kem-768/clean/symmetric-shake.c"
#include "crypto_kem/ml-kem-768/clean/verify.c"
