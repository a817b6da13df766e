// A signed number modulo a constant, from 0 to Modulus - 1. The result is that of the number at
// the last rising edge.
//
// The low bits are below the modulus as they are. Each digit above them looks up its own residue.
// The sum of all these has a few bits too many, which look up theirs in turn.

module pqc_reduce #(
  parameter int unsigned Modulus = 3329,
  parameter int unsigned Bits    = 32,
  localparam int unsigned Width  = $clog2(Modulus)
) (
  input  logic                   clk_i,
  input  logic signed [Bits-1:0] number_i,
  output logic [Width-1:0]       residue_o
);

  localparam int unsigned Low = Width - 1, DigitBits = 4;
  localparam int unsigned Digits = (Bits - Low + DigitBits - 1) / DigitBits;
  localparam int unsigned SumBits = $clog2((Digits + 1) * Modulus);

  // The residue of digit * 2^position.
  function automatic logic [Width-1:0] residue(int digit, int unsigned position);
    int unsigned value = (digit + Modulus) % Modulus;
    for (int unsigned i = 0; i < position; i++) value = 2 * value % Modulus;
    return Width'(value);
  endfunction

  logic [Digits-1:0][DigitBits-1:0] digits;
  logic [Width-1:0]                 terms[Digits], excesses[2**(SumBits-Low)];
  logic [SumBits-1:0]               sum, sum_q;
  logic [Width:0]                   folded;

  assign digits = $bits(digits)'(number_i >>> Low);

  for (genvar at = 0; at < Digits; at++) begin : gen_digits
    logic [Width-1:0] residues[2**DigitBits];

    for (genvar digit = 0; digit < 2 ** DigitBits; digit++) begin : gen_table
      localparam bit Negative = at == Digits - 1 && digit >= 2 ** (DigitBits - 1);
      localparam logic [Width-1:0] Residue =
          residue(Negative ? digit - 2 ** DigitBits : digit, Low + DigitBits * at);

      assign residues[digit] = Residue;
    end

    assign terms[at] = residues[digits[at]];
  end

  always_comb begin
    sum = SumBits'(number_i[Low-1:0]);
    for (int at = 0; at < Digits; at++) sum += SumBits'(terms[at]);
  end

  always_ff @(posedge clk_i) sum_q <= sum;

  for (genvar excess = 0; excess < 2 ** (SumBits - Low); excess++) begin : gen_excesses
    localparam logic [Width-1:0] Residue = residue(excess, Low);

    assign excesses[excess] = Residue;
  end

  assign folded    = {2'b0, sum_q[Low-1:0]} + {1'b0, excesses[sum_q[SumBits-1:Low]]};
  assign residue_o = Width'(32'(folded) < Modulus ? 32'(folded) : 32'(folded) - Modulus);

endmodule
