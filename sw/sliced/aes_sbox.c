/* The circuit of Boyar and Peralta, "A new combinational logic minimization technique with
 * applications to cryptology", 2010, with its names: 32 ANDs and 83 XORs. It needs no refresh between
 * ISW products (Belaid, Goudarzi and Rivain, ASIACRYPT 2018). */

#include "aes.h"

#define XOR(z, a, b) (z).part[p] = part_xor((a).part[p], (b).part[p])
#define AND(z, a, b) word_and(&(z), &(a), &(b))

/* The circuit numbers a byte's bits from the top. */
#define X(i) (*in)[7 - (i)]
#define S(i) (*out)[7 - (i)]

void aes_substitute(sliced_byte *restrict out, const sliced_byte *restrict in, unsigned count) {
  for (const sliced_byte *end = in + count; in < end; in++, out++) {
    word y1, y2, y3, y4, y5, y6, y7, y8, y9, y10, y11, y12, y13, y14, y15, y16, y17, y18, y19, y20,
        y21;
    word t0, t1, t2, t3, t4, t5, t6, t7, t8, t9, t10, t11, t12, t13, t14, t15, t16, t17, t18, t19,
        t20, t21, t22, t23, t24, t25, t26, t27, t28, t29, t30, t31, t32, t33, t34, t35, t36, t37,
        t38, t39, t40, t41, t42, t43, t44, t45, t46, t47, t48, t49, t50, t51, t52, t53, t54, t55,
        t56, t57, t58, t59, t60, t61, t62, t63, t64, t65, t66, t67;
    word z0, z1, z2, z3, z4, z5, z6, z7, z8, z9, z10, z11, z12, z13, z14, z15, z16, z17;

    /* Into the tower field. */
    FOR_EACH_PART(p) {
      XOR(y14, X(3), X(5));
      XOR(y13, X(0), X(6));
      XOR(y9, X(0), X(3));
      XOR(y8, X(0), X(5));
      XOR(t0, X(1), X(2));
      XOR(y1, t0, X(7));
      XOR(y4, y1, X(3));
      XOR(y12, y13, y14);
      XOR(y2, y1, X(0));
      XOR(y5, y1, X(6));
      XOR(y3, y5, y8);
      XOR(t1, X(4), y12);
      XOR(y15, t1, X(5));
      XOR(y20, t1, X(1));
      XOR(y6, y15, X(7));
      XOR(y10, y15, t0);
      XOR(y11, y20, y9);
      XOR(y7, X(7), y11);
      XOR(y17, y10, y11);
      XOR(y19, y10, y8);
      XOR(y16, t0, y11);
      XOR(y21, y13, y16);
      XOR(y18, X(0), y16);
    }

    /* The norm, which is in GF(16). */
    AND(t12, y9, y11);
    AND(t13, y14, y17);
    AND(t15, y8, y10);
    FOR_EACH_PART(p) {
      XOR(t14, t13, t12);
      XOR(t16, t15, t12);
    }
    AND(t2, y12, y15);
    AND(t3, y3, y6);
    AND(t5, y4, X(7));
    FOR_EACH_PART(p) {
      XOR(t4, t3, t2);
      XOR(t6, t5, t2);
      XOR(t17, t4, t14);
      XOR(t18, t6, t16);
      XOR(t21, t17, y20);
      XOR(t22, t18, y19);
    }
    AND(t7, y13, y16);
    AND(t8, y5, y1);
    AND(t10, y2, y7);
    FOR_EACH_PART(p) {
      XOR(t9, t8, t7);
      XOR(t11, t10, t7);
      XOR(t19, t9, t14);
      XOR(t20, t11, t16);
      XOR(t23, t19, y21);
      XOR(t24, t20, y18);
      XOR(t25, t21, t22);
      XOR(t30, t23, t24);
    }

    /* Its inverse. */
    AND(t26, t21, t23);
    FOR_EACH_PART(p) {
      XOR(t27, t24, t26);
      XOR(t31, t22, t26);
    }
    AND(t28, t25, t27);
    AND(t32, t31, t30);
    FOR_EACH_PART(p) {
      XOR(t29, t28, t22);
      XOR(t33, t32, t24);
      XOR(t34, t23, t33);
      XOR(t35, t27, t33);
    }
    AND(t36, t24, t35);
    FOR_EACH_PART(p) {
      XOR(t37, t36, t34);
      XOR(t38, t27, t36);
    }
    AND(t39, t29, t38);
    FOR_EACH_PART(p) {
      XOR(t40, t25, t39);
      XOR(t41, t40, t37);
      XOR(t42, t29, t33);
      XOR(t43, t29, t40);
      XOR(t44, t33, t37);
      XOR(t45, t42, t41);
    }

    /* Times both halves of the input. */
    AND(z0, t44, y15);
    AND(z9, t44, y12);
    AND(z1, t37, y6);
    AND(z10, t37, y3);
    AND(z2, t33, X(7));
    AND(z11, t33, y4);
    AND(z3, t43, y16);
    AND(z12, t43, y13);
    AND(z4, t40, y1);
    AND(z13, t40, y5);
    AND(z5, t29, y7);
    AND(z14, t29, y2);
    AND(z6, t42, y11);
    AND(z15, t42, y9);
    AND(z7, t45, y17);
    AND(z16, t45, y14);
    AND(z8, t41, y10);
    AND(z17, t41, y8);

    /* Back, with the affine map. */
    FOR_EACH_PART(p) {
      XOR(t46, z15, z16);
      XOR(t47, z10, z11);
      XOR(t48, z5, z13);
      XOR(t49, z9, z10);
      XOR(t50, z2, z12);
      XOR(t51, z2, z5);
      XOR(t52, z7, z8);
      XOR(t53, z0, z3);
      XOR(t54, z6, z7);
      XOR(t55, z16, z17);
      XOR(t56, z12, t48);
      XOR(t57, t50, t53);
      XOR(t58, z4, t46);
      XOR(t59, z3, t54);
      XOR(t60, t46, t57);
      XOR(t61, z14, t57);
      XOR(t62, t52, t58);
      XOR(t63, t49, t58);
      XOR(t64, z4, t59);
      XOR(t65, t61, t62);
      XOR(t66, z1, t63);
      XOR(t67, t64, t65);
      XOR(S(0), t59, t63);
      XOR(S(3), t53, t66);
      XOR(S(1), t64, S(3));
      XOR(S(2), t55, t67);
      XOR(S(4), t51, t66);
      XOR(S(5), t47, t65);
      XOR(S(6), t56, t62);
      XOR(S(7), t48, t60);
    }
    word_invert(&S(1));
    word_invert(&S(2));
    word_invert(&S(6));
    word_invert(&S(7));
  }
}
