// Checks masked_alu_unit on random instructions and stalls, against gates on the unshared bits.

module masked_alu_unit_tb
  import masked_alu_pkg::*;
#(
  parameter int unsigned Order = 1
) (
  input  logic clk_i,
  input  logic rst_ni,
  output bit   finished_o
);

  localparam int unsigned Shares = Order + 1, Slices = 32 / Shares;
  localparam op_e Ops[6] = '{OpAnd, OpOr, OpXor, OpNot, OpRandom, OpSeed};

  logic        advance_i = 1'b0, issue_i = 1'b0, busy_o, ready_o;
  op_e         op_i = OpXor;
  logic [31:0] a_i, b_i, result_o;

  // The clock stops at the end, so that the longer benches do not pay for this one.
  masked_alu_unit #(.Order(Order)) u_unit (.clk_i(clk_i && !finished_o), .*);

  function automatic logic [Slices-1:0] unshare(logic [31:0] word);
    for (int slice = 0; slice < Slices; slice++) unshare[slice] = ^word[slice*Shares+:Shares];
  endfunction

  function automatic logic [Slices-1:0] gate(op_e op, logic [Slices-1:0] a, logic [Slices-1:0] b);
    return op == OpAnd ? a & b : op == OpOr ? a | b : op == OpXor ? a ^ b : ~a;
  endfunction

  initial begin
    // Every bit of m.rand, and every share of a product of zeros, must take both values.
    automatic logic [31:0] random_ones = '0, random_zeros = '0, mask_ones = '0, mask_zeros = '0;
    repeat (3) @(negedge clk_i);

    for (int step = 0; step < 1000; step++) begin
      automatic op_e op = Ops[$urandom%6];
      automatic bit zeros = $urandom % 2 == 0 && op == OpAnd;
      automatic logic [31:0] a = zeros ? '0 : $urandom, b = zeros ? '0 : $urandom;
      {advance_i, issue_i, op_i, a_i, b_i} = {2'b11, op, a, b};
      @(negedge clk_i);
      {advance_i, a_i, b_i} = {1'b0, $urandom, $urandom};

      if (ready_o == (op inside {OpAnd, OpOr})) $fatal(1, "order %0d: %b's latency", Order, op);
      repeat (int'(!ready_o) + int'($urandom % 4 == 0)) @(negedge clk_i);
      if (!ready_o || !busy_o) $fatal(1, "order %0d: %b has no result", Order, op);

      if (op == OpRandom) begin
        {random_ones, random_zeros} |= {result_o, ~result_o};
      end else if (op != OpSeed) begin
        if (zeros) {mask_ones, mask_zeros} |= {result_o, ~result_o};
        if (unshare(result_o) !== gate(op, unshare(a), unshare(b)) ||
            result_o >> Slices * Shares != 0) begin
          $fatal(1, "order %0d: %b on %h and %h gave %h", Order, op, a, b, result_o);
        end
      end

      if ($urandom % 4 == 0) begin
        {advance_i, issue_i} = 2'b10;
        @(negedge clk_i);
        if (busy_o || !ready_o) $fatal(1, "order %0d: busy with nothing", Order);
      end
    end

    if (!(&{random_ones, random_zeros, mask_zeros}) || $countones(mask_ones) != Slices * Shares) begin
      $fatal(1, "order %0d: a bit that should be random is constant", Order);
    end
    finished_o = 1'b1;
  end

endmodule
