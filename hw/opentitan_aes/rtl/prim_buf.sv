// Binds OpenTitan's technology-independent prim_buf to its generic implementation.

module prim_buf (
  input  logic in_i,
  output logic out_o
);

  prim_generic_buf u_generic (
    .in_i,
    .out_o
  );

endmodule
