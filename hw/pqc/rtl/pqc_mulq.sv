// Thirty-two bits of the unit behind vmulq: one product modulo 8,380,417, or two modulo 3,329.
//
// It takes operands in every cycle, and has their result after three rising edges. They are signed
// and may have any value. Masks, tails and the scalar operand are the processor's business.

module pqc_mulq (
  input  logic        clk_i,
  input  logic        sew32_i,
  input  logic [31:0] a_i,
  input  logic [31:0] b_i,
  output logic [31:0] result_o
);

  logic signed [31:0] a, b, upper;
  logic signed [63:0] product;
  logic [1:0][31:0]   product_q;
  logic [1:0]         sew32_q;
  logic [1:0][11:0]   narrow;
  logic [22:0]        wide;

  // The wide multiplier also serves the lower of two narrow elements.
  assign a       = sew32_i ? a_i : 32'($signed(a_i[15:0]));
  assign b       = sew32_i ? b_i : 32'($signed(b_i[15:0]));
  assign product = a * b;
  assign upper   = $signed(a_i[31:16]) * $signed(b_i[31:16]);

  pqc_reduce #(
    .Modulus(8380417),
    .Bits   (64)
  ) u_wide (
    .clk_i,
    .number_i (product_q),
    .residue_o(wide)
  );

  for (genvar i = 0; i < 2; i++) begin : gen_narrow
    pqc_reduce #(
      .Modulus(3329),
      .Bits   (32)
    ) u_narrow (
      .clk_i,
      .number_i (product_q[i]),
      .residue_o(narrow[i])
    );
  end

  always_ff @(posedge clk_i) begin
    sew32_q   <= {sew32_q[0], sew32_i};
    product_q <= sew32_i ? product : {upper, product[31:0]};
    result_o  <= sew32_q[1] ? 32'(wide) : {16'(narrow[1]), 16'(narrow[0])};
  end

endmodule
