// AES encryption with a key of any size, made of zkne_model_pkg's steps.

package hac_model_pkg;
  import zkne_model_pkg::aes32;

  function automatic logic [3:0][31:0] encrypt(logic [31:0] key[$], logic [3:0][31:0] block);
    int          size = key.size(), rounds = size + 6;
    logic [31:0] words[$] = key;
    logic [7:0]  constant = 8'h01;

    for (int i = size; i < 4 * (rounds + 1); i++) begin
      logic [31:0] word = words[i-size], last = words[i-1];
      if (i % size == 0) begin
        last     = {last[7:0], last[31:8]};
        word    ^= 32'(constant);
        constant = zkne_model_pkg::gf256_mul(constant, 8'h02);
      end
      if (i % size == 0 || size == 8 && i % 4 == 0) begin
        for (int row = 0; row < 4; row++) word = aes32(1'b0, 2'(row), word, last);
      end else begin
        word ^= last;
      end
      words.push_back(word);
    end

    foreach (block[c]) block[c] ^= words[c];
    for (int round = 1; round <= rounds; round++) begin
      logic [3:0][31:0] next;
      foreach (next[c]) begin
        next[c] = words[4*round+c];
        for (int row = 0; row < 4; row++) begin
          next[c] = aes32(round < rounds, 2'(row), next[c], block[(c+row)%4]);
        end
      end
      block = next;
    end
    return block;
  endfunction

endpackage
