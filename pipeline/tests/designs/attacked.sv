// Designs for the attacks. The test writes sm4_sbox.

// PRESENT's S-box on both nibbles of plaintext ^ key, masked. No signal holds an unmasked value.
// It then idles for `delay` cycles.
module nibbles (
  input  logic       clk, rst_n, start,
  input  logic [7:0] p0, p1, k0, k1, mask,
  input  logic [1:0] delay,
  output logic [7:0] q0, q1,
  output logic       done
);
  localparam logic [15:0][3:0] Sbox = 64'h2174_8fe3_da09_b65c;
  logic [2:0] count;
  assign done = count == 1;
  always_ff @(posedge clk)
    if (!rst_n) {q0, q1, count} <= '0;
    else if (start) begin
      q0 <= {Sbox[4'((p0 ^ p1 ^ k0 ^ k1) >> 4)], Sbox[4'(p0 ^ p1 ^ k0 ^ k1)]} ^ mask;
      q1 <= mask;
      count <= 3'(delay) + 1;
    end else if (count > 1) count <= count - 1;
endmodule

module sm4_tau (input logic [3:0][7:0] in, output logic [3:0][7:0] out);
  for (genvar i = 0; i < 4; i++) begin : gen_sbox
    sm4_sbox u_sbox (.in(in[i]), .out(out[i]));
  end
endmodule

// One round a cycle, with the key schedule alongside.
module sm4 (
  input  logic         clk, rst_n, start,
  input  logic [127:0] key, plaintext,
  output logic [127:0] ciphertext,
  output logic         done
);
  function automatic logic [31:0] rol(logic [31:0] word, int by);
    return word << by | word >> 32 - by;
  endfunction

  logic [3:0][31:0] x, k;
  logic [31:0] constant, b, t, round_key;
  logic [5:0] round;
  logic busy;

  for (genvar i = 0; i < 4; i++) begin : gen_constant
    assign constant[31-8*i-:8] = 8'(7 * (4 * round + i));
  end
  sm4_tau u_key (.in(k[2] ^ k[1] ^ k[0] ^ constant), .out(t));
  assign round_key = k[3] ^ t ^ rol(t, 13) ^ rol(t, 23);
  sm4_tau u_data (.in(busy ? x[2] ^ x[1] ^ x[0] ^ round_key : '0), .out(b));
  assign done = round == 32;
  assign ciphertext = done ? {x[0], x[1], x[2], x[3]} : '0;

  always_ff @(posedge clk)
    if (!rst_n) {x, k, round, busy} <= '0;
    else if (start) {x, k, busy} <= {plaintext, key ^ 128'ha3b1bac6_56aa3350_677d9197_b27022dc, 1'b1};
    else if (busy) begin
      x <= {x[2:0], x[3] ^ b ^ rol(b, 2) ^ rol(b, 10) ^ rol(b, 18) ^ rol(b, 24)};
      k <= {k[2:0], round_key};
      round <= round + 1;
      busy <= round != 31;
    end
endmodule
