// q = a & b, on two shares of each. It computes the right answer, and it leaks.
module masked_and (
  input  logic       clk_i,
  input  logic [3:0] a0_i, a1_i,
  input  logic [3:0] b0_i, b1_i,
  input  logic [3:0] rand_i,
  output logic [3:0] q0_o, q1_o
);
  logic [3:0] sum0, sum1;

  assign sum0 = (a0_i & b0_i) ^ (a0_i & b1_i);
  assign sum1 = (a1_i & b1_i) ^ (a1_i & b0_i);

  always_ff @(posedge clk_i) begin
    q0_o <= sum0 ^ rand_i;
    q1_o <= sum1 ^ rand_i;
  end
endmodule
