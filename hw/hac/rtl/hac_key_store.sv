// The keys, in shares. Each slot is a ring of four or eight words that turns once for each use.
//
// A word gets a fresh mask whenever it enters its ring, so no two encryptions find the same shares.

module hac_key_store
  import hac_pkg::*;
#(
  parameter int unsigned Shares = 2,  // 1 or 2
  parameter int unsigned Slots  = 4
) (
  input  logic               clk_i,
  input  logic               rst_ni,
  input  logic [Slots-1:0]   slot_i,   // One-hot
  input  logic               wide_i,   // Its key has 256 bits
  input  logic               load_i,   // Adds data_i
  input  logic               fetch_i,  // Gives the oldest word, and adds it again
  input  logic               erase_i,
  input  word_t              mask_i,   // Zero for one share
  input  word_t [Shares-1:0] data_i,
  output word_t [Shares-1:0] key_o
);

  for (genvar i = 0; i < Shares; i++) begin : gen_shares
    word_t [Slots-1:0] offered;
    word_t             oldest;

    always_comb begin
      oldest = '0;
      for (int slot = 0; slot < Slots; slot++) oldest |= offered[slot];
    end

    assign key_o[i] = (load_i ? data_i[i] : oldest) ^ mask_i;

    for (genvar slot = 0; slot < Slots; slot++) begin : gen_slots
      word_t [7:0] words_q;

      assign offered[slot] = !(fetch_i && slot_i[slot]) ? '0 : wide_i ? words_q[7] : words_q[3];

      always_ff @(posedge clk_i or negedge rst_ni) begin
        if (!rst_ni) begin
          words_q <= '0;
        end else if (slot_i[slot] && erase_i) begin
          words_q <= '0;
        end else if (slot_i[slot] && (load_i || fetch_i)) begin
          words_q[3:0] <= {words_q[2:0], key_o[i]};
          if (wide_i) words_q[7:4] <= words_q[6:3];
        end
      end
    end
  end

endmodule
