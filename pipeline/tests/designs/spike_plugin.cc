// custom-0, by funct3: 0 adds rs1, rs2 and the number of earlier calls. The others misbehave.
#include <riscv/extension.h>

#include <cstdlib>
#include <stdexcept>

#include "spike_plugin.h"

static reg_t execute(processor_t* processor, insn_t insn, reg_t pc) {
  static reg_t calls = 0;
  auto& x = processor->get_state()->XPR;
  switch (insn.funct3()) {
    case 0: x.write(insn.rd(), x[insn.rs1()] + x[insn.rs2()] + calls++); return pc + 4;
    case 1: return *reinterpret_cast<volatile reg_t*>(x[0]);
    case 2: throw std::runtime_error{"out of luck"};
    case 3: std::exit(0);
    default: throw trap_illegal_instruction{insn.bits()};
  }
}

struct Tally : extension_t {
  const char* name() const override { return "xtally"; }
  std::vector<disasm_insn_t*> get_disasms(const processor_t*) override { return {}; }
  std::vector<insn_desc_t> get_instructions(const processor_t&) override {
    return {{kMatch, kMask, execute, execute, execute, execute, execute, execute, execute, execute}};
  }
};

REGISTER_EXTENSION(xtally, [] { return new Tally; })
