// AES-128 and AES-256 encryption of a block in place, a column at a time.
//
// A round takes seven cycles, in which four S-boxes serve both the block and the key:
//
//   Phase               0    1    2    3    4    5    6
//   Into the S-boxes    c0   c1   c2   c3   key
//   Out of them         key            c0   c1   c2   c3    Each c is mixed, keyed and written back
//   The schedule makes  w0   w1   w2   w3
//
// Round 0 only adds the key, so a block takes 77 or 105 cycles. The last of them clears the schedule,
// and by then zeros have passed through the S-boxes. Shares meet only in the S-boxes, and every way
// from their outputs to their inputs has a register, as prim_hpc3_mul requires.

module hac_cipher
  import hac_pkg::*;
  import prim_gf_pkg::*;
#(
  parameter  bit          Masked = 1'b1,
  localparam int unsigned Shares = Masked ? 2 : 1
) (
  input  logic                        clk_i,
  input  logic                        rst_ni,
  input  logic [4*SboxRandomBits-1:0] random_i,  // Fresh in each cycle that is busy

  // These are ignored while it is busy, and data_o is then zero.
  input  logic                        start_i,
  input  logic                        write_i,
  input  logic                        read_i,
  input  logic [1:0]                  column_i,
  input  word_t [Shares-1:0]          data_i,
  output word_t [Shares-1:0]          data_o,
  output logic                        busy_o,

  input  logic                        wide_i,    // The key has 256 bits
  output logic                        fetch_o,   // Takes the key's next word
  input  word_t [Shares-1:0]          key_i
);

  function automatic word_t mix_column(word_t column);
    word_t sums = column ^ rotate(column, 1);
    return word_t'(aes_double(row_t'(sums))) ^ rotate(column, 1) ^ rotate(sums, 2);
  endfunction

  logic [3:0] round_q;
  logic [2:0] phase_q;
  logic [1:0] column, age;
  logic       first, last, done, early, fetching, substitute_block, substitute_key, write;

  assign first    = round_q == 0;
  assign last     = round_q == (wide_i ? 14 : 10);
  assign done     = last && phase_q == 6;
  assign early    = busy_o && phase_q < 4;
  assign fetching = first || wide_i && round_q == 1;
  assign fetch_o  = early && fetching;

  assign substitute_block = early && !first;
  assign substitute_key   = phase_q == 4 && !last;

  assign write  = busy_o ? phase_q >= 3 : write_i;
  assign column = busy_o ? 2'(phase_q - 3) : column_i;
  // Where that column's key is in the schedule, which takes its last step in phase 3.
  assign age    = phase_q > 4 ? 2'(6 - phase_q) : 2'd2;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      busy_o  <= 1'b0;
      round_q <= '0;
      phase_q <= '0;
    end else if (!busy_o) begin
      busy_o <= start_i;
    end else if (phase_q < 6) begin
      phase_q <= phase_q + 1;
    end else begin
      busy_o  <= !last;
      round_q <= last ? '0 : round_q + 1;
      phase_q <= '0;
    end
  end

  word_t [Shares-1:0]      operand, substituted;
  word_t [Shares-1:0][2:0] round_key;

  hac_sbox #(.Masked(Masked)) u_sbox (.clk_i, .data_i(operand), .random_i, .data_o(substituted));

  hac_key_schedule #(.Shares(Shares)) u_schedule (
    .clk_i,
    .rst_ni,
    .wide_i,
    .clear_i      (done),
    .step_i       (early),
    .fetch_i      (fetching),
    .substitute_i (phase_q == 0),
    .rotate_i     (!wide_i || !round_q[0]),
    .key_i,
    .substituted_i(substituted),
    .newest_o     (round_key)
  );

  for (genvar i = 0; i < Shares; i++) begin : gen_shares
    word_t [3:0] block_q;
    word_t       shifted, addressed, unkeyed, written;

    for (genvar row = 0; row < 4; row++) begin : gen_rows
      assign shifted[8*row+:8] = block_q[2'(phase_q+row)][8*row+:8];
    end

    assign operand[i] = substitute_block ? shifted : substitute_key ? round_key[i][0] : '0;
    assign addressed  = block_q[column];
    assign unkeyed    = first ? addressed : last ? substituted[i] : mix_column(substituted[i]);
    assign written    = busy_o ? unkeyed ^ round_key[i][age] : data_i[i];
    assign data_o[i]  = read_i && !busy_o ? addressed : '0;

    for (genvar c = 0; c < 4; c++) begin : gen_columns
      always_ff @(posedge clk_i or negedge rst_ni) begin
        if (!rst_ni) begin
          block_q[c] <= '0;
        end else if (write && column == c) begin
          block_q[c] <= written;
        end
      end
    end
  end

endmodule
