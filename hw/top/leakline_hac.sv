// For leakline_designs: PicoRV32 without the masked engine and with it, and the plain engine alone.

module leakline_hac
  import hac_pkg::*;
(
  input  logic         clk_i,
  input  logic         rst_ni,
  input  logic [147:0] hac_i,
  output logic [207:0] hac_o
);

  logic [79:0] entropy_i;
  logic        valid_i, ready_o;
  logic [2:0]  op;
  status_e     status_o;
  word_t       argument_i, data_i, handle_o, data_o;

  assign {entropy_i, valid_i, op, argument_i, data_i} = hac_i;

  for (genvar option = 0; option < 2; option++) begin : gen_options
    logic        trap_o, mem_valid_o;
    logic [3:0]  mem_wstrb_o;
    logic [31:0] mem_addr_o, mem_wdata_o;

    hac_core #(.Engine(1'(option))) u_core (.mem_ready_i(valid_i), .mem_rdata_i(data_i), .*);

    assign hac_o[70*option+:70] = {trap_o, mem_valid_o, mem_wstrb_o, mem_addr_o, mem_wdata_o};
  end

  hac_engine #(.Masked(1'b0)) u_plain (.op_i(op_e'(op)), .*);

  assign hac_o[207:140] = {ready_o, status_o, handle_o, data_o};

endmodule
