// The masked ALU with its own pipeline registers and its generator of masks.
//
// A word has as many slices as fit in 32 bits, from bit 0 up. Any bits above them are ignored, and
// are zero in a result, except that m.rand and m.seed use the whole word.

module masked_alu_unit
  import masked_alu_pkg::*;
#(
  parameter int unsigned Order = 1  // 1 to 31
) (
  input  logic        clk_i,
  input  logic        rst_ni,

  // The pipeline moves on, and with issue_i brings a masked instruction. Not before ready_o.
  input  logic        advance_i,
  input  logic        issue_i,
  input  op_e         op_i,
  input  logic [31:0] a_i,
  input  logic [31:0] b_i,

  output logic        busy_o,   // It has an instruction
  output logic        ready_o,  // It has none, or its result
  output logic [31:0] result_o
);

  localparam int unsigned Slices     = 32 / (Order + 1);
  localparam int unsigned Width      = Slices * (Order + 1);
  localparam int unsigned RandomBits = Width * Order;

  if (Order < 1 || Order > 31) begin : gen_refusal
    $error("Order must be 1 to 31");
  end

  op_e              op_q;
  logic [31:0]      a_q;
  logic [Width-1:0] b_q;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      busy_o  <= 1'b0;
      ready_o <= 1'b1;
      op_q    <= OpXor;
      a_q     <= '0;
      b_q     <= '0;
    end else begin
      ready_o <= !(advance_i && issue_i && multiplies(op_i));
      if (advance_i) begin
        busy_o <= issue_i;
        op_q   <= issue_i ? op_i : OpXor;  // Which lets the gadget rest
        if (issue_i) begin
          a_q <= a_i;
          b_q <= b_i[Width-1:0];
        end
      end
    end
  end

  // For the bits above the slices. The usual XOR of them all would add up the shares.
  logic [31:0] unused_b;
  assign unused_b = b_i;

  logic [RandomBits-1:0] random;
  logic [Width-1:0]      computed;

  prim_keccak_prng #(
    .Bits(RandomBits)
  ) u_prng (
    .clk_i,
    .rst_ni,
    .reseed_i(op_q == OpSeed),
    .seed_i  (a_q),
    .random_o(random)
  );

  masked_alu_slices #(
    .Order (Order),
    .Slices(Slices)
  ) u_slices (
    .clk_i,
    .op_i    (op_q),
    .a_i     (a_q[Width-1:0]),
    .b_i     (b_q),
    .random_i(random),
    .z_o     (computed)
  );

  assign result_o = op_q == OpRandom ? random[31:0] : 32'(computed);

endmodule
