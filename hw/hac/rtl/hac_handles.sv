// Which slot a handle names, and what state its key is in. No key passes through here.
//
// A slot's generation counts the keys that it has had, and a handle holds the count of its own. The
// count never wraps: a slot whose last generation has been erased stays out of use until reset.

module hac_handles
  import hac_pkg::*;
#(
  parameter int unsigned Slots          = 4,
  parameter int unsigned GenerationBits = 27
) (
  input  logic             clk_i,
  input  logic             rst_ni,

  input  logic             create_i,    // Only if it is not full
  input  logic             wide_i,      // The new key has 256 bits
  output logic             full_o,
  output word_t            handle_o,    // The next that it will give out

  input  word_t            handle_i,
  output status_e          status_o,    // Ok, Unknown or Stale. The rest hold only if it is Ok
  output logic [Slots-1:0] slot_o,      // One-hot
  output logic             wide_o,
  output logic             complete_o,
  input  logic             load_i,      // Its key gets a word
  input  logic             erase_i
);

  // Bit 31 of a handle is clear, so that software can tell it from an error.
  if (!(Slots inside {[1:2**SlotBits]} && GenerationBits inside {[1:31-SlotBits]})) begin : gen_refusal
    $error("Slots must be 1 to 16, and GenerationBits 1 to 27");
  end

  typedef logic [GenerationBits-1:0] generation_t;

  typedef struct packed {
    generation_t generation;
    logic        live;
    logic        wide;
    logic [3:0]  missing;  // Words of the key
  } entry_t;

  entry_t [Slots-1:0]   entries;
  entry_t               named;
  logic [SlotBits-1:0]  free_slot;
  generation_t          last_generation, next_generation;
  logic [31-SlotBits:0] claimed, current;

  always_comb begin
    named           = '0;
    full_o          = 1'b1;
    free_slot       = '0;
    last_generation = '0;
    for (int slot = Slots - 1; slot >= 0; slot--) begin
      if (slot_o[slot]) named = entries[slot];
      if (!entries[slot].live && entries[slot].generation != '1) begin
        full_o          = 1'b0;
        free_slot       = SlotBits'(slot);
        last_generation = entries[slot].generation;
      end
    end
  end

  assign next_generation = last_generation + 1;
  assign handle_o        = word_t'({next_generation, free_slot});

  assign claimed    = handle_i[31:SlotBits];
  assign current    = $bits(current)'(named.generation);
  assign wide_o     = named.wide;
  assign complete_o = named.missing == 0;

  always_comb begin
    if (claimed == 0 || claimed > current) status_o = Unknown;
    else if (claimed != current || !named.live) status_o = Stale;
    else status_o = Ok;
  end

  for (genvar slot = 0; slot < Slots; slot++) begin : gen_slots
    entry_t entry_q;

    assign entries[slot] = entry_q;
    assign slot_o[slot]  = handle_i[SlotBits-1:0] == slot;

    always_ff @(posedge clk_i or negedge rst_ni) begin
      if (!rst_ni) begin
        entry_q <= '0;
      end else if (create_i && free_slot == slot) begin
        entry_q <= '{generation: next_generation, live: 1'b1, wide: wide_i, missing: wide_i ? 8 : 4};
      end else if (slot_o[slot]) begin
        if (load_i) entry_q.missing <= entry_q.missing - 1;
        if (erase_i) entry_q.live <= 1'b0;
      end
    end
  end

endmodule
