// gfmul and gfmuli, on the low byte of a register or on all four.
//
// Paper:      Cui and Balasch, "Efficient Software Masking of AES through Instruction Set
//             Extensions".
// Equations:  gfmul:  byte i of rd = byte i of rs1 * byte i of rs2,  for i < Bytes
//             gfmuli: byte i of rd = byte i of rs1 * the immediate's low byte
//             The other bytes are 0, and so is rd for any other instruction.
// Latency:    combinational.
// Randomness: none. Masking is left to the software.

module gf256_unit #(
  parameter int unsigned Bytes = 1
) (
  input  logic                  valid_i,  // While low, the multipliers do not switch
  input  logic [31:0]           instr_i,
  input  logic [Bytes-1:0][7:0] rs1_i,
  input  logic [Bytes-1:0][7:0] rs2_i,
  output logic [31:0]           rd_o
);

  logic is_gfmul, is_gfmuli;

  assign is_gfmul  = valid_i && (instr_i & 32'hfe00707f) == 32'h0600000b;
  assign is_gfmuli = valid_i && (instr_i & 32'h0000707f) == 32'h0000700b;

  logic [Bytes-1:0][7:0] factors, products;

  for (genvar i = 0; i < Bytes; i++) begin : gen_bytes
    assign factors[i] = (rs2_i[i] & {8{is_gfmul}}) | (instr_i[27:20] & {8{is_gfmuli}});

    gf256_mul u_mul (
      .a_i      (rs1_i[i]),
      .b_i      (factors[i]),
      .product_o(products[i])
    );
  end

  assign rd_o = 32'(products);

endmodule
