// One register file behind each register bus. Each bus stalls as `stall` says, and flags a master's mistakes.
//
// 0x00-0x0c four words, 0x10 and 0x14 the XOR of words 0 and 2 and of 1 and 3, 0x18 a FIFO that hashes the
// bytes written to it, 0x1c a counter whose bit 4 sets some time after it is written, 0x20 an error, 0x24 no answer.

module file (
  input  logic        clk, rst_n, we,
  input  logic [7:0]  address,
  input  logic [31:0] wdata,
  input  logic [3:0]  lanes,
  output logic [31:0] rdata,
  output logic        error, silent
);
  logic [3:0][31:0] words_q;
  logic [31:0] hash_q, hash_d;
  logic [4:0] count_q;

  always_comb begin
    hash_d = hash_q;
    for (int n = 0; n < 4; n++) if (lanes[n]) hash_d = {hash_d[23:0], hash_d[31:24] ^ wdata[8*n+:8]};
    case (address)
      8'h10, 8'h14: rdata = words_q[{1'b0, address[2]}] ^ words_q[{1'b1, address[2]}];
      8'h18: rdata = hash_q;
      8'h1c: rdata = {27'h5a, count_q};
      default: rdata = words_q[address[3:2]];
    endcase
  end
  assign error = address == 8'h20;
  assign silent = address == 8'h24;

  always_ff @(posedge clk) begin
    if (!count_q[4]) count_q <= count_q + 1;
    if (we && address < 8'h10) words_q[address[3:2]] <= wdata;
    if (we && address == 8'h18) hash_q <= hash_d;
    if (we && address == 8'h1c) count_q <= {1'b0, wdata[3:0]};
    if (!rst_n) {words_q, hash_q, count_q} <= '0;
  end
endmodule

typedef struct packed {logic [3:0] instr_type; logic [6:0] cmd_intg, data_intg;} user_t;
typedef struct packed {
  logic a_valid; logic [2:0] a_opcode; logic [1:0] a_size; logic [31:0] a_address; logic [3:0] a_mask;
  logic [31:0] a_data; user_t a_user; logic d_ready;
} host_t;
typedef struct packed {logic d_valid; logic [31:0] d_data; logic d_error, a_ready;} device_t;

module peripherals (
  input  logic        clk, rst_n,
  input  logic [2:0]  stall,
  input  logic        PSEL, PENABLE, PWRITE,
  input  logic [7:0]  PADDR,
  input  logic [31:0] PWDATA,
  input  logic [3:0]  PSTRB,
  output logic [31:0] PRDATA,
  output logic        PREADY, PSLVERR,
  input  logic        s_awvalid, s_wvalid, s_bready, s_arvalid, s_rready,
  input  logic [7:0]  s_awaddr, s_araddr,
  input  logic [31:0] s_wdata,
  input  logic [3:0]  s_wstrb,
  output logic        s_awready, s_wready, s_bvalid, s_arready, s_rvalid,
  output logic [1:0]  s_bresp, s_rresp,
  output logic [31:0] s_rdata,
  input  logic        wb_cyc_i, wb_stb_i, wb_we_i, wp_cyc_i, wp_stb_i, wp_we_i,
  input  logic [7:2]  wb_adr_i, wp_adr_i,
  input  logic [31:0] wb_dat_i, wp_dat_i,
  input  logic [3:0]  wb_sel_i, wp_sel_i,
  output logic [31:0] wb_dat_o, wp_dat_o,
  output logic        wb_ack_o, wb_err_o, wp_ack_o, wp_err_o, wp_stall_o,
  input  host_t       tl_i,
  output device_t     tl_o
);
  // Only one bus is in use, and the others' inputs stay 0.
  logic we, error, silent;
  logic [7:0] address;
  logic [31:0] wdata, rdata, rdata_q;
  logic [3:0] lanes;
  file u_file (.*);

  logic set_up_q;
  always_ff @(posedge clk) set_up_q <= PSEL && !(PENABLE && PREADY);
  assign PREADY = PENABLE && !stall[0] && !silent;
  assign PSLVERR = error || !set_up_q || (!PWRITE && PSTRB != 0);
  assign PRDATA = PSEL && PREADY ? rdata : '0;

  logic aw_q, w_q, failed_q, axi_write;
  logic [7:0] awaddr_q;
  logic [35:0] w_data_q;
  assign {s_awready, s_wready, s_arready} = ~stall;
  assign axi_write = aw_q && w_q && !stall[0] && !silent;
  assign {s_bresp, s_rresp} = {2{failed_q, 1'b0}};
  assign s_rdata = s_rvalid ? rdata_q : '0;
  always_ff @(posedge clk) begin
    if (axi_write) {aw_q, w_q} <= '0;
    if (s_awvalid && s_awready) {aw_q, awaddr_q} <= {1'b1, s_awaddr};
    if (s_wvalid && s_wready) {w_q, w_data_q} <= {1'b1, s_wstrb, s_wdata};
    s_bvalid <= axi_write || (s_bvalid && !s_bready);
    s_rvalid <= (s_arvalid && s_arready && !silent) || (s_rvalid && !s_rready);
    failed_q <= error;
    rdata_q <= rdata;
  end

  logic classic, taken;
  assign classic = wb_cyc_i && wb_stb_i && !stall[0] && !silent;
  assign {wb_ack_o, wb_err_o} = {classic && !error, classic && error};
  assign wb_dat_o = wb_ack_o ? rdata : '0;
  assign wp_stall_o = stall[0];
  assign taken = wp_cyc_i && wp_stb_i && !wp_stall_o && !silent;
  assign wp_dat_o = wp_ack_o ? rdata_q : '0;
  always_ff @(posedge clk) {wp_ack_o, wp_err_o} <= {taken && !error, taken && error};

  // OpenTitan's inverted Hsiao codes, by the rows of their parity-check matrices.
  localparam logic [6:0][63:0] Command = {
    64'h01FBDDA769A46910, 64'h01F7BB56D5525488, 64'h01EF76CDB2C93244, 64'h01DEEE3B8E388E22,
    64'h01BDE1F87E0781E1, 64'h017C1FF801FF801F, 64'h0103FFF800007FFF};
  localparam logic [6:0][31:0] Data = {
    32'h98505586, 32'h2DCC624C, 32'hC2C1323B, 32'h31234ED1, 32'h413D89AA, 32'hDEBA8050, 32'h2606BD25};
  logic accepted, damaged, answer_q, damaged_q;
  always_comb begin
    damaged = tl_i.a_user.instr_type != 4'h9 || tl_i.a_size != 2 || (tl_i.a_opcode == 0 && tl_i.a_mask != '1);
    for (int n = 0; n < 7; n++) begin
      damaged |= ^{tl_i.a_data & Data[n], tl_i.a_user.data_intg[n], n[0]};
      damaged |= ^{64'({4'h9, tl_i.a_address, tl_i.a_opcode, tl_i.a_mask}) & Command[n], tl_i.a_user.cmd_intg[n], n[0]};
    end
  end
  assign accepted = tl_i.a_valid && !stall[0];
  assign tl_o = '{d_valid: answer_q, d_data: answer_q ? rdata_q : '0, d_error: failed_q || damaged_q, a_ready: !stall[0]};
  always_ff @(posedge clk) {answer_q, damaged_q} <= {(accepted && !silent) || (answer_q && !tl_i.d_ready), damaged};

  assign we = (PSEL && PREADY && PWRITE) || axi_write || (classic && wb_we_i) || (taken && wp_we_i)
      || (accepted && tl_i.a_opcode != 4);
  assign address = PADDR | (s_arvalid ? s_araddr : awaddr_q) | {wb_adr_i | wp_adr_i, 2'b0} | tl_i.a_address[7:0];
  assign wdata = PWDATA | w_data_q[31:0] | wb_dat_i | wp_dat_i | tl_i.a_data;
  assign lanes = PSTRB | w_data_q[35:32] | wb_sel_i | wp_sel_i | tl_i.a_mask;
endmodule
