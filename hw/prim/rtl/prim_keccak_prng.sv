// Bits of masks in each cycle, from one round of the smallest Keccak that has so many.
//
// The state starts at zero, and the rounds are those of Keccak-f from its first on, without end.
// With reseed_i, seed_i is added to the state's lowest bits before the round. The output is the
// state's lowest bits, so it comes from a register.
//
// One round does not hide the state from whoever sees the output. This is a source of masks, and
// not of keys.

module prim_keccak_prng #(
  parameter int unsigned Bits = 32  // 26 to 1,600
) (
  input  logic            clk_i,
  input  logic            rst_ni,
  input  logic            reseed_i,
  input  logic [31:0]     seed_i,
  output logic [Bits-1:0] random_o
);

  localparam int unsigned LaneBits  = 1 << $clog2((Bits + 24) / 25);
  localparam int unsigned StateBits = 25 * LaneBits;

  if (Bits < 26 || Bits > 1600) begin : gen_refusal
    $error("Bits must be 26 to 1600");
  end

  logic [StateBits-1:0] state_d, state_q;
  logic [7:0]           lfsr_d, lfsr_q;

  prim_keccak_round #(
    .LaneBits(LaneBits)
  ) u_round (
    .state_i({state_q[StateBits-1:32], state_q[31:0] ^ seed_i & {32{reseed_i}}}),
    .lfsr_i (lfsr_q),
    .state_o(state_d),
    .lfsr_o (lfsr_d)
  );

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      state_q <= '0;
      lfsr_q  <= 8'h01;
    end else begin
      state_q <= state_d;
      lfsr_q  <= lfsr_d;
    end
  end

  assign random_o = state_q[Bits-1:0];

endmodule
