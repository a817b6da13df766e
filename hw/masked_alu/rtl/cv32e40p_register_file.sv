// Stands in for CV32E40P's register file, which is inside it, and keeps masked words off port A.
//
// Port A feeds the adder for jalr's target in every cycle, and its carries would combine the shares
// of a slice. So port A gives zero unless an instruction of the host takes its value. A masked
// instruction gets that value through port C, on which RV32IMC reads only x0.

module cv32e40p_register_file #(
  parameter int ADDR_WIDTH = 5, DATA_WIDTH = 32, FPU = 0, ZFINX = 0
) (
  input  logic                  clk, rst_n, scan_cg_en_i, we_a_i, we_b_i,
  input  logic [ADDR_WIDTH-1:0] raddr_a_i, raddr_b_i, raddr_c_i, waddr_a_i, waddr_b_i,
  input  logic [DATA_WIDTH-1:0] wdata_a_i, wdata_b_i,
  output logic [DATA_WIDTH-1:0] rdata_a_o, rdata_b_o, rdata_c_o
);

  // masked_alu_core drives these.
  logic isolated, host_takes_a, masked_takes_a;

  logic [DATA_WIDTH-1:0] rdata_a, rdata_c;

  cv32e40p_host_register_file #(
    .ADDR_WIDTH(ADDR_WIDTH),
    .DATA_WIDTH(DATA_WIDTH),
    .FPU       (FPU),
    .ZFINX     (ZFINX)
  ) u_host (
    .raddr_c_i(isolated ? '0 : raddr_c_i),
    .rdata_a_o(rdata_a),
    .rdata_c_o(rdata_c),
    .*
  );

  assign rdata_a_o = !isolated || host_takes_a ? rdata_a : '0;
  assign rdata_c_o = isolated && masked_takes_a ? rdata_a : rdata_c;

endmodule
