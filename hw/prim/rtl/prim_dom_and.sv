// Bitwise AND on two shares, by domain-oriented masking (the DOM-indep multiplier).
//
// Paper:      Gross, Mangard and Korak, "Domain-Oriented Masking: Compact Masked Hardware
//             Implementations with Arbitrary Protection Order", https://eprint.iacr.org/2016/486
// Equations:  q0 = Reg[a0 & b0] ^ Reg[(a0 & b1) ^ z]
//             q1 = Reg[a1 & b1] ^ Reg[(a1 & b0) ^ z]
//             so that q0 ^ q1 = (a0 ^ a1) & (b0 ^ b1)
// Latency:    one cycle, with new operands in every cycle.
// Randomness: Width fresh bits a cycle.
//
// The masking is of first order, and holds only if a and b are shared independently.

module prim_dom_and #(
  parameter int unsigned Width = 8
) (
  input  logic             clk_i,
  input  logic             rst_ni,
  input  logic [Width-1:0] a0_i,
  input  logic [Width-1:0] a1_i,
  input  logic [Width-1:0] b0_i,
  input  logic [Width-1:0] b1_i,
  input  logic [Width-1:0] z_i,
  output logic [Width-1:0] q0_o,
  output logic [Width-1:0] q1_o
);

  logic [Width-1:0] inner0_d, inner0_q, cross0_d, cross0_q;
  logic [Width-1:0] inner1_d, inner1_q, cross1_d, cross1_q;

  assign inner0_d = a0_i & b0_i;
  assign inner1_d = a1_i & b1_i;
  assign cross0_d = (a0_i & b1_i) ^ z_i;
  assign cross1_d = (a1_i & b0_i) ^ z_i;

  // The cross registers keep a glitch from carrying both shares of b to one output. The inner
  // registers keep the terms of successive operands apart.
  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      inner0_q <= '0;
      inner1_q <= '0;
      cross0_q <= '0;
      cross1_q <= '0;
    end else begin
      inner0_q <= inner0_d;
      inner1_q <= inner1_d;
      cross0_q <= cross0_d;
      cross1_q <= cross1_d;
    end
  end

  assign q0_o = inner0_q ^ cross0_q;
  assign q1_o = inner1_q ^ cross1_q;

endmodule
