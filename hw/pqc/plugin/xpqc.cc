// Spike's extension xpqc: vkeccak.vi, vmulq.vv and vmulq.vx, as ../instructions.md defines them.

#include <sys/syscall.h>  // Spike's headers use it without including it

#include <riscv/extension.h>

#include <string>
#include <vector>

#include "keccak.h"

namespace {

struct Encoding {
  uint32_t match, mask;
};
constexpr Encoding kKeccak = {0x0200302b, 0xfe00707f};
constexpr Encoding kMulqVV = {0x0400202b, 0xfc00707f};
constexpr Encoding kMulqVX = {0x0400602b, 0xfc00707f};

constexpr reg_t kGroup = 32;  // The elements that hold one Keccak state

void require(bool legal, insn_t insn) {
  if (!legal) throw trap_illegal_instruction(insn.bits());
}

// What all three demand: a vector unit that is on and configured, and aligned register groups.
void require_vectors(processor_t *p, insn_t insn, std::initializer_list<reg_t> registers) {
  require(p->any_vector_extensions() && p->get_state()->sstatus->enabled(SSTATUS_VS), insn);
  require(!p->VU.vill, insn);
  const reg_t group = p->VU.vflmul < 1 ? 1 : reg_t(p->VU.vflmul);
  for (const reg_t number : registers) require(number % group == 0, insn);
}

reg_t retire(processor_t *p, reg_t pc) {
  p->get_state()->sstatus->dirty(SSTATUS_VS);
  p->VU.vstart->write(0);
  return p->get_xlen() == 32 ? reg_t(int32_t(pc + 4)) : pc + 4;
}

reg_t vkeccak_vi(processor_t *p, insn_t insn, reg_t pc) {
  require_vectors(p, insn, {insn.rd(), insn.rs2()});
  vectorUnit_t &unit = p->VU;
  const reg_t rounds = insn.v_zimm5(), start = unit.vstart->read(), end = unit.vl->read();
  require(rounds >= 1 && rounds <= keccak::kRounds, insn);
  require(unit.vsew == 64 && unit.vlmax >= kGroup, insn);
  require(start % kGroup == 0 && end % kGroup == 0, insn);

  for (reg_t first = start; first < end; first += kGroup) {
    keccak::State state;
    for (reg_t i = 0; i < state.size(); i++) state[i] = unit.elt<uint64_t>(insn.rs2(), first + i);
    keccak::permute(state, rounds);
    for (reg_t i = 0; i < state.size(); i++) {
      unit.elt<uint64_t>(insn.rd(), first + i, true) = state[i];
    }
  }
  return retire(p, pc);
}

template <typename Element, int64_t kModulus, bool kScalar>
void multiply(processor_t *p, insn_t insn) {
  vectorUnit_t &unit = p->VU;
  for (reg_t i = unit.vstart->read(), end = unit.vl->read(); i < end; i++) {
    if (!insn.v_vm() && !unit.mask_elt(0, i)) continue;
    const Element factor =
        kScalar ? Element(p->get_state()->XPR[insn.rs1()]) : unit.elt<Element>(insn.rs1(), i);
    const int64_t rest = int64_t{unit.elt<Element>(insn.rs2(), i)} * factor % kModulus;
    unit.elt<Element>(insn.rd(), i, true) = Element(rest < 0 ? rest + kModulus : rest);
  }
}

template <bool kScalar>
reg_t vmulq(processor_t *p, insn_t insn, reg_t pc) {
  const reg_t vs1 = kScalar ? insn.rs2() : insn.rs1();
  require_vectors(p, insn, {insn.rd(), insn.rs2(), vs1});
  require(insn.v_vm() || (insn.rd() != 0 && insn.rs2() != 0 && vs1 != 0), insn);
  require(!kScalar || insn.rs1() < 16 || !p->extension_enabled('E'), insn);
  require(p->VU.vsew == 16 || p->VU.vsew == 32, insn);

  if (p->VU.vsew == 16) {
    multiply<int16_t, 3329, kScalar>(p, insn);
  } else {
    multiply<int32_t, 8380417, kScalar>(p, insn);
  }
  return retire(p, pc);
}

struct Operand : arg_t {
  using Show = std::string (*)(insn_t);
  explicit Operand(Show show) : show(show) {}
  std::string to_string(insn_t insn) const override { return show(insn); }
  Show show;
};
const Operand kVd([](insn_t insn) -> std::string { return vr_name[insn.rd()]; });
const Operand kVs2([](insn_t insn) -> std::string { return vr_name[insn.rs2()]; });
const Operand kVs1([](insn_t insn) -> std::string { return vr_name[insn.rs1()]; });
const Operand kRs1([](insn_t insn) -> std::string { return xpr_name[insn.rs1()]; });
const Operand kImmediate([](insn_t insn) { return std::to_string(insn.v_zimm5()); });
const Operand kMask([](insn_t insn) -> std::string { return insn.v_vm() ? "" : "v0.t"; });

// Spike wants a function for each base ISA, with and without its commit log.
insn_desc_t describe(Encoding code, insn_func_t run) {
  return {code.match, code.mask, run, run, run, run, run, run, run, run};
}

class Xpqc : public extension_t {
 public:
  const char *name() const override { return "xpqc"; }

  std::vector<insn_desc_t> get_instructions(const processor_t &) override {
    return {describe(kKeccak, vkeccak_vi), describe(kMulqVV, vmulq<false>),
            describe(kMulqVX, vmulq<true>)};
  }

  // A null operand makes the next one optional.
  std::vector<disasm_insn_t *> get_disasms(const processor_t *) override {
    return {
        new disasm_insn_t("vkeccak.vi", kKeccak.match, kKeccak.mask, {&kVd, &kVs2, &kImmediate}),
        new disasm_insn_t("vmulq.vv", kMulqVV.match, kMulqVV.mask,
                          {&kVd, &kVs2, &kVs1, nullptr, &kMask}),
        new disasm_insn_t("vmulq.vx", kMulqVX.match, kMulqVX.mask,
                          {&kVd, &kVs2, &kRs1, nullptr, &kMask}),
    };
  }
};

}  // namespace

REGISTER_EXTENSION(xpqc, [] { return new Xpqc; })
