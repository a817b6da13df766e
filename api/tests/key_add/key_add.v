// Adds a key to a byte, in the clear.
module plain_key_add (
    input clk, input rst_n, input [7:0] data, key, output reg [7:0] q
);
  always @(posedge clk) q <= rst_n ? data ^ key : 8'h00;
endmodule

// The same on two shares that never meet, a cycle slower.
module masked_key_add (
    input clk, input rst_n, input [7:0] data0, data1, key0, key1, output reg [7:0] q0, q1
);
  reg [7:0] sum0, sum1;
  always @(posedge clk) begin
    {sum0, sum1} <= rst_n ? {data0 ^ key0, data1 ^ key1} : 16'h0000;
    {q0, q1} <= rst_n ? {sum0, sum1} : 16'h0000;
  end
endmodule
