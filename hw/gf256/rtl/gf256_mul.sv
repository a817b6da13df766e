// A product in the field of AES.
//
// Equations:  product = a * b mod x^8 + x^4 + x^3 + x + 1
// Latency:    combinational.
// Randomness: none. It must never get two shares of one value.

module gf256_mul (
  input  logic [7:0] a_i,
  input  logic [7:0] b_i,
  output logic [7:0] product_o
);

  localparam logic [14:0] Polynomial = 15'h11b;

  logic [14:0] wide;

  always_comb begin
    wide = '0;
    for (int i = 0; i < 8; i++) wide[i+:8] ^= a_i & {8{b_i[i]}};
    for (int i = 6; i >= 0; i--) wide ^= (Polynomial << i) & {15{wide[i+8]}};
  end

  assign product_o = wide[7:0];

endmodule
