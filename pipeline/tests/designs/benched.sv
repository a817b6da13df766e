// Several gadgets in one top, so that one build serves every test of a cocotb bench.
module benched #(parameter int Depth = 1) (
  input clk, slow_clk, rst_n, mode,
  input [3:0] a0, a1, b0, b1, z, d, e, late_d, slow_d,
  input [7:0] m,
  input [79:0] wide,
  input [1:0][3:0] pair,
  input [0:3] rising,
  input [3:0] row [2],
  output [19:0] flat,
  output [3:0] q0, q1, y, picked,
  output reg [3:0] late_q, slow_q,
  output reg [79:0] wide_q
);
  assign flat = {pair, rising, row[0], row[1]};
  dom u_dom (.*);
  handover u_handover (.*);
  turn u_turn (.*);
  always @(negedge clk) late_q <= late_d;
  always @(posedge slow_clk) slow_q <= slow_d;
  always @(posedge clk) wide_q <= wide;
endmodule

module dom (input clk, rst_n, input [3:0] a0, a1, b0, b1, z, output [3:0] q0, q1);
  reg [3:0] inner0, inner1, cross0, cross1;
  always @(posedge clk) begin
    {inner0, inner1} <= rst_n ? {a0 & b0, a1 & b1} : 0;
    {cross0, cross1} <= rst_n ? {(a0 & b1) ^ z, (a1 & b0) ^ z} : 0;
  end
  assign {q0, q1} = {inner0 ^ cross0, inner1 ^ cross1};
endmodule

// Sound if e drops in the very edge at which d reaches the register.
module handover (input clk, input [3:0] d, e, output [3:0] y);
  reg [3:0] q;
  always @(posedge clk) q <= d;
  assign y = q & e;
endmodule

// Goes from one half of m to the other, and so leaks. It passes through 0 if m changes late.
module turn (input clk, mode, input [7:0] m, output [3:0] picked);
  reg second;
  always @(posedge clk) second <= mode;
  assign picked = second ? m[7:4] : m[3:0];
endmodule
