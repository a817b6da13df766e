// The masked hac_engine as a coprocessor of PicoRV32.
//
// An instruction is of format R on custom-0, with funct7 0 and the command in funct3. rs1 is the
// argument and rs2 share 0 of the data. rd gets a handle, share 0 of a column, zero, or minus the status.
//
// The processor's ALU combines rs1 and rs2 in every instruction, so share 1 never travels beside share
// 0. It waits in a register here, which funct3 7 sets from rs2 and gives to rd. Each command takes it
// as share 1 of its data and replaces it with share 1 of its answer, so none of a key stays behind.

module hac_pcpi
  import hac_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_ni,
  input  logic [79:0] entropy_i,

  input  logic        valid_i,
  input  word_t       instr_i,
  input  word_t       rs1_i,
  input  word_t       rs2_i,
  output logic        claimed_o,  // Any other instruction is left to trap
  output logic        done_o,
  output word_t       rd_o
);

  localparam word_t Mask = 32'hfe00007f, Custom0 = 32'h0000000b;

  op_e         op;
  status_e     status;
  logic        exchange, command, ready;
  word_t       handle, operand, share_q;
  word_t [1:0] answer;

  assign op        = op_e'(instr_i[14:12]);
  assign claimed_o = valid_i && (instr_i & Mask) == Custom0;
  assign exchange  = claimed_o && op == OpReserved;
  assign command   = claimed_o && op != OpReserved;
  assign done_o    = exchange || command && ready;

  // Otherwise share 1 would pass through the logic of share 0 on its way to share_q.
  assign operand = command ? rs2_i : '0;

  hac_engine u_engine (
    .clk_i,
    .rst_ni,
    .entropy_i,
    .valid_i   (command),
    .ready_o   (ready),
    .op_i      (op),
    .argument_i(command ? rs1_i : '0),
    .data_i    ({share_q, operand}),
    .status_o  (status),
    .handle_o  (handle),
    .data_o    (answer)
  );

  assign rd_o = (exchange ? share_q : '0) | answer[0] | handle | -word_t'(status);

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      share_q <= '0;
    end else if (done_o) begin
      share_q <= (exchange ? rs2_i : '0) | answer[1];
    end
  end

endmodule
