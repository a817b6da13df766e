#include "model.h"

#include <algorithm>
#include <cstring>

#include "Vtop.h"
#include "Vtop___024root.h"
#include "verilated_save.h"
#include "verilated_vcd_c.h"

namespace model {
namespace {

class Saver final : public VerilatedSerialize {
 public:
  std::vector<uint8_t> bytes;

  void flush() override {
    bytes.insert(bytes.end(), m_bufp, m_cp);
    m_cp = m_bufp;
  }
};

// Reads straight from the snapshot instead of the base class's buffer.
class Restorer final : public VerilatedDeserialize {
 public:
  explicit Restorer(std::vector<uint8_t> bytes) : bytes_{std::move(bytes)} {
    bytes_.resize(bytes_.size() + bufferInsertSize());  // So that fill() is never due.
    m_endp = bytes_.data() + bytes_.size();
  }
  void rewind() { m_cp = bytes_.data(); }

 private:
  void fill() override {}
  std::vector<uint8_t> bytes_;
};

VerilatedContext* context;
Vtop* top;
VerilatedVcdC* vcd;
Restorer* snapshot;

// A dump compares only the signals whose logic has run since the last one. A restore changes
// flip-flops behind its back, so without this the next trace would start from the last one's values.
template <typename Root>
void mark_all_active(Root& root) {
  if constexpr (requires { root.__Vm_traceActivity; }) {
    std::memset(&root.__Vm_traceActivity[0], 1, sizeof root.__Vm_traceActivity);
  }
}

}  // namespace

std::vector<Port> create(VerilatedVcdFile* waveform) {
  context = new VerilatedContext;
  context->threads(1);
  context->traceEverOn(true);
  top = new Vtop{context, ""};
  vcd = new VerilatedVcdC{waveform};
  top->trace(vcd, 0);
  vcd->open("");
#define PORT(name, width) Port{reinterpret_cast<uint8_t*>(&top->name), width},
  return {
#include "ports.inc"
  };
#undef PORT
}

void eval() { top->eval(); }
void dump(uint64_t time) { vcd->dump(time); }
void flush() { vcd->flush(); }

void save() {
  Saver saver;
  saver << *top;
  saver.flush();
  snapshot = new Restorer{std::move(saver.bytes)};
}

void restore(uint32_t seed) {
  snapshot->rewind();
  *snapshot >> *top;
  context->randSeed(static_cast<int>(seed >> 1 | 1));  // Zero would ask for an arbitrary seed.
  top->eval();
  mark_all_active(*top->rootp);
}

}  // namespace model
