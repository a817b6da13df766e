// Stands in for CV32E40P's ALU, which is inside it, and lets the masked ALU answer instead.

module cv32e40p_alu
  import cv32e40p_pkg::*;
(
  input  logic        clk, rst_n, enable_i, ex_ready_i, is_clpx_i, is_subrot_i,
  input  alu_opcode_e operator_i,
  input  logic [31:0] operand_a_i, operand_b_i, operand_c_i,
  input  logic [4:0]  bmask_a_i, bmask_b_i,
  input  logic [1:0]  vector_mode_i, imm_vec_ext_i, clpx_shift_i,
  output logic [31:0] result_o,
  output logic        comparison_result_o, ready_o
);

  // masked_alu_core drives these.
  logic        isolated, masked_busy, masked_ready;
  logic [31:0] masked_result;

  logic        takes_c, host_ready;
  logic [31:0] host_result;

  // The third operand is also what a store writes, which may be a masked word.
  assign takes_c =
      !isolated || operator_i inside {ALU_BINS, ALU_INS, ALU_SHUF2, ALU_PCKLO, ALU_PCKHI};

  cv32e40p_host_alu u_host (
    .operand_c_i(takes_c ? operand_c_i : '0),
    .result_o   (host_result),
    .ready_o    (host_ready),
    .*
  );

  assign result_o = masked_busy ? masked_result : host_result;
  assign ready_o  = masked_ready && host_ready;

endmodule
