// The masked instructions. All are of format R, in custom-0, with a funct7 of zero.

package masked_alu_pkg;

  // Their funct3. Those that the base ISA has too have the same one there.
  typedef enum logic [2:0] {
    OpNot    = 3'b001,  // m.not  rd, rs1
    OpRandom = 3'b010,  // m.rand rd
    OpSeed   = 3'b011,  // m.seed rs1
    OpXor    = 3'b100,  // m.xor  rd, rs1, rs2
    OpOr     = 3'b110,  // m.or   rd, rs1, rs2
    OpAnd    = 3'b111   // m.and  rd, rs1, rs2
  } op_e;

  // A register field that an instruction does not use must be zero.
  function automatic logic is_masked(logic [31:0] instr);
    if (instr[6:0] != 7'h0b || instr[31:25] != '0) return 1'b0;
    case (instr[14:12])
      OpXor, OpOr, OpAnd: return 1'b1;
      OpNot:              return instr[24:20] == '0;
      OpRandom:           return instr[24:15] == '0;
      OpSeed:             return instr[24:20] == '0 && instr[11:7] == '0;
      default:            return 1'b0;
    endcase
  endfunction

  // Whether it takes the gadget, and so a second cycle.
  function automatic logic multiplies(op_e op);
    return op == OpAnd || op == OpOr;
  endfunction

endpackage
