// AND, OR, XOR and NOT on slices, each of which is the Order + 1 shares of one bit.
//
// AND is an HPC3 gadget. NOT inverts share 0, and OR is the AND with a NOT on all three sides.
// Each is PINI under glitches, so any circuit of them has the same order.
//
// Latency:    none for XOR and NOT. For AND and OR, hold the inputs for one more cycle.
// Randomness: Order * (Order + 1) fresh bits a cycle for each slice.

module masked_alu_slices
  import masked_alu_pkg::*;
#(
  parameter  int unsigned Order  = 1,
  parameter  int unsigned Slices = 1,
  localparam int unsigned Shares = Order + 1,
  localparam int unsigned Masks  = Order * Shares
) (
  input  logic                          clk_i,
  input  op_e                           op_i,
  input  logic [Slices-1:0][Shares-1:0] a_i,
  input  logic [Slices-1:0][Shares-1:0] b_i,
  input  logic [Slices-1:0][Masks-1:0]  random_i,
  output logic [Slices-1:0][Shares-1:0] z_o
);

  localparam logic [Slices*Shares-1:0] Ones = {Slices{Shares'(1)}};

  logic [Slices-1:0][Shares-1:0] inversion, a, b, product;

  assign inversion = op_i == OpOr ? Ones : '0;
  assign a         = a_i ^ inversion;
  assign b         = b_i ^ inversion;

  // The gadget takes each share and each mask of all slices together.
  logic [Shares-1:0][Slices-1:0] a_shares, b_shares, product_shares;
  logic [Masks-1:0][Slices-1:0]  masks;

  for (genvar slice = 0; slice < Slices; slice++) begin : gen_slices
    for (genvar share = 0; share < Shares; share++) begin : gen_shares
      assign a_shares[share][slice] = a[slice][share];
      assign b_shares[share][slice] = b[slice][share];
      assign product[slice][share]  = product_shares[share][slice];
    end
    for (genvar mask = 0; mask < Masks; mask++) begin : gen_masks
      assign masks[mask][slice] = random_i[slice][mask];
    end
  end

  // It rests during other instructions, as m.rand hands the same bits to software.
  prim_hpc3_mul #(
    .Shares(Shares),
    .Width (Slices)
  ) u_and (
    .clk_i,
    .active_i({Shares{multiplies(op_i)}}),
    .a_i     (a_shares),
    .b_i     (b_shares),
    .random_i(masks),
    .z_o     (product_shares),
    .a_o     (),
    .b_o     ()
  );

  assign z_o = multiplies(op_i) ? product ^ inversion : a_i ^ (op_i == OpNot ? Ones : b_i);

endmodule
