// CV32E40X (RV32IMC with Zicsr), with or without the Zkne instructions.
//
// Only the two OBI buses come out. The processor boots at address 0 and has no interrupts, debug
// requests or bus errors.

module zkne_core #(
  parameter bit Zkne = 1'b1  // 0: no unit, and the eXtension interface is off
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

  localparam int unsigned IdWidth = 4;

  if_xif #(.X_ID_WIDTH(IdWidth)) xif ();

  // fence.i has no cache to flush, so its request is acknowledged at once.
  logic fencei_flush;

  cv32e40x_core #(
    .X_EXT     (Zkne),
    .X_ID_WIDTH(IdWidth)
  ) u_cpu (
    .clk_i,
    .rst_ni,
    .scan_cg_en_i       (1'b0),

    .boot_addr_i        ('0),
    .dm_exception_addr_i('0),
    .dm_halt_addr_i     ('0),
    .mhartid_i          ('0),
    .mimpid_patch_i     ('0),
    .mtvec_addr_i       ('0),

    .instr_req_o,
    .instr_gnt_i,
    .instr_rvalid_i,
    .instr_addr_o,
    .instr_memtype_o    (),
    .instr_prot_o       (),
    .instr_dbg_o        (),
    .instr_rdata_i,
    .instr_err_i        (1'b0),

    .data_req_o,
    .data_gnt_i,
    .data_rvalid_i,
    .data_addr_o,
    .data_be_o,
    .data_we_o,
    .data_wdata_o,
    .data_memtype_o     (),
    .data_prot_o        (),
    .data_dbg_o         (),
    .data_atop_o        (),
    .data_rdata_i,
    .data_err_i         (1'b0),
    .data_exokay_i      (1'b0),

    .mcycle_o           (),

    .xif_compressed_if  (xif),
    .xif_issue_if       (xif),
    .xif_commit_if      (xif),
    .xif_mem_if         (xif),
    .xif_mem_result_if  (xif),
    .xif_result_if      (xif),

    .irq_i              ('0),
    .wu_wfe_i           (1'b0),
    .clic_irq_i         (1'b0),
    .clic_irq_id_i      ('0),
    .clic_irq_level_i   ('0),
    .clic_irq_priv_i    ('0),
    .clic_irq_shv_i     (1'b0),

    .fencei_flush_req_o (fencei_flush),
    .fencei_flush_ack_i (fencei_flush),

    .debug_req_i        (1'b0),
    .debug_havereset_o  (),
    .debug_running_o    (),
    .debug_halted_o     (),

    .fetch_enable_i     (1'b1),
    .core_sleep_o       ()
  );

  // Zkne has no compressed instructions and no memory accesses.
  assign xif.compressed_ready = 1'b1;
  assign xif.compressed_resp  = '0;
  assign xif.mem_valid        = 1'b0;
  assign xif.mem_req          = '0;

  if (Zkne) begin : gen_zkne
    // CV32E40X 0.6.0 forgets issue_resp.writeback if an accepted instruction then waits in ID, as
    // it does behind a division or a slow load, and the result is lost. The interface does not show
    // that wait, so the issue handshake follows the processor's own ex_ready.
    zkne_coprocessor #(
      .IdWidth(IdWidth)
    ) u_coprocessor (
      .clk_i,
      .rst_ni,
      .issue_allowed_i(u_cpu.ex_ready),
      .xif_issue      (xif),
      .xif_commit     (xif),
      .xif_result     (xif)
    );
  end else begin : gen_no_zkne
    assign xif.issue_ready  = 1'b0;
    assign xif.issue_resp   = '0;
    assign xif.result_valid = 1'b0;
    assign xif.result       = '0;
  end

endmodule
