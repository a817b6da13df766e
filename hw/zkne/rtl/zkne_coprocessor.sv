// Attaches zkne_unit to the CORE-V eXtension interface.
//
// Two registers shadow the processor's pipeline. Operands are taken in ID, the unit computes while
// the instruction is in EX, and the result waits for WB. So one instruction starts in each cycle,
// and one that needs the result of the instruction just before it stalls for a cycle. A result is
// offered only after its instruction is committed; a killed instruction is dropped.

module zkne_coprocessor #(
  parameter int unsigned IdWidth = 4
) (
  input logic          clk_i,
  input logic          rst_ni,
  input logic          issue_allowed_i,  // Low holds off the issue handshake
  if_xif.coproc_issue  xif_issue,
  if_xif.coproc_commit xif_commit,
  if_xif.coproc_result xif_result
);

  localparam logic [6:0] OpcodeOp      = 7'b0110011;
  localparam logic [4:0] FunctAes32es  = 5'b10001;
  localparam logic [4:0] FunctAes32esm = 5'b10011;

  typedef struct packed {
    logic [1:0] bs;
    logic [4:0] funct5;
    logic [4:0] rs2;
    logic [4:0] rs1;
    logic [2:0] funct3;
    logic [4:0] rd;
    logic [6:0] opcode;
  } instr_t;

  typedef struct packed {
    logic [IdWidth-1:0] id;
    logic [4:0]         rd;
    logic               mix;
    logic [1:0]         bs;
    logic [31:0]        rs1;
    logic [31:0]        rs2;
  } operation_t;

  typedef struct packed {
    logic [IdWidth-1:0] id;
    logic [4:0]         rd;
    logic [31:0]        data;
  } result_t;

  operation_t op_d, op_q;
  result_t    result_d, result_q;
  logic       op_valid_d, op_valid_q;
  logic       op_committed_d, op_committed_q;
  logic       result_valid_d, result_valid_q;
  logic       op_starts, op_killed, op_committed, op_finishes, op_stays;

  // Issue

  instr_t instr;
  logic   is_zkne;

  assign instr   = xif_issue.issue_req.instr;
  assign is_zkne = instr.opcode == OpcodeOp && instr.funct3 == '0 &&
                   (instr.funct5 == FunctAes32es || instr.funct5 == FunctAes32esm);

  assign xif_issue.issue_ready = issue_allowed_i && !op_stays && &xif_issue.issue_req.rs_valid;
  assign xif_issue.issue_resp  = '{accept: is_zkne, writeback: is_zkne, default: '0};

  assign op_starts = xif_issue.issue_valid && xif_issue.issue_ready && is_zkne;
  assign op_d      = '{
    id:  xif_issue.issue_req.id,
    rd:  instr.rd,
    mix: instr.funct5 == FunctAes32esm,
    bs:  instr.bs,
    rs1: xif_issue.issue_req.rs[0],
    rs2: xif_issue.issue_req.rs[1]
  };

  // The processor reads the register file and sends the values.
  logic unused_register_numbers;
  assign unused_register_numbers = ^{instr.rs1, instr.rs2};

  // Commit and execute. CV32E40X commits from EX, so never in the cycle of the issue.

  logic        op_decided;
  logic [31:0] unit_rd;

  assign op_decided   = op_valid_q && xif_commit.commit_valid && xif_commit.commit.id == op_q.id;
  assign op_killed    = op_decided && xif_commit.commit.commit_kill;
  assign op_committed = op_committed_q || (op_decided && !xif_commit.commit.commit_kill);
  assign op_finishes  = op_committed && (!result_valid_q || xif_result.result_ready);
  assign op_stays     = op_valid_q && !op_killed && !op_finishes;

  assign op_valid_d     = op_starts || op_stays;
  assign op_committed_d = op_committed && op_stays;

  zkne_unit u_unit (
    .en_i (op_valid_q),
    .mix_i(op_q.mix),
    .bs_i (op_q.bs),
    .rs1_i(op_q.rs1),
    .rs2_i(op_q.rs2),
    .rd_o (unit_rd)
  );

  // Result

  assign result_d       = '{id: op_q.id, rd: op_q.rd, data: unit_rd};
  assign result_valid_d = op_finishes || (result_valid_q && !xif_result.result_ready);

  assign xif_result.result_valid = result_valid_q;
  assign xif_result.result       = '{
    id: result_q.id, data: result_q.data, rd: result_q.rd, we: 1'b1, default: '0
  };

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      op_valid_q     <= 1'b0;
      op_committed_q <= 1'b0;
      result_valid_q <= 1'b0;
    end else begin
      op_valid_q     <= op_valid_d;
      op_committed_q <= op_committed_d;
      result_valid_q <= result_valid_d;
    end
  end

  // These need no reset, as the valid flags guard them.
  always_ff @(posedge clk_i) begin
    if (op_starts) op_q <= op_d;
    if (op_finishes) result_q <= result_d;
  end

endmodule
