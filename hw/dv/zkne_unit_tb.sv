// Checks zkne_unit on every S-box input, byte position and instruction, with the other bits random.

module zkne_unit_tb (
  input  logic clk_i,
  output bit   finished_o
);

  logic        en_i, mix_i;
  logic [1:0]  bs_i;
  logic [31:0] rs1_i, rs2_i, rd_o, expected;

  zkne_unit u_dut (.*);

  initial begin
    if (zkne_model_pkg::aes32(1'b0, 2'd0, '0, 32'h53) != 32'hed) $fatal(1, "the model is wrong");

    for (int i = 0; i < 4 * 2048; i++) begin
      @(negedge clk_i);
      en_i  = 1'b1;
      rs1_i = $urandom;
      rs2_i = $urandom;
      {mix_i, bs_i}    = i[10:8];
      rs2_i[8*bs_i+:8] = i[7:0];
      expected = zkne_model_pkg::aes32(mix_i, bs_i, rs1_i, rs2_i);
      #1;
      if (rd_o !== expected) begin
        $fatal(1, "mix %b, bs %0d, rs1 %h, rs2 %h gave %h, not %h", mix_i, bs_i, rs1_i, rs2_i,
               rd_o, expected);
      end

      en_i = 1'b0;
      #1;
      if (rd_o !== zkne_model_pkg::aes32(1'b0, '0, '0, '0)) begin
        $fatal(1, "an operand passed the gates: rd is %h", rd_o);
      end
    end
    finished_o = 1'b1;
  end

endmodule
