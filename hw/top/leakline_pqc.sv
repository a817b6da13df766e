// The Keccak unit and the modular multiplier for leakline_designs.

module leakline_pqc (
  input  logic         clk_i,
  input  logic         rst_ni,
  input  logic [263:0] pqc_i,
  output logic [289:0] pqc_o
);

  logic         in_valid_i, in_ready_o, out_valid_o, out_ready_i, sew32_i;
  logic [4:0]   rounds_i;
  logic [31:0]  result_o;
  logic [255:0] in_lanes_i, out_lanes_o;

  assign {in_valid_i, out_ready_i, sew32_i, rounds_i, in_lanes_i} = pqc_i;
  assign pqc_o = {in_ready_o, out_valid_o, out_lanes_o, result_o};

  pqc_keccak u_keccak (.*);

  pqc_mulq u_mulq (.a_i(in_lanes_i[31:0]), .b_i(in_lanes_i[63:32]), .*);

endmodule
