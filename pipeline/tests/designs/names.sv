// Every way in which a signal gets its name. A comment at the end of a line is that line's tag.
package types;
  typedef struct {logic [3:0] low, high;} pair_t;
  logic [3:0] shared;
  function automatic logic [3:0] flip(logic [3:0] x);
    return ~x;
  endfunction
endpackage

interface bus;
  logic [3:0] data;
  modport reader(input data);
endinterface

module leaf #(parameter int W = 2) (input clk, rst, input [W-1:0] d, output logic [W-1:0] q);
  always_ff @(posedge clk)
    if (rst) q <= '0;
    else q <= d;  // leaf
endmodule

module user (bus.reader port, output [3:0] y);
  assign y = ~port.data;  // user
endmodule

module users (bus.reader ports[2], output [3:0] y);
  user inner (ports[1], y);
endmodule

module top (  // top
    input clk, rst,
    input [3:0] a,  // input
    input [1:0] i,
    output [3:0] y, z, w,
    output logic [3:0] chosen, counter
);
  logic [3:0] mem[1:4];  // memory
  logic [3:0] grid[2][-1:1];
  logic [3:0] held, from_task;
  types::pair_t pairs[2];
  wire [3:0] \odd.name[0] = types::flip(a);  // escaped
  wire [3:0] _two__bars = a + 4'd1;  // bars

  bus one ();  // interface
  bus many[2] ();
  assign one.data = a ^ 4'd5;  // one
  assign many[0].data = a ^ 4'd6;
  assign many[1].data = a ^ 4'd7;  // many
  user first (one.reader, y);
  users second (many, w);

  leaf row[1:0] (  // row
      .clk, .rst,
      .d(a + 4'd2),  // pin
      .q(z)
  );

  for (genvar g = 0; g < 2; g++) begin : lane
    wire [3:0] sum = a + 4'(g + 3);  // lane
    leaf #(4) flop (.clk, .rst, .d(sum), .q());
  end
  if (1) begin
    wire [3:0] peek = ~lane[1].flop.q;  // unnamed
  end

  always @(posedge clk) begin : step  // block
    logic [3:0] t;
    t = a - 4'd1;  // local
    mem[1] <= t;  // first word
    mem[3] <= ~t;  // third word
    grid[0][1] <= t;
    grid[1][-1] <= ~t;  // grid
    pairs[1].low <= a;
    pairs[1].high <= ~a;  // member
  end

  always_ff @(posedge clk or posedge rst)
    if (rst) begin
      counter <= '0;
    end else if (i == 0) begin
      counter <= counter - 4'd1;
    end else if (i == 1) begin
      counter <= a;  // load
    end

  always_comb begin
    chosen = counter;
    if (i[0]) chosen = a & y;  // choice
  end

  always_latch if (i[1]) held = a;

  always_ff @(posedge clk) types::shared <= -a;  // package
  wire [3:0] from_package = ~types::shared;

  function [3:0] twice(input [3:0] x);
    reg [3:0] once;
    begin : body
      reg [3:0] again;
      once = x + 4'd1;  // static
      again = once * 4'd3;  // static in a block
      twice = again;
    end
  endfunction
  wire [3:0] from_function = twice(a);

  task automatic copy(input [3:0] from, output [3:0] to);
    to = from + y;
  endtask
  always_comb copy(a, from_task);  // task
endmodule
