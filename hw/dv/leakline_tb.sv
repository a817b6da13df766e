// Runs every test bench side by side. Each stops the simulation with $fatal at a mismatch.

module leakline_tb #(
  parameter int EveryOrder = 0  // Of the masked ALU. They take over a minute to build
);

  localparam int CycleLimit = 100_000;

  bit          clk_i = 1'b0;
  bit          rst_ni = 1'b1;
  logic [39:0] finished;

  always #5 clk_i = !clk_i;

  zkne_unit_tb u_zkne_unit (.clk_i, .finished_o(finished[0]));
  zkne_core_tb u_zkne_core (.clk_i, .rst_ni, .finished_o(finished[1]));
  opentitan_aes_tb #(.Masked(1'b0)) u_aes_plain (.clk_i, .rst_ni, .finished_o(finished[2]));
  opentitan_aes_tb #(.Masked(1'b1)) u_aes_masked (.clk_i, .rst_ni, .finished_o(finished[3]));
  prim_dom_and_tb u_dom_and (.clk_i, .rst_ni, .finished_o(finished[4]));
  cryptrisc_unit_tb u_cryptrisc_unit (.clk_i, .rst_ni, .finished_o(finished[5]));
  gf256_unit_tb u_gf256_unit (.clk_i, .finished_o(finished[6]));
  hac_engine_tb #(.Masked(1'b0)) u_hac_plain (.clk_i, .finished_o(finished[38]));
  hac_engine_tb #(.Masked(1'b1)) u_hac_masked (.clk_i, .finished_o(finished[39]));

  for (genvar order = 1; order <= 31; order++) begin : gen_orders
    if (EveryOrder != 0 || order inside {1, 2, 3, 5, 7, 16}) begin : gen_checked
      masked_alu_unit_tb #(.Order(order)) u_unit (.clk_i, .rst_ni, .finished_o(finished[6+order]));
    end else begin : gen_left_out
      assign finished[6+order] = 1'b1;
    end
  end

  initial begin
    // Flip-flops behind a gated clock are reset only by a falling edge of rst_ni.
    #1 rst_ni = 1'b0;
    repeat (2) @(negedge clk_i);
    rst_ni = 1'b1;

    for (int cycle = 0; !(&finished); cycle++) begin
      if (cycle == CycleLimit) $fatal(1, "timed out: finished is %b", finished);
      @(negedge clk_i);
    end
    $display("PASS");
    $finish;
  end

endmodule
