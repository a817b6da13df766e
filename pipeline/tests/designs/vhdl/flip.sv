module flip #(parameter int MASK = 0, parameter NAME = "no") (
  input  logic [3:0] d,
  output logic [3:0] q
);
  XOR_constant #(.Width(4), .Amount(MASK), .Active(NAME == "on")) u_Xor (.D(d), .Q(q));
endmodule
