// AES-128 and AES-256 encryption in one command, with keys that can be loaded, used and erased but
// never read. hac_pkg lists the commands.
//
// A command is taken in a cycle with valid_i and ready_o, and answered in that cycle. In any other,
// status_o, handle_o and data_o are zero. One that is not Ok changes no key, handle or block. After
// OpEncrypt and OpSeed, ready_o is low until the work is done.

module hac_engine
  import hac_pkg::*;
#(
  parameter  bit          Masked         = 1'b1,
  parameter  int unsigned Slots          = 4,
  parameter  int unsigned GenerationBits = 27,
  localparam int unsigned Shares         = Masked ? 2 : 1
) (
  input  logic               clk_i,
  input  logic               rst_ni,
  input  logic [79:0]        entropy_i,   // Secret and fresh for each OpSeed

  input  logic               valid_i,
  output logic               ready_o,
  input  op_e                op_i,
  input  word_t              argument_i,  // A handle, a key's bits, or in bits 1 and 0 a column
  input  word_t [Shares-1:0] data_i,
  output status_e            status_o,
  output word_t              handle_o,
  output word_t [Shares-1:0] data_o
);

  logic             taken, busy, seeded, masks_ready, full, complete, fetch;
  logic             seed, create, load, erase, write, encrypt, read;
  logic [Slots-1:0] named_slot, slot_q;
  logic             named_wide, wide_q;
  status_e          handle_status, status;
  word_t            next_handle;

  always_comb begin
    status = Ok;
    unique case (op_i)
      OpSeed, OpWrite, OpRead: ;
      OpCreate: begin
        if (argument_i != 128 && argument_i != 256) status = Invalid;
        else if (!seeded) status = Unseeded;  // So there is no key without masks
        else if (full) status = Full;
      end
      OpLoad:    status = handle_status == Ok && complete ? Sealed : handle_status;
      OpErase:   status = handle_status;
      OpEncrypt: status = handle_status == Ok && !complete ? Incomplete : handle_status;
      default:   status = Invalid;
    endcase
  end

  assign ready_o  = !busy && masks_ready;
  assign taken    = valid_i && ready_o;
  assign status_o = taken ? status : Ok;
  assign handle_o = create ? next_handle : '0;

  assign {read, encrypt, write, erase, load, create, seed} = 7'(taken && status == Ok) << op_i;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      slot_q <= '0;
      wide_q <= 1'b0;
    end else if (encrypt) begin
      slot_q <= named_slot;
      wide_q <= named_wide;
    end
  end

  logic [4*SboxRandomBits-1:0] sbox_random;
  word_t                       key_mask;
  word_t [Shares-1:0]          key;

  if (Masked) begin : gen_masks
    logic [23:0] unused_stream;

    prim_trivium #(.Words(3)) u_trivium (
      .clk_i,
      .rst_ni,
      .load_i   (seed),
      .clear_i  (1'b0),
      .key_i    (entropy_i),
      .iv_i     ('0),
      .advance_i(load || !ready_o),
      .ready_o  (masks_ready),
      .stream_o ({unused_stream, key_mask, sbox_random})
    );

    always_ff @(posedge clk_i or negedge rst_ni) begin
      if (!rst_ni) begin
        seeded <= 1'b0;
      end else if (seed) begin
        seeded <= 1'b1;
      end
    end
  end else begin : gen_no_masks
    logic unused_seed;

    assign unused_seed             = ^{seed, entropy_i};
    assign {seeded, masks_ready}   = '1;
    assign {key_mask, sbox_random} = '0;
  end

  hac_handles #(.Slots(Slots), .GenerationBits(GenerationBits)) u_handles (
    .clk_i,
    .rst_ni,
    .create_i  (create),
    .wide_i    (argument_i == 256),
    .full_o    (full),
    .handle_o  (next_handle),
    .handle_i  (argument_i),
    .status_o  (handle_status),
    .slot_o    (named_slot),
    .wide_o    (named_wide),
    .complete_o(complete),
    .load_i    (load),
    .erase_i   (erase)
  );

  hac_key_store #(.Shares(Shares), .Slots(Slots)) u_store (
    .clk_i,
    .rst_ni,
    .slot_i (busy ? slot_q : named_slot),
    .wide_i (busy ? wide_q : named_wide),
    .load_i (load),
    .fetch_i(fetch),
    .erase_i(erase),
    .mask_i (key_mask),
    .data_i,
    .key_o  (key)
  );

  hac_cipher #(.Masked(Masked)) u_cipher (
    .clk_i,
    .rst_ni,
    .random_i(sbox_random),
    .start_i (encrypt),
    .write_i (write),
    .read_i  (read),
    .column_i(argument_i[1:0]),
    .data_i,
    .data_o,
    .busy_o  (busy),
    .wide_i  (wide_q),
    .fetch_o (fetch),
    .key_i   (key)
  );

endmodule
