// PicoRV32 (RV32I with a barrel shifter), with or without the masked hac_engine.
//
// The processor boots at address 0 and has no interrupts or counters. The entropy comes from outside,
// so that software can neither choose nor learn the masks.

module hac_core #(
  parameter bit Engine = 1'b1
) (
  input  logic        clk_i,
  input  logic        rst_ni,
  input  logic [79:0] entropy_i,
  output logic        trap_o,

  output logic        mem_valid_o,
  input  logic        mem_ready_i,
  output logic [31:0] mem_addr_o,
  output logic [3:0]  mem_wstrb_o,
  output logic [31:0] mem_wdata_o,
  input  logic [31:0] mem_rdata_i
);

  logic        valid, claimed, done;
  logic [31:0] instr, rs1, rs2, rd;

  picorv32 #(
    .ENABLE_COUNTERS(1'b0),
    .BARREL_SHIFTER (1'b1),
    .ENABLE_PCPI    (Engine)
  ) u_cpu (
    .clk         (clk_i),
    .resetn      (rst_ni),
    .trap        (trap_o),

    .mem_valid   (mem_valid_o),
    .mem_instr   (),
    .mem_ready   (mem_ready_i),
    .mem_addr    (mem_addr_o),
    .mem_wdata   (mem_wdata_o),
    .mem_wstrb   (mem_wstrb_o),
    .mem_rdata   (mem_rdata_i),
    .mem_la_read (),
    .mem_la_write(),
    .mem_la_addr (),
    .mem_la_wdata(),
    .mem_la_wstrb(),

    .pcpi_valid  (valid),
    .pcpi_insn   (instr),
    .pcpi_rs1    (rs1),
    .pcpi_rs2    (rs2),
    .pcpi_wr     (done),
    .pcpi_rd     (rd),
    .pcpi_wait   (claimed),
    .pcpi_ready  (done),

    .irq         ('0),
    .eoi         (),
    .trace_valid (),
    .trace_data  ()
  );

  if (Engine) begin : gen_engine
    hac_pcpi u_pcpi (
      .clk_i,
      .rst_ni,
      .entropy_i,
      .valid_i  (valid),
      .instr_i  (instr),
      .rs1_i    (rs1),
      .rs2_i    (rs2),
      .claimed_o(claimed),
      .done_o   (done),
      .rd_o     (rd)
    );
  end else begin : gen_no_engine
    logic unused_inputs;

    assign unused_inputs       = ^{entropy_i, valid, instr, rs1, rs2};
    assign {claimed, done, rd} = '0;
  end

endmodule
