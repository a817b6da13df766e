// The AES S-box on one share or two, for up to eight bytes.
//
// Latency:    three cycles, with new bytes in every cycle.
// Randomness: 34 fresh bits a cycle for each byte, if it is masked.

module hac_sbox
  import hac_pkg::*;
  import prim_gf_pkg::*;
#(
  parameter  bit          Masked = 1'b1,
  parameter  int unsigned Bytes  = 4,
  localparam int unsigned Shares = Masked ? 2 : 1
) (
  input  logic                            clk_i,
  input  logic [Shares-1:0][8*Bytes-1:0]  data_i,
  input  logic [SboxRandomBits*Bytes-1:0] random_i,
  output logic [Shares-1:0][8*Bytes-1:0]  data_o
);

  typedef logic [8*Bytes-1:0] bytes_t;

  bytes_t [Shares-1:0] tower, operand, inverse, result;

  for (genvar i = 0; i < Shares; i++) begin : gen_shares
    localparam bytes_t Constant = i == 0 ? {Bytes{AesSboxConstant}} : '0;

    assign tower[i]  = bytes_t'(transform(AesToTower, row_t'(data_i[i])));
    assign data_o[i] = bytes_t'(transform(AesSboxOut, row_t'(result[i]))) ^ Constant;
  end

  prim_gf256_inverter #(.Shares(Shares), .Bytes(Bytes)) u_inverter (
    .clk_i,
    .active_i('1),
    .data_i  (operand),
    .random_i,
    .data_o  (inverse)
  );

  if (Masked) begin : gen_masked
    assign operand = tower;
    assign result  = inverse;
  end else begin : gen_plain
    // On one share the inverter has no registers. hac_cipher needs them all the same, as they hold
    // a round's first three columns until the last has been read.
    bytes_t inverse_q;

    always_ff @(posedge clk_i) begin
      operand   <= tower;
      inverse_q <= inverse;
      result    <= inverse_q;
    end
  end

endmodule
