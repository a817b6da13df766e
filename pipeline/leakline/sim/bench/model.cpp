#include "model.h"

#include <algorithm>
#include <cstring>
#include <list>

#include "Vtop.h"
#include "Vtop___024root.h"
#include "unpacked.h"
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
  // So that fill() is never due.
  static size_t padding() { return bufferInsertSize(); }

  void open(const Snapshot& snapshot) {
    m_cp = const_cast<uint8_t*>(snapshot.data());
    m_endp = m_cp + snapshot.size();
  }

 private:
  void fill() override {}
};

VerilatedContext* context;
Vtop* top;
VerilatedVcdC* vcd;
std::list<Unpacked> unpacked;

void seed_random_numbers(uint32_t seed) {
  context->randSeed(static_cast<int>(seed >> 1 | 1));  // Zero would ask for an arbitrary seed.
}

// A dump compares only the signals whose logic has run since the last one. A restore changes
// flip-flops behind its back, so without this the next trace would start from the last one's values.
template <typename Root>
void mark_all_active(Root& root) {
  if constexpr (requires { root.__Vm_traceActivity; }) {
    std::memset(&root.__Vm_traceActivity[0], 1, sizeof root.__Vm_traceActivity);
  }
}

}  // namespace

std::vector<Port> create(VerilatedVcdFile* waveform, std::span<char*> only) {
  context = new VerilatedContext;
  context->threads(1);
  context->traceEverOn(true);
  top = new Vtop{context, ""};
  vcd = new VerilatedVcdC{waveform};
  top->trace(vcd, 0);
  for (const char* path : only) vcd->dumpvars(1, path);
  vcd->open("");
#define PORT(name, width) Port{reinterpret_cast<uint8_t*>(&top->name), width},
#define UNPACKED(is_input, width, ...)                     \
  [] {                                                     \
    Unpacked& part = unpacked.emplace_back(is_input, width); \
    __VA_ARGS__                                            \
    return part.port();                                    \
  }(),
  return {
#include "ports.inc"
  };
#undef UNPACKED
#undef PORT
}

void eval() {
  for (Unpacked& port : unpacked) port.before_eval();
  top->eval();
  for (Unpacked& port : unpacked) port.after_eval();
}

void dump(uint64_t time) { vcd->dump(time); }
void flush() { vcd->flush(); }

Snapshot save() {
  Saver saver;
  saver << *top;
  saver.flush();
  saver.bytes.resize(saver.bytes.size() + Restorer::padding());
  return std::move(saver.bytes);
}

bool drew_random_numbers(uint32_t seed) {
  const uint64_t next = vl_rand64();
  seed_random_numbers(seed);
  return next != vl_rand64();
}

void restore(const Snapshot& snapshot, uint32_t seed) {
  static Restorer restorer;
  restorer.open(snapshot);
  restorer >> *top;
  seed_random_numbers(seed);
  for (Unpacked& port : unpacked) port.after_restore();
  eval();
  mark_all_active(*top->rootp);
}

}  // namespace model
