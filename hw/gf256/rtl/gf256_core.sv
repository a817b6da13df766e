// VexRiscv (RV32IM with Zicsr, five stages, two caches of 4 KiB), with or without gfmul and gfmuli.
//
// Only the two Wishbone buses come out. The processor boots at address 0 and has no interrupts or
// bus errors. It offers the opcode custom-0 to the unit once bit 31 of CSR 0xBC0 is set.

module gf256_core #(
  parameter int unsigned Bytes = 1  // 1 or 4. With 0 there is no unit, and custom-0 gives 0
) (
  input  logic        clk_i,
  input  logic        rst_ni,

  output logic        ibus_cyc_o,
  output logic        ibus_stb_o,
  output logic [29:0] ibus_adr_o,
  output logic [2:0]  ibus_cti_o,
  input  logic        ibus_ack_i,
  input  logic [31:0] ibus_dat_i,

  output logic        dbus_cyc_o,
  output logic        dbus_stb_o,
  output logic [29:0] dbus_adr_o,
  output logic [2:0]  dbus_cti_o,
  output logic        dbus_we_o,
  output logic [3:0]  dbus_sel_o,
  output logic [31:0] dbus_dat_o,
  input  logic        dbus_ack_i,
  input  logic [31:0] dbus_dat_i
);

  // The unit answers in the cycle of the request, into a register of the processor's own.
  logic        cfu_valid, cfu_ready;
  logic [31:0] cfu_rs1, cfu_rs2, cfu_rd;

  VexRiscv u_cpu (
    .clk                                  (clk_i),
    .reset                                (!rst_ni),
    .externalResetVector                  ('0),
    .timerInterrupt                       (1'b0),
    .softwareInterrupt                    (1'b0),
    .externalInterruptArray               ('0),

    .CfuPlugin_bus_cmd_valid              (cfu_valid),
    .CfuPlugin_bus_cmd_ready              (cfu_ready),
    .CfuPlugin_bus_cmd_payload_function_id(),
    .CfuPlugin_bus_cmd_payload_inputs_0   (cfu_rs1),
    .CfuPlugin_bus_cmd_payload_inputs_1   (cfu_rs2),
    .CfuPlugin_bus_rsp_valid              (cfu_valid),
    .CfuPlugin_bus_rsp_ready              (cfu_ready),
    .CfuPlugin_bus_rsp_payload_outputs_0  (cfu_rd),

    .iBusWishbone_CYC                     (ibus_cyc_o),
    .iBusWishbone_STB                     (ibus_stb_o),
    .iBusWishbone_ADR                     (ibus_adr_o),
    .iBusWishbone_CTI                     (ibus_cti_o),
    .iBusWishbone_BTE                     (),
    .iBusWishbone_WE                      (),
    .iBusWishbone_SEL                     (),
    .iBusWishbone_DAT_MOSI                (),
    .iBusWishbone_ACK                     (ibus_ack_i),
    .iBusWishbone_DAT_MISO                (ibus_dat_i),
    .iBusWishbone_ERR                     (1'b0),

    .dBusWishbone_CYC                     (dbus_cyc_o),
    .dBusWishbone_STB                     (dbus_stb_o),
    .dBusWishbone_ADR                     (dbus_adr_o),
    .dBusWishbone_CTI                     (dbus_cti_o),
    .dBusWishbone_BTE                     (),
    .dBusWishbone_WE                      (dbus_we_o),
    .dBusWishbone_SEL                     (dbus_sel_o),
    .dBusWishbone_DAT_MOSI                (dbus_dat_o),
    .dBusWishbone_ACK                     (dbus_ack_i),
    .dBusWishbone_DAT_MISO                (dbus_dat_i),
    .dBusWishbone_ERR                     (1'b0)
  );

  // The unit takes only its own bytes.
  logic unused_operands;
  assign unused_operands = &{1'b0, cfu_rs1, cfu_rs2};

  if (Bytes > 0) begin : gen_unit
    gf256_unit #(
      .Bytes(Bytes)
    ) u_unit (
      .valid_i(cfu_valid),
      .instr_i(u_cpu.execute_INSTRUCTION),  // The port lacks the immediate's low five bits
      .rs1_i  (cfu_rs1[8*Bytes-1:0]),
      .rs2_i  (cfu_rs2[8*Bytes-1:0]),
      .rd_o   (cfu_rd)
    );
  end else begin : gen_no_unit
    assign cfu_rd = '0;
  end

endmodule
