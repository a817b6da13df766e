// Ports of every type. Each output is computed from parts of the inputs, so a bit in the wrong place shows.

package typed_pkg;
  typedef enum logic [1:0] {Forward = 2'b01, Inverse = 2'b10} op_e;
  typedef struct packed {logic valid; op_e op; logic [1:0][3:0] data; logic [0:2] rising; logic [7:4] high;} req_t;
  typedef struct {logic [4:0] tag; req_t req; logic [2:0] row[2]; logic [69:0] wide;} box_t;
  typedef struct packed {logic rst_n, clk, spare;} control_t;
  typedef union packed {logic [7:0] whole; struct packed {logic [3:0] x, y;} halves;} both_t;
endpackage

module typed import typed_pkg::*; (
  input  control_t        control_i,
  input  op_e             op_i,
  input  req_t            req_i[2],
  input  box_t            box_i,
  input  both_t           both_i,
  input  logic [7:0]      key_i[2],
  input  logic [7:0]      noise_i[1:2],
  input  logic [3:0]      grid_i[3:1][0:1],
  input  logic [1:0][7:0] pair_i,
  output box_t            box_o,
  output logic [7:0]      key_o[1:0],
  output logic [7:0]      picked_o[4],
  output op_e             op_o
);
  logic [7:0] joined_q, masked_q;

  always_ff @(posedge control_i.clk or negedge control_i.rst_n) begin
    if (!control_i.rst_n) op_o <= Forward;
    else op_o <= op_i;
  end

  always_ff @(posedge control_i.clk) begin
    key_o[0] <= key_i[0];
    key_o[1] <= key_i[1];
    masked_q <= key_i[0] ^ noise_i[2];
    joined_q <= req_i[1].valid ? masked_q ^ key_i[1] : '0;
  end

  assign box_o.tag = box_i.tag + 1;
  assign box_o.req = req_i[1];
  assign box_o.row[0] = box_i.row[1];
  assign box_o.row[1] = {box_i.req.rising[0], box_i.req.high[5:4]};
  assign box_o.wide = ~box_i.wide;
  assign picked_o[0] = {grid_i[3][0], grid_i[1][1]};
  assign picked_o[1] = req_i[0].op == Inverse ? {req_i[0].data[0], req_i[0].data[1]} : '0;
  assign picked_o[2] = pair_i[1] ^ {both_i.halves.y, both_i.halves.x};
  assign picked_o[3] = joined_q;
endmodule
