// Runs a random program on zkne_core and checks every store that it makes.
//
// Zkne instructions are mixed with whatever disturbs the eXtension interface: dependent neighbours,
// divisions and slow loads that stall EX, CSR reads that are offered and rejected, and jumps and
// fence.i that kill the instructions behind them. The program ends on aes32dsi, which must trap.

module zkne_core_tb (
  input  logic clk_i,
  input  logic rst_ni,
  output bit   finished_o
);

  localparam int          Steps          = 4000;
  localparam logic [31:0] HandlerAddress = 32'h80;
  localparam logic [31:0] LoadedWord     = 32'h1234_5678;  // What every load returns
  localparam logic [31:0] IllegalCause   = 32'd2;

  localparam logic [6:0] OpLoad = 7'h03, OpImm = 7'h13, OpStore = 7'h23, OpReg = 7'h33,
                         OpLui = 7'h37, OpSystem = 7'h73;
  localparam logic [11:0] CsrMtvec = 12'h305, CsrMcause = 12'h342, CsrMhartid = 12'hf14;
  localparam logic [31:0] FenceI = 32'h0000_100f;

  logic        instr_req_o, instr_gnt_i, instr_rvalid_i;
  logic        data_req_o, data_gnt_i, data_we_o, data_rvalid_i;
  logic [3:0]  data_be_o;
  logic [31:0] instr_addr_o, instr_rdata_i, data_addr_o, data_wdata_o, data_rdata_i;

  zkne_core #(.Zkne(1'b1)) u_dut (.*);

  logic [31:0] code[$];
  logic [31:0] expected_stores[$];
  logic [31:0] x[32];  // The registers after the code generated so far

  function automatic logic [31:0] jump(logic [10:0] forward);
    return {1'b0, forward[10:1], 9'b0, 5'd0, 7'h6f};
  endfunction

  function automatic logic [31:0] csr_read(logic [4:0] rd, logic [11:0] csr);
    return {csr, 5'd0, 3'b010, rd, OpSystem};
  endfunction

  function automatic void add_store(logic [4:0] rs);
    code.push_back({7'b0, rs, 5'd0, 3'b010, 5'b0, OpStore});
    expected_stores.push_back(x[rs]);
  endfunction

  // Few registers are used, so that most instructions depend on a recent one.
  function automatic void add_random_step();
    logic [4:0]  rd = 5'($urandom_range(5));
    logic [4:0]  rs1 = 5'($urandom_range(5));
    logic [4:0]  rs2 = 5'($urandom_range(5));
    logic [31:0] random = $urandom;
    logic        mix = random[0];
    logic [1:0]  bs = random[2:1];
    logic [31:0] aes32 = {bs, 3'b100, mix, 1'b1, rs2, rs1, 3'b000, rd, OpReg};
    int          choice = $urandom_range(15);

    case (choice)
      0: begin
        code.push_back({random[31:12], rd, OpLui});
        x[rd] = {random[31:12], 12'b0};
      end
      1: begin  // divu
        code.push_back({7'b1, rs2, rs1, 3'b101, rd, OpReg});
        x[rd] = x[rs2] == '0 ? '1 : x[rs1] / x[rs2];
      end
      2: begin  // lw
        code.push_back({12'b0, 5'd0, 3'b010, rd, OpLoad});
        x[rd] = LoadedWord;
      end
      3: begin
        code.push_back(csr_read(rd, CsrMhartid));
        x[rd] = '0;
      end
      4: begin
        code.push_back(jump(11'd8));
        code.push_back(aes32);
      end
      5: code.push_back(FenceI);
      6, 7, 8: add_store(rs1);
      default: begin
        code.push_back(aes32);
        x[rd] = zkne_model_pkg::aes32(mix, bs, x[rs1], x[rs2]);
      end
    endcase
    x[0] = '0;
  endfunction

  initial begin
    x = '{default: '0};

    // Jump over the trap handler, which stores mcause and stops.
    code.push_back(jump(11'(HandlerAddress + 12)));
    while (4 * code.size() < HandlerAddress) code.push_back('0);
    code.push_back(csr_read(5'd1, CsrMcause));
    code.push_back({7'b0, 5'd1, 5'd0, 3'b010, 5'b0, OpStore});
    code.push_back(jump('0));
    code.push_back({HandlerAddress[11:0], 5'd0, 3'b000, 5'd6, OpImm});
    code.push_back({CsrMtvec, 5'd6, 3'b001, 5'd0, OpSystem});

    repeat (Steps) add_random_step();

    code.push_back({7'b0010101, 5'd1, 5'd1, 3'b000, 5'd1, OpReg});  // aes32dsi
    expected_stores.push_back(IllegalCause);
  end

  // The instruction bus answers at once. The data bus delays grants and responses at random.
  int   responses_owed;
  logic grant, respond;

  assign instr_gnt_i   = 1'b1;
  assign data_gnt_i    = grant;
  assign data_rvalid_i = respond && responses_owed > 0;
  assign data_rdata_i  = LoadedWord;

  always @(posedge clk_i) begin
    instr_rvalid_i   <= rst_ni && instr_req_o;
    instr_rdata_i    <= code[instr_addr_o/4];
    {grant, respond} <= 2'($urandom);
    responses_owed   <= responses_owed + int'(data_req_o && data_gnt_i) - int'(data_rvalid_i);

    if (rst_ni && data_req_o && data_gnt_i && data_we_o) begin
      if (finished_o) $fatal(1, "a store followed the end of the program");
      if (data_wdata_o !== expected_stores[0]) begin
        $fatal(1, "stored %h, not %h, while fetching from %h", data_wdata_o, expected_stores[0],
               instr_addr_o);
      end
      void'(expected_stores.pop_front());
      finished_o <= expected_stores.size() == 0;
    end
  end

endmodule
