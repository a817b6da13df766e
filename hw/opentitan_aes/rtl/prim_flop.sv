// Binds OpenTitan's technology-independent prim_flop to its generic implementation.

module prim_flop #(
  parameter int               Width      = 1,
  parameter logic [Width-1:0] ResetValue = '0
) (
  input  logic             clk_i,
  input  logic             rst_ni,
  input  logic [Width-1:0] d_i,
  output logic [Width-1:0] q_o
);

  prim_generic_flop #(
    .Width     (Width),
    .ResetValue(ResetValue)
  ) u_generic (
    .clk_i,
    .rst_ni,
    .d_i,
    .q_o
  );

endmodule
