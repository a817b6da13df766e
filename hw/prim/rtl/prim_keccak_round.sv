// One round of Keccak-p on 25 lanes, without a register.
//
// Standard: FIPS 202, section 3. Lane x + 5y is element x + 5y of the state.
//
// The round constants come from the standard's shift register: give 8'h01 to the first round of
// Keccak-f, and each round's lfsr_o to the next.

module prim_keccak_round #(
  parameter int unsigned LaneBits = 64  // A power of two, at most 64
) (
  input  logic [24:0][LaneBits-1:0] state_i,
  input  logic [7:0]                lfsr_i,
  output logic [24:0][LaneBits-1:0] state_o,
  output logic [7:0]                lfsr_o
);

  typedef logic [LaneBits-1:0] lane_t;

  if (LaneBits > 64 || LaneBits != 1 << $clog2(LaneBits)) begin : gen_refusal
    $error("LaneBits must be a power of two, at most 64");
  end

  function automatic lane_t rotate(lane_t lane, int unsigned by);
    return lane << by % LaneBits | lane >> (LaneBits - by % LaneBits) % LaneBits;
  endfunction

  // Rho walks from lane (1, 0), and turns each lane by the next triangular number.
  function automatic int unsigned offset(int unsigned lane);
    int unsigned at = 1;
    for (int unsigned step = 1; step < 25; step++) begin
      if (at == lane) return step * (step + 1) / 2;
      at = at / 5 + 5 * ((2 * (at % 5) + 3 * (at / 5)) % 5);
    end
    return 0;
  endfunction

  lane_t parity[5], theta[5], moved[25], constant;

  always_comb begin
    constant = '0;
    lfsr_o   = lfsr_i;
    for (int j = 0; j < 7; j++) begin
      constant |= lane_t'(lfsr_o[0]) << (1 << j) - 1;
      lfsr_o = lfsr_o << 1 ^ 8'h71 & {8{lfsr_o[7]}};
    end
  end

  for (genvar x = 0; x < 5; x++) begin : gen_columns
    assign parity[x] = state_i[x] ^ state_i[x+5] ^ state_i[x+10] ^ state_i[x+15] ^ state_i[x+20];
    assign theta[x]  = parity[(x+4)%5] ^ rotate(parity[(x+1)%5], 1);

    for (genvar y = 0; y < 5; y++) begin : gen_lanes
      localparam int unsigned Lane = x + 5 * y, Offset = offset(Lane);

      assign moved[y+5*((2*x+3*y)%5)] = rotate(state_i[Lane] ^ theta[x], Offset);
      assign state_o[Lane] =
          moved[Lane] ^ ~moved[(x+1)%5+5*y] & moved[(x+2)%5+5*y] ^ (Lane == 0 ? constant : '0);
    end
  end

endmodule
