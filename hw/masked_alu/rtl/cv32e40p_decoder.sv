// Stands in for CV32E40P's decoder, which is inside it, and adds the masked instructions.
//
// The host takes one for a lui: it writes rd, and gives the host's ALU only bits of the instruction.
// Its operands are still read and forwarded, as operands C and B, for the masked ALU to pick up.
// Without isolation the host takes it for an ordinary instruction of format R.

module cv32e40p_decoder
  import cv32e40p_pkg::*;
  import cv32e40p_fpu_pkg::FP_FORMAT_BITS, cv32e40p_fpu_pkg::INT_FORMAT_BITS;
#(
  parameter int COREV_PULP = 0, COREV_CLUSTER = 0, A_EXTENSION = 0, PULP_SECURE = 0, USE_PMP = 0,
  parameter int FPU = 0, FPU_ADDMUL_LAT = 0, FPU_OTHERS_LAT = 0, ZFINX = 0, APU_WOP_CPU = 6,
  parameter int DEBUG_TRIGGER_EN = 1
) (
  // Those that are changed here.
  input  logic [31:0] instr_rdata_i,
  output logic        regb_used_o, regc_used_o,
  output logic [1:0]  regc_mux_o, alu_op_c_mux_sel_o,
  output logic [2:0]  alu_op_b_mux_sel_o,

  // The rest.
  input  logic        deassert_we_i, illegal_c_insn_i, fs_off_i, debug_mode_i, debug_wfi_no_sleep_i,
  input  logic [31:0] mcounteren_i,
  input  PrivLvl_t    current_priv_lvl_i,
  output logic        illegal_insn_o, ebrk_insn_o, ecall_insn_o, wfi_o, fencei_insn_o,
                      mret_insn_o, uret_insn_o, dret_insn_o, mret_dec_o, uret_dec_o, dret_dec_o,
                      rega_used_o, reg_fp_a_o, reg_fp_b_o, reg_fp_c_o, reg_fp_d_o,
                      alu_en_o, alu_vec_o, alu_bmask_a_mux_sel_o, alu_bmask_b_mux_sel_o,
                      bmask_a_mux_o, imm_a_mux_sel_o, scalar_replication_o, scalar_replication_c_o,
                      is_clpx_o, is_subrot_o, apu_en_o, csr_access_o, csr_status_o,
                      mult_int_en_o, mult_dot_en_o, mult_imm_mux_o, mult_sel_subword_o,
                      regfile_mem_we_o, regfile_alu_we_o, regfile_alu_we_dec_o,
                      regfile_alu_waddr_sel_o, hwlp_cnt_mux_sel_o,
                      data_req_o, data_we_o, data_load_event_o, prepost_useincr_o,
  output logic [1:0]  bmask_b_mux_o, alu_vec_mode_o, mult_signed_mode_o, mult_dot_signed_o,
                      apu_lat_o, data_type_o, data_sign_extension_o, data_reg_offset_o,
                      hwlp_target_mux_sel_o, hwlp_start_mux_sel_o, ctrl_transfer_insn_in_dec_o,
                      ctrl_transfer_insn_in_id_o, ctrl_transfer_target_mux_sel_o,
  output logic [2:0]  alu_op_a_mux_sel_o, fp_rnd_mode_o, hwlp_we_o,
  output logic [3:0]  imm_b_mux_sel_o,
  output logic [5:0]  atop_o,
  output alu_opcode_e alu_operator_o,
  output mul_opcode_e mult_operator_o,
  output csr_opcode_e csr_op_o,

  input  logic [C_RM-1:0]            frm_i,
  output logic [FP_FORMAT_BITS-1:0]  fpu_dst_fmt_o, fpu_src_fmt_o,
  output logic [INT_FORMAT_BITS-1:0] fpu_int_fmt_o,
  output logic [APU_WOP_CPU-1:0]     apu_op_o
);

  // masked_alu_core drives these.
  logic masked, isolated;

  logic [6:0] opcode;
  logic       host_regb_used, host_regc_used;
  logic [1:0] host_regc_mux, host_op_c_mux;
  logic [2:0] host_op_b_mux;

  assign opcode = !masked ? instr_rdata_i[6:0] : isolated ? OPCODE_LUI : OPCODE_OP;

  cv32e40p_host_decoder #(
    .COREV_PULP      (COREV_PULP),
    .COREV_CLUSTER   (COREV_CLUSTER),
    .A_EXTENSION     (A_EXTENSION),
    .PULP_SECURE     (PULP_SECURE),
    .USE_PMP         (USE_PMP),
    .FPU             (FPU),
    .FPU_ADDMUL_LAT  (FPU_ADDMUL_LAT),
    .FPU_OTHERS_LAT  (FPU_OTHERS_LAT),
    .ZFINX           (ZFINX),
    .APU_WOP_CPU     (APU_WOP_CPU),
    .DEBUG_TRIGGER_EN(DEBUG_TRIGGER_EN)
  ) u_host (
    .instr_rdata_i     ({instr_rdata_i[31:7], opcode}),
    .regb_used_o       (host_regb_used),
    .regc_used_o       (host_regc_used),
    .regc_mux_o        (host_regc_mux),
    .alu_op_b_mux_sel_o(host_op_b_mux),
    .alu_op_c_mux_sel_o(host_op_c_mux),
    .*
  );

  assign {regb_used_o, regc_used_o, regc_mux_o, alu_op_c_mux_sel_o} = masked && isolated ?
      {1'b1, 1'b1, REGC_S1, OP_C_JT} : {host_regb_used, host_regc_used, host_regc_mux, host_op_c_mux};

  // fence and wfi have no rs2, yet would give the host's ALU the register that those bits name.
  assign alu_op_b_mux_sel_o = isolated && !host_regb_used ? OP_B_IMM : host_op_b_mux;

endmodule
