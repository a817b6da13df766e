// The Zkne instructions from their definitions, sharing no arithmetic with the RTL.

package zkne_model_pkg;

  // Multiplies modulo x^8 + x^4 + x^3 + x + 1.
  function automatic logic [7:0] gf256_mul(logic [7:0] a, logic [7:0] b);
    logic [7:0] product = '0;
    for (int i = 7; i >= 0; i--) begin
      product = (product << 1) ^ (product[7] ? 8'h1b : 8'h00) ^ (b[i] ? a : 8'h00);
    end
    return product;
  endfunction

  // x^254, then the affine map of FIPS 197.
  function automatic logic [7:0] sbox(logic [7:0] x);
    logic [7:0] inverse = 8'h01, mapped;
    repeat (7) begin
      x       = gf256_mul(x, x);
      inverse = gf256_mul(inverse, x);
    end
    for (int i = 0; i < 8; i++) begin
      mapped[i] = inverse[i];
      for (int j = 4; j < 8; j++) mapped[i] ^= inverse[(i+j)%8];
    end
    return mapped ^ 8'h63;
  endfunction

  function automatic logic [31:0] aes32(logic mix, logic [1:0] bs, logic [31:0] rs1,
                                        logic [31:0] rs2);
    /* verilator no_inline_task */
    logic [7:0]  s = sbox(rs2[8*bs+:8]);
    logic [31:0] column = mix ? {gf256_mul(s, 8'h03), s, s, gf256_mul(s, 8'h02)} : 32'(s);
    return rs1 ^ (column << 8 * bs) ^ (column >> 32 - 8 * bs);
  endfunction

endpackage
