// Checks both sizes of gf256_unit on all 65,536 pairs in every byte, against logarithms.

module gf256_unit_tb (
  input  logic clk_i,
  output bit   finished_o
);

  localparam logic [31:0] Gfmul = 32'h0600000b, Gfmuli = 32'h0000700b, Registers = 32'h01ff8f80;

  logic            valid_i;
  logic [31:0]     instr_i;
  logic [3:0][7:0] rs1_i, rs2_i, one, four;

  gf256_unit #(.Bytes(1)) u_one (.rs1_i(rs1_i[0]), .rs2_i(rs2_i[0]), .rd_o(one), .*);
  gf256_unit #(.Bytes(4)) u_four (.rd_o(four), .*);

  logic [7:0] powers[255];
  int         logs  [256];

  function automatic logic [7:0] product(logic [7:0] a, logic [7:0] b);
    return a == 0 || b == 0 ? 8'h00 : powers[(logs[a]+logs[b])%255];
  endfunction

  task automatic check(logic [3:0][7:0] factors);
    logic [3:0][7:0] expected;
    foreach (expected[i]) expected[i] = product(rs1_i[i], factors[i]);
    #1;
    if (four !== expected || one !== 32'(expected[0])) begin
      $fatal(1, "%h on %h and %h gave %h and %h, not %h", instr_i, rs1_i, rs2_i, one, four, expected);
    end
  endtask

  initial begin
    automatic logic [7:0] power = 8'h01;
    foreach (powers[i]) begin
      powers[i]   = power;
      logs[power] = i;
      power ^= {power[6:0], 1'b0} ^ (power[7] ? 8'h1b : 8'h00);
    end
    if (product(8'h57, 8'h83) != 8'hc1) $fatal(1, "the model is wrong");  // FIPS 197, section 4.2

    for (int pair = 0; pair < 1 << 16; pair++) begin
      if (pair % 2 == 0) @(negedge clk_i);
      // Each byte goes through all pairs, in an order of its own.
      rs1_i   = {4{pair[15:8]}} ^ 32'h5ac33c00;
      rs2_i   = {4{pair[7:0]}} ^ 32'h96e11700;
      valid_i = 1'b1;
      instr_i = Gfmul | $urandom & Registers;
      check(rs2_i);

      instr_i = Gfmuli | $urandom & (Registers | 32'hf0000000);
      instr_i[27:20] = pair[7:0];
      rs2_i = $urandom;
      check({4{pair[7:0]}});

      // No other instruction, and none that is not valid, gives anything.
      valid_i = pair[1];
      instr_i = valid_i ? Gfmul ^ 32'h1 << (pair[2] ? 25 + pair % 7 : 12 + pair % 3) : Gfmul;
      check('0);
    end
    finished_o = 1'b1;
  end

endmodule
