// aes32esi and aes32esmi, from RISC-V's scalar cryptography extension Zkne, in one unit.
//
// Paper:      Leonel, Nunes and Moraes, "PPA Evaluation of Hardware Accelerated AES Algorithm
//             Using RISC-V ISE".
// Equations:  s = Sbox(byte bs of rs2)
//             aes32esi:  rd = rs1 ^ rol({0,   0, 0, s},   8*bs)
//             aes32esmi: rd = rs1 ^ rol({3*s, s, s, 2*s}, 8*bs)
// Latency:    combinational.
// Randomness: none. The unit is unmasked and leaks its operands.

module zkne_unit (
  input  logic        en_i,   // While low, no other input reaches the logic
  input  logic        mix_i,  // 1: aes32esmi, 0: aes32esi
  input  logic [1:0]  bs_i,
  input  logic [31:0] rs1_i,
  input  logic [31:0] rs2_i,
  output logic [31:0] rd_o    // Valid while en_i is high
);

  logic            mix;
  logic [1:0]      bs;
  logic [31:0]     rs1;
  logic [3:0][7:0] rs2;

  assign mix = mix_i & en_i;
  assign bs  = bs_i & {2{en_i}};
  assign rs1 = rs1_i & {32{en_i}};
  assign rs2 = rs2_i & {32{en_i}};

  logic [7:0]      once, twice;
  logic [3:0][7:0] column, rotated;

  zkne_sbox u_sbox (
    .data_i(rs2[bs]),
    .data_o(once)
  );

  assign twice  = {once[6:0], 1'b0} ^ (8'h1b & {8{once[7]}});
  assign column = mix ? {twice ^ once, once, once, twice} : {24'b0, once};

  for (genvar i = 0; i < 4; i++) begin : gen_rotate
    assign rotated[i] = column[2'(i) - bs];
  end

  assign rd_o = rs1 ^ rotated;

endmodule
