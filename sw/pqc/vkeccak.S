/* Keccak-f[1600] by vkeccak.vi, for any VLEN from 256. */

#if VKECCAK
#include "xpqc.inc"

/* Leaves the permutation of the 25 lanes at `lanes` in v8. */
.macro permute lanes
  li t0, 32
  vsetivli zero, 25, e64, m8, ta, ma
  vle64.v v8, (\lanes)
  vsetvli zero, t0, e64, m8, ta, ma
  vkeccak.vi v8, v8, 24
.endm

/* void KeccakF1600_StatePermute(uint64_t state[25]) */
function KeccakF1600_StatePermute
  permute a0
  vsetivli zero, 25, e64, m8, ta, ma
  vse64.v v8, (a0)
end_function KeccakF1600_StatePermute

/* void keccak_block(uint8_t digest[16], const uint64_t block[25]) */
function keccak_block
  permute a1
  vsetivli zero, 16, e8, m1, ta, ma
  vse8.v v8, (a0)
end_function keccak_block
#endif
