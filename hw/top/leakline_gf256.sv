// VexRiscv for leakline_designs: without a unit, and with each of the two.

module leakline_gf256 (
  input  logic              clk_i,
  input  logic              rst_ni,
  input  logic [65:0]       wishbone_i,
  output logic [2:0][106:0] wishbone_o
);

  logic        ibus_ack_i, dbus_ack_i;
  logic [31:0] ibus_dat_i, dbus_dat_i;

  assign {ibus_ack_i, ibus_dat_i, dbus_ack_i, dbus_dat_i} = wishbone_i;

  for (genvar size = 0; size < 3; size++) begin : gen_sizes
    logic        ibus_cyc_o, ibus_stb_o, dbus_cyc_o, dbus_stb_o, dbus_we_o;
    logic [2:0]  ibus_cti_o, dbus_cti_o;
    logic [3:0]  dbus_sel_o;
    logic [29:0] ibus_adr_o, dbus_adr_o;
    logic [31:0] dbus_dat_o;

    gf256_core #(.Bytes(size * size)) u_core (.*);

    assign wishbone_o[size] = {
      ibus_cyc_o, ibus_stb_o, ibus_adr_o, ibus_cti_o,
      dbus_cyc_o, dbus_stb_o, dbus_adr_o, dbus_cti_o, dbus_we_o, dbus_sel_o, dbus_dat_o
    };
  end

endmodule
