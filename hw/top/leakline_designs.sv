// Every design under hw/, masked and not, for the lint and synth targets.
//
// The designs share inputs and have nothing else to do with each other. Bit or element 0 of an
// output belongs to the design without its option (Zkne or Masked), and 1 to the design with it.

module leakline_designs (
  input  logic              clk_i,
  input  logic              rst_ni,

  output logic [1:0]        instr_req_o,
  input  logic              instr_gnt_i,
  output logic [1:0][31:0]  instr_addr_o,
  input  logic              instr_rvalid_i,
  input  logic [31:0]       instr_rdata_i,
  output logic [1:0]        data_req_o,
  input  logic              data_gnt_i,
  output logic [1:0][31:0]  data_addr_o,
  output logic [1:0]        data_we_o,
  output logic [1:0][3:0]   data_be_o,
  output logic [1:0][31:0]  data_wdata_o,
  input  logic              data_rvalid_i,
  input  logic [31:0]       data_rdata_i,

  input  logic              start_i,
  output logic [1:0]        ready_o,
  input  logic [127:0]      key0_i,
  input  logic [127:0]      key1_i,
  input  logic [127:0]      plaintext0_i,
  input  logic [127:0]      plaintext1_i,
  output logic [1:0]        done_o,
  output logic [1:0][127:0] ciphertext0_o,
  output logic [1:0][127:0] ciphertext1_o,
  input  logic [31:0]       entropy_i,
  input  logic [63:0]       clearing0_i,
  input  logic [63:0]       clearing1_i,

  input  logic [77:0]       axi_i,
  output logic [239:0]      axi_o,
  input  logic [283:0]      unit_i,
  output logic [76:0]       unit_o,

  input  logic [65:0]       wishbone_i,
  output logic [2:0][106:0] wishbone_o,

  input  logic [147:0]      hac_i,
  output logic [207:0]      hac_o,

  output logic [1:0][102:0] obi_o,

  input  logic [263:0]      pqc_i,
  output logic [289:0]      pqc_o,

  input  logic [7:0]        a0_i,
  input  logic [7:0]        a1_i,
  input  logic [7:0]        b0_i,
  input  logic [7:0]        b1_i,
  input  logic [7:0]        z_i,
  output logic [7:0]        q0_o,
  output logic [7:0]        q1_o
);

  for (genvar option = 0; option < 2; option++) begin : gen_options
    zkne_core #(
      .Zkne(1'(option))
    ) u_zkne_core (
      .instr_req_o (instr_req_o[option]),
      .instr_addr_o(instr_addr_o[option]),
      .data_req_o  (data_req_o[option]),
      .data_addr_o (data_addr_o[option]),
      .data_we_o   (data_we_o[option]),
      .data_be_o   (data_be_o[option]),
      .data_wdata_o(data_wdata_o[option]),
      .*
    );

    opentitan_aes #(
      .Masked(1'(option))
    ) u_opentitan_aes (
      .ready_o      (ready_o[option]),
      .done_o       (done_o[option]),
      .ciphertext0_o(ciphertext0_o[option]),
      .ciphertext1_o(ciphertext1_o[option]),
      .*
    );
  end

  leakline_cryptrisc u_cryptrisc (.*);

  leakline_gf256 u_gf256 (.*);

  leakline_hac u_hac (.*);

  leakline_masked_alu u_masked_alu (.*);

  leakline_pqc u_pqc (.*);

  prim_dom_and #(.Width(8)) u_dom_and (.*);

endmodule
