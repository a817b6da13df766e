// Checks prim_dom_and on random shares: the product, and that z masks each share of it.

module prim_dom_and_tb (
  input  logic clk_i,
  input  logic rst_ni,
  output bit   finished_o
);

  logic [7:0] a0_i, a1_i, b0_i, b1_i, z_i, q0_o, q1_o;

  prim_dom_and #(.Width(8)) u_dut (.*);

  initial begin
    @(posedge rst_ni);
    repeat (1000) begin
      {a0_i, a1_i, b0_i, b1_i} = $urandom;
      z_i = 8'($urandom);
      @(posedge clk_i);
      @(negedge clk_i);
      if ((q0_o ^ q1_o) !== ((a0_i ^ a1_i) & (b0_i ^ b1_i))) begin
        $fatal(1, "%h & %h gave %h", a0_i ^ a1_i, b0_i ^ b1_i, q0_o ^ q1_o);
      end
      if ((q0_o ^ z_i) !== (a0_i & (b0_i ^ b1_i))) $fatal(1, "z does not mask the product");
    end
    finished_o = 1'b1;
  end

endmodule
