// PicoRV32 on pipelined Wishbone with byte addresses, whose signals are members of structs.
//
// Each access is three cycles of STB: one outside a bus cycle, at an address that is no memory's, then
// a read of address 0, and at once the real one. A server that takes STB for a held request, or that
// ignores CYC, never gets the processor through its firmware.

typedef struct {
  logic        CYC, STB, WE;
  logic [31:0] ADR;
  logic [3:0]  SEL;
  logic [31:0] DAT_W;
} request_t;

typedef struct packed {
  logic [31:0] DAT_R;
  logic        STALL, ACK;
} response_t;

module pipelined (
  input  logic      clk,
  input  logic      resetn,
  output logic      trap,
  output request_t  wb_o,
  input  response_t wb_i
);

  logic        mem_valid, mem_ready;
  logic [1:0]  step_q;
  logic [3:0]  mem_wstrb;
  logic [31:0] mem_addr;

  always_ff @(posedge clk) begin
    if (!resetn || mem_ready) step_q <= 0;
    else if (mem_valid && !wb_i.STALL && step_q != 3) step_q <= step_q + 1;
  end

  assign wb_o.CYC  = step_q != 0;
  assign wb_o.STB  = step_q != 3;
  assign wb_o.WE   = step_q == 2 && mem_wstrb != 0;
  assign wb_o.SEL  = wb_o.WE ? mem_wstrb : 4'hf;
  assign wb_o.ADR  = step_q == 0 ? 32'h50000000 : step_q == 1 ? 32'h0 : mem_addr;
  assign mem_ready = step_q == 3 && wb_i.ACK;

  picorv32 u_cpu (
    .clk,
    .resetn,
    .trap,
    .mem_valid,
    .mem_ready,
    .mem_addr,
    .mem_wstrb,
    .mem_wdata(wb_o.DAT_W),
    .mem_rdata(wb_i.DAT_R)
  );

endmodule
