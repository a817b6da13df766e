// The unit behind vkeccak.vi, with ports as wide as a vector register of 256 bits.
//
// It takes the seven registers that hold lanes, lowest first, does a round in each cycle, and
// gives the seven back. Only the first element of the seventh is a lane. The other three are
// ignored and come back as zeros, which the processor must not write. The state ends as zeros.

module pqc_keccak (
  input  logic             clk_i,
  input  logic             rst_ni,

  input  logic             in_valid_i,
  output logic             in_ready_o,
  input  logic [3:0][63:0] in_lanes_i,
  input  logic [4:0]       rounds_i,  // 1 to 24, taken with the seventh register

  output logic             out_valid_o,
  input  logic             out_ready_i,
  output logic [3:0][63:0] out_lanes_o
);

  localparam int unsigned Rounds = 24;

  // The round constants' shift register where each number of rounds starts. It steps seven times
  // in a round.
  function automatic logic [31:0][7:0] starts();
    logic [7:0] lfsr = 8'h01;
    starts = '0;
    for (int unsigned step = 0; step < 7 * Rounds; step++) begin
      if (step % 7 == 0) starts[Rounds-step/7] = lfsr;
      lfsr = lfsr << 1 ^ 8'h71 & {8{lfsr[7]}};
    end
  endfunction

  localparam logic [31:0][7:0] Starts = starts();

  typedef enum logic [1:0] {Load, Permute, Unload} phase_e;

  phase_e            phase_q;
  logic [4:0]        left_q;  // The registers or rounds that follow this one in its phase
  logic [7:0]        lfsr_q, lfsr_next;
  logic [24:0][63:0] state_q, state_next;
  logic              load, unload, last;

  assign in_ready_o  = phase_q == Load;
  assign out_valid_o = phase_q == Unload;
  assign out_lanes_o = state_q[3:0];
  assign load        = in_valid_i && in_ready_o;
  assign unload      = out_valid_o && out_ready_i;
  assign last        = left_q == 0;

  prim_keccak_round u_round (
    .state_i(state_q),
    .lfsr_i (lfsr_q),
    .state_o(state_next),
    .lfsr_o (lfsr_next)
  );

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      phase_q <= Load;
      left_q  <= 6;
    end else if (load || unload || phase_q == Permute) begin
      left_q <= !last ? left_q - 1 : load ? rounds_i - 1 : 6;
      if (last) phase_q <= load ? Permute : unload ? Load : Unload;
    end
  end

  // Lanes 0 to 23 shift by a register. Lane 24 is loaded apart, and follows them out.
  always_ff @(posedge clk_i) begin
    lfsr_q <= phase_q == Permute ? lfsr_next : Starts[rounds_i];
    if (phase_q == Permute) state_q <= state_next;
    else if (unload) state_q <= state_q >> 256;
    else if (load && last) state_q[24] <= in_lanes_i[0];
    else if (load) state_q[23:0] <= {in_lanes_i, state_q[23:4]};
  end

endmodule
