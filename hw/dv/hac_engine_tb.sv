// Checks hac_engine against a model of its handles and of AES: first each case by name, and then
// random commands. Three slots with three generations each soon fill and wear out.

module hac_engine_tb
  import hac_pkg::*;
#(
  parameter bit Masked = 1'b1
) (
  input  logic clk_i,
  output bit   finished_o
);

  localparam int Shares = Masked ? 2 : 1, Slots = 3, Generations = 3;

  typedef word_t [3:0] block_t;

  logic               rst_ni = 1'b1, valid_i = 1'b0, ready_o;
  logic [79:0]        entropy_i;
  op_e                op_i;
  status_e            status_o;
  word_t              argument_i, handle_o;
  word_t [Shares-1:0] data_i, data_o;

  hac_engine #(.Masked(Masked), .Slots(Slots), .GenerationBits(2)) u_engine (.*);

  // What the engine holds of keys.
  word_t [Shares-1:0][7:0]            schedule;
  word_t [Slots-1:0][Shares-1:0][7:0] store;

  for (genvar i = 0; i < Shares; i++) begin : gen_shares
    assign schedule[i] = u_engine.u_cipher.u_schedule.gen_shares[i].words_q;
    for (genvar slot = 0; slot < Slots; slot++) begin : gen_slots
      assign store[slot][i] = u_engine.u_store.gen_shares[i].gen_slots[slot].words_q;
    end
  end

  // The model. A handle that has been given out has a size, which is 0 once its key is erased.
  int     sizes [word_t];
  word_t  keys  [word_t][$];
  int     uses  [Slots];
  bit     taken [Slots];
  bit     seeded;
  block_t block;

  function automatic status_e expected_status(op_e op, word_t argument);
    if (op inside {OpSeed, OpWrite, OpRead}) return Ok;
    if (op == OpReserved) return Invalid;
    if (op == OpCreate) begin
      if (!(argument inside {128, 256})) return Invalid;
      if (Masked && !seeded) return Unseeded;
      foreach (uses[slot]) if (!taken[slot] && uses[slot] < Generations) return Ok;
      return Full;
    end
    if (sizes.exists(argument) == 0) return Unknown;
    if (sizes[argument] == 0) return Stale;
    if (op == OpLoad && keys[argument].size() == sizes[argument]) return Sealed;
    if (op == OpEncrypt && keys[argument].size() < sizes[argument]) return Incomplete;
    return Ok;
  endfunction

  // The script, which one process runs, as each call of a task that waits is compiled anew.
  typedef struct packed {
    bit      reset;
    op_e     op;
    word_t   argument;
    word_t   data;
    bit      scripted;  // It must give this status, and if it is a read this data
    status_e status;
  } step_t;

  step_t script[$];

  function automatic void add(op_e op, word_t argument, status_e status = Ok, word_t data = '0);
    script.push_back('{reset: 1'b0, op: op, argument: argument, data: data, scripted: 1'b1, status: status});
  endfunction

  function automatic void add_reset();
    script.push_back('{reset: 1'b1, op: OpSeed, status: Ok, default: '0});
  endfunction

  // FIPS 197, appendix C, where byte n of the key is n.
  function automatic void add_load(word_t handle, int from, int to);
    for (int i = from; i < to; i++) add(OpLoad, handle, Ok, 32'h03020100 + i * 32'h04040404);
  endfunction

  function automatic void add_vector(word_t handle, block_t ciphertext);
    for (int i = 0; i < 4; i++) add(OpWrite, i, Ok, 32'h33221100 + i * 32'h44444444);
    add(OpEncrypt, handle);
    for (int i = 0; i < 4; i++) add(OpRead, i, Ok, {<<8{ciphertext[3-i]}});
  endfunction

  function automatic void add_named_cases();
    add_reset();
    if (Masked) add(OpCreate, 128, Unseeded);
    add(OpSeed, 0);
    add(OpCreate, 192, Invalid);
    add(OpReserved, 0, Invalid);
    add(OpEncrypt, 'h00, Unknown);
    add(OpEncrypt, 'h10, Unknown);

    // Two keys are loaded in turns, and each is used twice.
    add(OpCreate, 128);
    add(OpCreate, 256);
    add_load('h10, 0, 3);
    add_load('h11, 0, 4);
    add(OpEncrypt, 'h10, Incomplete);
    add(OpEncrypt, 'h11, Incomplete);
    add_load('h10, 3, 4);
    add_load('h11, 4, 8);
    add(OpLoad, 'h10, Sealed);
    for (int i = 0; i < 4; i++) begin
      add_vector('h10 + i % 2, i[0] ? 128'h8ea2b7ca516745bfeafc49904b496089
                                    : 128'h69c4e0d86a7b0430d8cdb78070b4c55a);
    end
    add(OpEncrypt, 'h20, Unknown);
    add(OpEncrypt, 'h13, Unknown);
    add(OpEncrypt, 'h80000010, Unknown);

    // The store fills, a slot is reused until it wears out, and its old handles stay stale.
    add(OpCreate, 128);
    add(OpCreate, 128, Full);
    for (word_t handle = 'h11; handle <= 'h31; handle += 'h10) begin
      add(OpErase, handle);
      add(OpErase, handle, Stale);
      add(OpCreate, 128, handle == 'h31 ? Full : Ok);
      add(OpLoad, handle, Stale);
      add(OpEncrypt, 'h11, Stale);
    end

    // A reset in the middle of an encryption.
    add(OpEncrypt, 'h10);
    add_reset();
    add(OpEncrypt, 'h10, Unknown);
  endfunction

  function automatic void add_random_cases();
    for (int i = 0; i < 3000; i++) begin
      step_t step = '{op: op_e'($urandom), data: $urandom, status: Ok, default: '0};
      if ($urandom % 2 == 0) step.op = OpLoad;
      if (step.op == OpErase && $urandom % 4 != 0) step.op = OpEncrypt;
      step.reset    = i % 500 == 0;
      step.argument = step.op == OpCreate ? 128 << $urandom % 2 : $urandom & 'h33;
      if ($urandom % 16 == 0) step.argument ^= 1 << $urandom % 32;
      script.push_back(step);
    end
  endfunction

  // Checks the answer to a command that is being taken, and does the same to the model.
  function automatic void follow(step_t step);
    status_e status = expected_status(step.op, step.argument);
    word_t   column = data_o[0] ^ (Masked ? data_o[Shares-1] : '0);
    int      slot = int'(handle_o[SlotBits-1:0]);

    if (status_o != status || step.scripted && status != step.status) begin
      $fatal(1, "command %0d on %h gave status %0d", step.op, step.argument, status_o);
    end
    if (data_o != '0 && step.op != OpRead) $fatal(1, "command %0d gave data", step.op);
    if (handle_o != '0 && (step.op != OpCreate || status != Ok)) $fatal(1, "a handle came unasked");
    if (status != Ok) return;

    case (step.op)
      OpSeed: seeded = 1'b1;
      OpCreate: begin
        if (sizes.exists(handle_o) != 0 || taken[slot]) $fatal(1, "%h is not new", handle_o);
        sizes[handle_o] = step.argument / 32;
        taken[slot]     = 1'b1;
        uses[slot]++;
      end
      OpLoad:    keys[step.argument].push_back(step.data);
      OpErase: begin
        sizes[step.argument]               = 0;
        taken[step.argument%(1<<SlotBits)] = 1'b0;
      end
      OpWrite:   block[step.argument%4] = step.data;
      OpEncrypt: block = hac_model_pkg::encrypt(keys[step.argument], block);
      default: begin
        if (column != block[step.argument%4] || step.scripted && column != step.data) begin
          $fatal(1, "column %0d is %h", step.argument % 4, column);
        end
      end
    endcase
  endfunction

  // Between commands, only the slots in use hold anything of a key.
  function automatic void check_traces();
    if (schedule != '0) $fatal(1, "the schedule kept a key");
    foreach (taken[slot]) if (!taken[slot] && store[slot] != '0) $fatal(1, "slot %0d kept a key", slot);
    if (idle_sboxes() != 32'h63636363) $fatal(1, "the S-boxes kept a value");
  endfunction

  function automatic word_t idle_sboxes();
    return u_engine.u_cipher.substituted[0] ^ (Masked ? u_engine.u_cipher.substituted[Shares-1] : '0);
  endfunction

  initial begin
    step_t                  step;
    int                     due, cycles, encryptions, slot;
    word_t [Shares-1:0][7:0] before_use;
    word_t                  last_mask;
    bit                     loaded;

    add_named_cases();
    add_random_cases();
    foreach (script[n]) begin
      step = script[n];
      if (step.reset) begin
        repeat (30) @(negedge clk_i);
        {rst_ni, valid_i, seeded, block, due} = '0;
        sizes.delete();
        keys.delete();
        foreach (uses[i]) {uses[i], taken[i]} = '0;
        repeat (4) @(negedge clk_i);
        rst_ni = 1'b1;
        continue;
      end

      // While it is busy, any command may wait at its door, and none is answered.
      for (cycles = 0; !ready_o; cycles++) begin
        {valid_i, op_i, argument_i} = {1'($urandom), op_e'($urandom), $urandom & 32'h33};
        #1 if ({status_o, handle_o, data_o} != '0) $fatal(1, "an output moved while it was busy");
        @(negedge clk_i);
      end
      if (due != 0) begin
        encryptions++;
        if (cycles != due) $fatal(1, "an encryption took %0d cycles", cycles);
        for (int i = 0; i < (due == 77 ? 4 : 8); i++) begin
          if (Masked && store[slot][0][i] == before_use[0][i]) $fatal(1, "a key kept its mask");
        end
      end
      check_traces();

      {valid_i, op_i, argument_i} = {1'b1, step.op, step.argument};
      entropy_i                   = 80'({$urandom, $urandom, $urandom});
      data_i                      = $bits(data_i)'({2{Masked ? $urandom : 32'h0}});
      data_i[0]                   = step.data ^ (Masked ? data_i[Shares-1] : '0);
      #1 follow(step);
      due = 0;
      if (step.op == OpEncrypt && status_o == Ok) begin
        due        = sizes[step.argument] == 4 ? 77 : 105;
        slot       = step.argument % (1 << SlotBits);
        before_use = store[slot];
      end
      loaded = step.op == OpLoad && status_o == Ok;
      @(negedge clk_i);
      valid_i = 1'b0;
      if (Masked && loaded) begin
        automatic word_t mask = store[step.argument%(1<<SlotBits)][0][0] ^ data_i[0];
        if (mask == '0 || mask == last_mask) $fatal(1, "a loaded word got no fresh mask");
        last_mask = mask;
      end
    end
    if (encryptions < 20) $fatal(1, "only %0d encryptions were checked", encryptions);
    finished_o = 1'b1;
  end

endmodule
