// CV32E40P (RV32IMC with Zicsr, four stages), with or without the masked ALU.
//
// Only the two OBI buses come out. The processor boots at address 0 and has no interrupts or debug
// requests. It has no port for an extension, so three of its modules are wrapped, and this one
// reaches the wrappers and the pipeline by hierarchical names.

module masked_alu_core
  import masked_alu_pkg::*;
#(
  parameter int unsigned Order     = 1,    // 1 to 31. With 0 there is no unit
  parameter bit          Isolation = 1'b1  // With 0 the host sees masked operands too, and leaks
) (
  input  logic        clk_i,
  input  logic        rst_ni,

  output logic        instr_req_o,
  input  logic        instr_gnt_i,
  output logic [31:0] instr_addr_o,
  input  logic        instr_rvalid_i,
  input  logic [31:0] instr_rdata_i,

  output logic        data_req_o,
  input  logic        data_gnt_i,
  output logic [31:0] data_addr_o,
  output logic        data_we_o,
  output logic [3:0]  data_be_o,
  output logic [31:0] data_wdata_o,
  input  logic        data_rvalid_i,
  input  logic [31:0] data_rdata_i
);

  localparam bit Isolated = Order > 0 && Isolation;

  cv32e40p_core u_cpu (
    .pulp_clock_en_i    (1'b0),
    .scan_cg_en_i       (1'b0),
    .boot_addr_i        ('0),
    .mtvec_addr_i       ('0),
    .dm_halt_addr_i     ('0),
    .dm_exception_addr_i('0),
    .hart_id_i          ('0),

    .apu_busy_o         (),
    .apu_req_o          (),
    .apu_gnt_i          (1'b0),
    .apu_operands_o     (),
    .apu_op_o           (),
    .apu_flags_o        (),
    .apu_rvalid_i       (1'b0),
    .apu_result_i       ('0),
    .apu_flags_i        ('0),

    .irq_i              ('0),
    .irq_ack_o          (),
    .irq_id_o           (),
    .debug_req_i        (1'b0),
    .debug_havereset_o  (),
    .debug_running_o    (),
    .debug_halted_o     (),
    .fetch_enable_i     (1'b1),
    .core_sleep_o       (),
    .*
  );

  logic [31:0] instr, result;
  logic        masked, a_is_stale, busy, ready;

  assign instr  = u_cpu.instr_rdata_id;
  assign masked = Order > 0 && is_masked(instr);

  // An earlier instruction has yet to write rs1, so the register may still hold a masked word.
  assign a_is_stale = u_cpu.regfile_we_ex && u_cpu.id_stage_i.reg_d_ex_is_reg_a_id ||
                      u_cpu.regfile_we_wb && u_cpu.id_stage_i.reg_d_wb_is_reg_a_id ||
                      u_cpu.regfile_alu_we_fw && u_cpu.id_stage_i.reg_d_alu_is_reg_a_id;

  assign u_cpu.id_stage_i.decoder_i.masked               = masked;
  assign u_cpu.id_stage_i.decoder_i.isolated             = Isolated;
  assign u_cpu.id_stage_i.register_file_i.isolated       = Isolated;
  assign u_cpu.id_stage_i.register_file_i.masked_takes_a = masked;
  assign u_cpu.id_stage_i.register_file_i.host_takes_a   =
      u_cpu.instr_valid_id && u_cpu.id_stage_i.rega_used_dec && !a_is_stale;
  assign u_cpu.ex_stage_i.alu_i.isolated                 = Isolated;
  assign u_cpu.ex_stage_i.alu_i.masked_busy              = busy;
  assign u_cpu.ex_stage_i.alu_i.masked_ready             = ready;
  assign u_cpu.ex_stage_i.alu_i.masked_result            = result;

  if (Order > 0) begin : gen_unit
    masked_alu_unit #(
      .Order(Order)
    ) u_unit (
      .clk_i,
      .rst_ni,
      .advance_i(u_cpu.ex_ready),
      .issue_i  (masked && u_cpu.id_valid && u_cpu.id_stage_i.alu_en),
      .op_i     (op_e'(instr[14:12])),
      .a_i      (Isolated ? u_cpu.id_stage_i.operand_c_fw_id : u_cpu.id_stage_i.operand_a_fw_id),
      .b_i      (u_cpu.id_stage_i.operand_b_fw_id),
      .busy_o   (busy),
      .ready_o  (ready),
      .result_o (result)
    );
  end else begin : gen_no_unit
    assign busy   = 1'b0;
    assign ready  = 1'b1;
    assign result = '0;
  end

  // For findings alone, as the processor keeps this address only for some instructions.
  logic [31:0] unused_pc_ex;

  always_ff @(posedge clk_i) if (u_cpu.id_valid) unused_pc_ex <= u_cpu.pc_id;

endmodule
