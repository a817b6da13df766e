// The key schedule of AES-128 and AES-256, a word at a time and on each share alone.
//
// It keeps the last four or eight words. Each step adds one, from the store or by the recurrence of
// FIPS 197. SubWord, the one step that is not linear, is done outside on the newest word.

module hac_key_schedule
  import hac_pkg::*;
  import prim_gf_pkg::*;
#(
  parameter int unsigned Shares = 2
) (
  input  logic                    clk_i,
  input  logic                    rst_ni,
  input  logic                    wide_i,         // The key has 256 bits
  input  logic                    clear_i,        // Forgets the key
  input  logic                    step_i,
  input  logic                    fetch_i,        // The new word is key_i
  input  logic                    substitute_i,   // Or else it follows from substituted_i
  input  logic                    rotate_i,       // With RotWord and the round constant
  input  word_t [Shares-1:0]      key_i,
  input  word_t [Shares-1:0]      substituted_i,
  output word_t [Shares-1:0][2:0] newest_o        // The newest is 0
);

  logic [7:0] constant_q;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      constant_q <= 8'h01;
    end else if (clear_i) begin
      constant_q <= 8'h01;
    end else if (step_i && !fetch_i && substitute_i && rotate_i) begin
      constant_q <= 8'(aes_double(row_t'(constant_q)));
    end
  end

  for (genvar i = 0; i < Shares; i++) begin : gen_shares
    word_t [7:0] words_q;
    word_t       rotated, addend, word;

    assign rotated     = rotate(substituted_i[i], 1) ^ (i == 0 ? word_t'(constant_q) : '0);
    assign addend      = !substitute_i ? words_q[0] : rotate_i ? rotated : substituted_i[i];
    assign word        = fetch_i ? key_i[i] : addend ^ (wide_i ? words_q[7] : words_q[3]);
    assign newest_o[i] = words_q[2:0];

    always_ff @(posedge clk_i or negedge rst_ni) begin
      if (!rst_ni) begin
        words_q <= '0;
      end else if (clear_i) begin
        words_q <= '0;
      end else if (step_i) begin
        words_q[3:0] <= {words_q[2:0], word};
        if (wide_i) words_q[7:4] <= words_q[6:3];
      end
    end
  end

endmodule
