// A two-share AND of bytes (domain-oriented masking) behind valid/ready handshakes.
// Share 0 is in the low byte of each port. It takes 8 fresh bits in each cycle, and one cycle.
module masked_and (
  input  logic        clk_i,
  input  logic        rst_ni,
  input  logic [ 7:0] fresh_i,
  input  logic        in_valid_i,
  output logic        in_ready_o,
  input  logic [15:0] a_i,
  input  logic [15:0] b_i,
  output logic        out_valid_o,
  input  logic        out_ready_i,
  output logic [15:0] q_o
);
  logic [15:0] inner_q, cross_q;

  assign in_ready_o = !out_valid_o;
  assign q_o = inner_q ^ cross_q;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      {out_valid_o, inner_q, cross_q} <= '0;
    end else if (in_valid_i && in_ready_o) begin
      out_valid_o <= 1'b1;
      inner_q <= a_i & b_i;
      cross_q <= (a_i & {b_i[7:0], b_i[15:8]}) ^ {2{fresh_i}};
    end else if (out_ready_i) begin
      out_valid_o <= 1'b0;
    end
  end
endmodule
