// AES-128 encryption on OpenTitan's aes_cipher_core, behind flat ports.
//
// While ready_o is high, start_i takes a key and a plaintext. The ciphertext is valid in the one
// cycle in which done_o is high. A block's first byte is the port's most significant.
//
// With Masked, each value is the XOR of its shares 0 and 1, and no logic here combines the two.
// The core's masking PRNG resets to a constant and takes a seed from entropy_i during each block,
// so the first block after reset starts on predictable masks and should hold no secret.
// Without Masked, share 0 is the value: share 1 and entropy_i are ignored, and ciphertext1_o is 0.

module opentitan_aes #(
  parameter bit Masked    = 1'b1,  // 1: two shares and DOM S-boxes. 0: one share and table S-boxes
  parameter bit StockPrng = 1'b0   // 1: OpenTitan's default wiring of the masking PRNG, which leaks
) (
  input  logic         clk_i,
  input  logic         rst_ni,

  input  logic         start_i,
  output logic         ready_o,
  input  logic [127:0] key0_i,
  input  logic [127:0] key1_i,
  input  logic [127:0] plaintext0_i,
  input  logic [127:0] plaintext1_i,

  output logic         done_o,
  output logic [127:0] ciphertext0_o,
  output logic [127:0] ciphertext1_o,

  // Fresh random bits in every cycle
  input  logic [31:0]  entropy_i,    // Seeds the masking PRNG
  input  logic [63:0]  clearing0_i,  // Overwrite the state's shares after a block
  input  logic [63:0]  clearing1_i
);

  import aes_pkg::*;

  localparam int NumShares = Masked ? 2 : 1;

  // Which bit of an LFSR each bit of the PRNG's output is. A byte feeds one S-box, which sees the
  // same LFSR again after two steps, and in the next round after four. In this order the 24 bits
  // that it gets at those three times are linearly independent. README.md has the reason.
  localparam mskg_chunk_lfsr_perm_t PrngOrder = 160'hc403369d1fb9744e8192ddaaf5093c8b86bf1a99;

  // The core numbers bytes from the least significant, and keeps its state by rows.
  function automatic logic [127:0] reverse_bytes(logic [127:0] block);
    logic [127:0] reversed;
    for (int i = 0; i < 16; i++) reversed[8*i+:8] = block[8*(15-i)+:8];
    return reversed;
  endfunction

  logic [3:0][3:0][7:0]        state_init[NumShares];
  logic [3:0][3:0][7:0]        state_done[NumShares];
  logic [7:0][31:0]            key_init  [NumShares];
  logic [WidthPRDClearing-1:0] clearing  [NumShares];
  logic [3:0][3:0][7:0]        input_mask;
  logic                        entropy_req;
  sp2v_e                       in_ready, out_valid;

  assign key_init[0]   = {128'b0, reverse_bytes(key0_i)};
  assign clearing[0]   = clearing0_i;
  assign ciphertext0_o = reverse_bytes(aes_transpose(state_done[0]));

  if (Masked) begin : gen_masked
    // OpenTitan's aes_core loads {plaintext ^ input_mask, input_mask}, which needs the plaintext
    // in the clear. The S-boxes take their input mask from the state's share 1, whatever it holds,
    // so adding input_mask to both shares serves as well.
    assign state_init[0] = aes_transpose(reverse_bytes(plaintext0_i)) ^ input_mask;
    assign state_init[1] = aes_transpose(reverse_bytes(plaintext1_i)) ^ input_mask;
    assign key_init[1]   = {128'b0, reverse_bytes(key1_i)};
    assign clearing[1]   = clearing1_i;
    assign ciphertext1_o = reverse_bytes(aes_transpose(state_done[1]));
  end else begin : gen_plain
    assign state_init[0] = aes_transpose(reverse_bytes(plaintext0_i));
    assign ciphertext1_o = '0;

    logic unused_masking;
    assign unused_masking = ^{key1_i, plaintext1_i, clearing1_i, input_mask};
  end

  aes_cipher_core #(
    .AES192Enable            (1'b0),
    .Masking                 (Masked),
    .SBoxImpl                (Masked ? SBoxImplDom : SBoxImplLut),
    .EntropyWidth            ($bits(entropy_i)),
    .RndCnstMskgChunkLfsrPerm(StockPrng ? RndCnstMskgChunkLfsrPermDefault : PrngOrder)
  ) u_cipher (
    .clk_i,
    .rst_ni,

    .in_valid_i        (start_i ? SP2V_HIGH : SP2V_LOW),
    .in_ready_o        (in_ready),
    .out_valid_o       (out_valid),
    .out_ready_i       (SP2V_HIGH),

    .cfg_valid_i       (1'b1),
    .op_i              (CIPH_FWD),
    .key_len_i         (AES_128),
    .crypt_i           (SP2V_HIGH),
    .crypt_o           (),
    .dec_key_gen_i     (SP2V_LOW),
    .dec_key_gen_o     (),
    .key_clear_i       (1'b0),
    .key_clear_o       (),
    .data_out_clear_i  (1'b0),
    .data_out_clear_o  (),
    .alert_o           (),

    .prd_clearing_i    (clearing),
    .force_zero_masks_i(1'b0),
    .data_in_mask_o    (input_mask),
    .entropy_req_o     (entropy_req),
    .entropy_ack_i     (entropy_req),
    .entropy_i,

    .state_init_i      (state_init),
    .key_init_i        (key_init),
    .state_o           (state_done)
  );

  assign ready_o = in_ready == SP2V_HIGH;
  assign done_o  = out_valid == SP2V_HIGH;

endmodule
