/* The functions of PQClean that multiply modulo q, in vectors, for any VLEN from 256.
 *
 * Every layer of a transform has the same shape: butterfly i takes coefficients i and i + 128, and
 * gives 2i and 2i + 1. So each pass turns the bits of the index by one, and eight restore it.
 * ML-KEM has seven layers, and its eighth pass only moves. The passes go to the stack and back.
 *
 * Only `multiply` differs with VMULQ, which shows what that instruction alone gains.
 */

#if VECTOR_NTT
#include "ring.h"
#include "xpqc.inc"

#define PASTE(a, b, c) a##b##c
#define SIZED(a, bits, b) PASTE(a, bits, b)
#define LOAD SIZED(vle, RING_BITS, .v)
#define STORE SIZED(vse, RING_BITS, .v)
#define LOAD_PAIRS SIZED(vlseg2e, RING_BITS, .v)
#define STORE_PAIRS SIZED(vsseg2e, RING_BITS, .v)

.set GROUP, 128 /* The bytes in four registers, which is the most that pairs allow */
.set HALF, 128 * RING_BITS / 8
.set GROUPS, HALF / GROUP

/* Undoes the doubling in each inverse layer, and the RING_R that a pointwise product loses. */
.set SCALE, RING_R * RING_R % RING_Q * (RING_Q - ((RING_Q - 1) >> RING_LAYERS)) % RING_Q

.macro set_up
  li t0, GROUP * 8 / RING_BITS
  vsetvli zero, t0, SIZED(e, RING_BITS, ), m4, ta, mu
#if !VMULQ
  li a6, RING_Q
  li a7, RING_Q_INVERSE
#endif
.endm

/* to = a * b / RING_R, of less than q in size. `form` is vv or vx. It may change v4. */
.macro multiply form, to, a, b
#if VMULQ
  vmulq.\form \to, \a, \b
#else
  vmul.\form v4, \a, \b
  vmulh.\form \to, \a, \b
  vmul.vx v4, v4, a7
  vmulh.vx v4, v4, a6
  vsub.vv \to, \to, v4
#endif
.endm

.macro advance by, pointers:vararg
  .irp pointer, \pointers
    addi \pointer, \pointer, \by
  .endr
.endm

/* One pass, with the factors from a1 on. */
.macro forward from, to, butterflies=1
  mv t0, \from
  addi t1, \from, HALF
  mv t2, \to
  .rept GROUPS
    LOAD v8, (t0)
    LOAD v12, (t1)
    .if \butterflies
      LOAD v16, (a1)
      multiply vv, v16, v12, v16
      vsub.vv v12, v8, v16
      vadd.vv v8, v8, v16
      advance GROUP, a1
    .endif
    STORE_PAIRS v8, (t2)
    advance GROUP, t0, t1
    advance 2 * GROUP, t2
  .endr
.endm

/* Its inverse, but for a factor of two. `reduce` multiplies the sums by a2, which stands for 1. */
.macro backward from, to, butterflies=1, reduce=0
  mv t0, \to
  addi t1, \to, HALF
  mv t2, \from
  .rept GROUPS
    LOAD_PAIRS v8, (t2)
    .if \butterflies
      LOAD v16, (a1)
      vsub.vv v20, v8, v12
      vadd.vv v8, v8, v12
      multiply vv, v12, v20, v16
      advance GROUP, a1
    .endif
    .if \reduce
      multiply vx, v8, v8, a2
    .endif
    STORE v8, (t0)
    STORE v12, (t1)
    advance GROUP, t0, t1
    advance 2 * GROUP, t2
  .endr
.endm

/* Multiplies the polynomial at a0 by a constant. `centre` keeps it well away from q. */
.macro scale factor, centre=0
  li t0, \factor - RING_Q * (2 * \factor / RING_Q)
  .if \centre
    li t1, RING_Q / 2
    li t2, RING_Q
  .endif
  .rept 2 * GROUPS
    LOAD v8, (a0)
    multiply vx, v8, v8, t0
    .if \centre
      vmsgt.vx v0, v8, t1
      vsub.vx v8, v8, t2, v0.t
    .endif
    STORE v8, (a0)
    advance GROUP, a0
  .endr
.endm

/* A layer adds less than q to a coefficient's size, so they end below (RING_LAYERS + 1) q. */
.macro transform name
function \name
  set_up
  addi sp, sp, -2 * HALF
  lla a1, ring_forward
  .rept 3
    forward a0, sp
    forward sp, a0
  .endr
  forward a0, sp
  forward sp, a0, RING_LAYERS - 7
  addi sp, sp, 2 * HALF
end_function \name
.endm

#if RING_BITS == 16

transform PQCLEAN_MLKEM768_CLEAN_ntt

/* Sums double in each layer. They start below q/2, and 16 bits hold 8q. */
function PQCLEAN_MLKEM768_CLEAN_invntt
  set_up
  addi sp, sp, -2 * HALF
  lla a1, ring_inverse
  li a2, RING_R
  backward a0, sp, butterflies=0
  backward sp, a0
  backward a0, sp
  backward sp, a0
  backward a0, sp, reduce=1
  backward sp, a0
  backward a0, sp
  backward sp, a0
  scale SCALE
  addi sp, sp, 2 * HALF
end_function PQCLEAN_MLKEM768_CLEAN_invntt

/* (r, a, b): r = a * b in each of the ring's 128 factors. */
function PQCLEAN_MLKEM768_CLEAN_poly_basemul_montgomery
  set_up
  lla a3, ring_gammas
  .rept GROUPS
    LOAD_PAIRS v8, (a1)
    LOAD_PAIRS v16, (a2)
    LOAD v0, (a3)
    multiply vv, v24, v12, v20
    multiply vv, v24, v24, v0
    multiply vv, v0, v8, v16
    vadd.vv v24, v24, v0
    multiply vv, v28, v8, v20
    multiply vv, v0, v12, v16
    vadd.vv v28, v28, v0
    STORE_PAIRS v24, (a0)
    advance 2 * GROUP, a0, a1, a2
    advance GROUP, a3
  .endr
end_function PQCLEAN_MLKEM768_CLEAN_poly_basemul_montgomery

/* Multiplies by RING_R. */
function PQCLEAN_MLKEM768_CLEAN_poly_tomont
#if !VMULQ
  .set R_SQUARED, RING_R * RING_R % RING_Q
  set_up
  scale R_SQUARED
#endif
end_function PQCLEAN_MLKEM768_CLEAN_poly_tomont

#else

transform PQCLEAN_MLDSA65_CLEAN_ntt

/* Sums start below q, and 32 bits hold 256q. Key generation adds to the result and expects it still
 * to be below q, which Montgomery's is and vmulq's need not be. */
function PQCLEAN_MLDSA65_CLEAN_invntt_tomont
  set_up
  addi sp, sp, -2 * HALF
  lla a1, ring_inverse
  .rept 4
    backward a0, sp
    backward sp, a0
  .endr
#if VMULQ
  scale SCALE, centre=1
#else
  scale SCALE
#endif
  addi sp, sp, 2 * HALF
end_function PQCLEAN_MLDSA65_CLEAN_invntt_tomont

/* (r, a, b): r = a * b in each coefficient. */
function PQCLEAN_MLDSA65_CLEAN_poly_pointwise_montgomery
  set_up
  .rept 2 * GROUPS
    LOAD v8, (a1)
    LOAD v12, (a2)
    multiply vv, v8, v8, v12
    STORE v8, (a0)
    advance GROUP, a0, a1, a2
  .endr
end_function PQCLEAN_MLDSA65_CLEAN_poly_pointwise_montgomery

#endif
#endif
