// PicoRV32 on pipelined Wishbone with byte addresses, whose ports are named in capitals.
//
// Each access is three cycles of STB: one outside a bus cycle, at an address that is no memory's, then
// a read of address 0, and at once the real one. A server that takes STB for a held request, or that
// ignores CYC, never gets the processor through its firmware.

module pipelined (
  input  logic        clk,
  input  logic        resetn,
  output logic        trap,
  output logic        wb_CYC_O,
  output logic        wb_STB_O,
  output logic        wb_WE_O,
  output logic [31:0] wb_ADR_O,
  output logic [3:0]  wb_SEL_O,
  output logic [31:0] wb_DAT_O,
  input  logic        wb_STALL_I,
  input  logic        wb_ACK_I,
  input  logic [31:0] wb_DAT_I
);

  logic        mem_valid, mem_ready;
  logic [1:0]  step_q;
  logic [3:0]  mem_wstrb;
  logic [31:0] mem_addr;

  always_ff @(posedge clk) begin
    if (!resetn || mem_ready) step_q <= 0;
    else if (mem_valid && !wb_STALL_I && step_q != 3) step_q <= step_q + 1;
  end

  assign wb_CYC_O  = step_q != 0;
  assign wb_STB_O  = step_q != 3;
  assign wb_WE_O   = step_q == 2 && mem_wstrb != 0;
  assign wb_SEL_O  = wb_WE_O ? mem_wstrb : 4'hf;
  assign wb_ADR_O  = step_q == 0 ? 32'h50000000 : step_q == 1 ? 32'h0 : mem_addr;
  assign mem_ready = step_q == 3 && wb_ACK_I;

  picorv32 u_cpu (
    .clk,
    .resetn,
    .trap,
    .mem_valid,
    .mem_ready,
    .mem_addr,
    .mem_wstrb,
    .mem_wdata(wb_DAT_O),
    .mem_rdata(wb_DAT_I)
  );

endmodule
