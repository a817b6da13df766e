// CV32E40P for leakline_designs: without the masked ALU, and with one whose slices leave bits over.

module leakline_masked_alu (
  input  logic              clk_i,
  input  logic              rst_ni,
  input  logic              instr_gnt_i,
  input  logic              instr_rvalid_i,
  input  logic [31:0]       instr_rdata_i,
  input  logic              data_gnt_i,
  input  logic              data_rvalid_i,
  input  logic [31:0]       data_rdata_i,
  output logic [1:0][102:0] obi_o
);

  for (genvar option = 0; option < 2; option++) begin : gen_options
    logic        instr_req_o, data_req_o, data_we_o;
    logic [3:0]  data_be_o;
    logic [31:0] instr_addr_o, data_addr_o, data_wdata_o;

    masked_alu_core #(.Order(2 * option)) u_core (.*);

    assign obi_o[option] =
        {instr_req_o, instr_addr_o, data_req_o, data_addr_o, data_we_o, data_be_o, data_wdata_o};
  end

endmodule
