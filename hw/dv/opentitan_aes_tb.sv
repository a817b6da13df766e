// Checks opentitan_aes on the examples of FIPS 197, appendices B and C.1, back to back and with
// fresh shares each time.

module opentitan_aes_tb #(
  parameter bit Masked = 1'b1
) (
  input  logic clk_i,
  input  logic rst_ni,
  output bit   finished_o
);

  logic         start_i, ready_o, done_o;
  logic [127:0] key0_i, key1_i, plaintext0_i, plaintext1_i, ciphertext0_o, ciphertext1_o;
  logic [31:0]  entropy_i;
  logic [63:0]  clearing0_i, clearing1_i;

  opentitan_aes #(.Masked(Masked)) u_dut (.*);

  function automatic logic [127:0] random_block();
    logic [127:0] block;
    for (int i = 0; i < 4; i++) block[32*i+:32] = $urandom;
    return block;
  endfunction

  always @(posedge clk_i) begin
    entropy_i                  <= $urandom;
    {clearing0_i, clearing1_i} <= random_block();
  end

  task automatic check(logic [127:0] key, logic [127:0] plaintext, logic [127:0] ciphertext);
    do @(negedge clk_i); while (!ready_o);
    key1_i       = random_block();
    plaintext1_i = random_block();
    key0_i       = Masked ? key ^ key1_i : key;
    plaintext0_i = Masked ? plaintext ^ plaintext1_i : plaintext;
    start_i      = 1'b1;
    @(negedge clk_i);
    start_i = 1'b0;

    while (!done_o) @(negedge clk_i);
    if ((ciphertext0_o ^ ciphertext1_o) !== ciphertext) begin
      $fatal(1, "key %h, plaintext %h gave %h, not %h", key, plaintext,
             ciphertext0_o ^ ciphertext1_o, ciphertext);
    end
    if (Masked && ciphertext1_o == '0) $fatal(1, "the ciphertext came out unmasked");
  endtask

  initial begin
    start_i = 1'b0;
    @(posedge rst_ni);
    repeat (4) begin
      check(128'h2b7e151628aed2a6abf7158809cf4f3c, 128'h3243f6a8885a308d313198a2e0370734,
            128'h3925841d02dc09fbdc118597196a0b32);
      check(128'h000102030405060708090a0b0c0d0e0f, 128'h00112233445566778899aabbccddeeff,
            128'h69c4e0d86a7b0430d8cdb78070b4c55a);
    end
    finished_o = 1'b1;
  end

endmodule
