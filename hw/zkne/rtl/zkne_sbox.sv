// The forward AES S-box of FIPS 197, combinational and unmasked.
//
// It inverts in the tower field GF((2^4)^2), which takes fewer gates than a table:
//
//   GF(2^4)     = GF(2)[x] / (x^4 + x + 1)
//   GF((2^4)^2) = GF(2^4)[y] / (y^2 + y + Lambda)
//   1 / (h*y + l) = (h*y + h + l) / (Lambda*h^2 + h*l + l^2)
//
// The isomorphism sends the AES field's element 0x02 to 0x50. Of all choices of Lambda and that
// image, this one has the fewest ones in its two matrices.

module zkne_sbox (
  input  logic [7:0] data_i,
  output logic [7:0] data_o
);

  // A matrix over GF(2), by columns: element i is the image of bit i.
  typedef logic [7:0][7:0] matrix_t;

  localparam logic [3:0] Lambda  = 4'ha;
  localparam matrix_t    ToTower = 64'hd3_42_93_48_28_27_50_01;
  // The way back to the AES field, followed by the linear part of the S-box's affine map.
  localparam matrix_t    FromTower      = 64'h05_6c_65_52_9d_ad_ab_1f;
  localparam logic [7:0] AffineConstant = 8'h63;
  // Element i is 1/i in GF(2^4), with 0 for 0.
  localparam logic [15:0][3:0] Gf16Inverse = 64'h834a_5c2f_67bd_e910;

  function automatic logic [7:0] transform(matrix_t columns, logic [7:0] operand);
    logic [7:0] image = '0;
    for (int i = 0; i < 8; i++) image ^= columns[i] & {8{operand[i]}};
    return image;
  endfunction

  function automatic logic [3:0] gf16_mul(logic [3:0] a, logic [3:0] b);
    logic [6:0] product = '0;
    for (int i = 0; i < 4; i++) product ^= {3'b0, a & {4{b[i]}}} << i;
    return product[3:0] ^ {1'b0, product[6:4]} ^ {product[6:4], 1'b0};
  endfunction

  logic [3:0] high, low, norm, norm_inverse;
  logic [7:0] inverse;

  assign {high, low}  = transform(ToTower, data_i);
  assign norm         = gf16_mul(gf16_mul(high, high), Lambda) ^ gf16_mul(high ^ low, low);
  assign norm_inverse = Gf16Inverse[norm];
  assign inverse      = {gf16_mul(high, norm_inverse), gf16_mul(high ^ low, norm_inverse)};
  assign data_o       = transform(FromTower, inverse) ^ AffineConstant;

endmodule
