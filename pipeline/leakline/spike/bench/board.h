// The memory and the registers that Spike's processor reaches.
#pragma once

#include <riscv/processor.h>
#include <riscv/simif.h>

#include <cstring>
#include <map>
#include <vector>

#include "files.h"
#include "fresh.h"
#include "runtime.h"
#include "tally.h"

class Board final : public simif_t {
 public:
  using Phase = runtime::Phase;
  using enum runtime::Phase;
  using enum runtime::Register;

  Board(Request& request, Tally& tally)
      : tally_{tally}, base_{request.one()}, size_{request.one()}, memory_{request.list<char>()} {
    memory_.resize(size_);
    debug_mmu = nullptr;
    config_.pmpregions = config_.trigger_count = 0;
  }

  Phase phase = kBooting;
  Fresh fresh;

  void attach(processor_t& processor) { harts_[0] = processor_ = &processor; }

  char* addr_to_mem(reg_t address) override { return address - base_ < size_ ? &memory_[address - base_] : nullptr; }

  bool mmio_load(reg_t address, size_t size, uint8_t* bytes) override {
    const uint32_t which = register_at(address, size, false);
    const uint32_t value = which == kRandom ? fresh.word() : 0;
    // With no cache, no input is ever stale and no output owed.
    if (which != kRandom && which != kInputAt && which != kOutputAt) fail(Fault::kAddress, address, false);
    std::memcpy(bytes, &value, size);
    return true;
  }

  bool mmio_store(reg_t address, size_t size, const uint8_t* bytes) override {
    const uint32_t which = register_at(address, size, true);
    uint32_t value = 0;
    std::memcpy(&value, bytes, size);
    switch (which) {
      case kReadyRegister: enter(kReady, Fault::kRestart); break;
      case kStart: enter(kStarted, Fault::kWindowOrder), tally_.begin(Tally::kWindow); break;
      case kStop: enter(kStopped, Fault::kWindowOrder), tally_.end(Tally::kWindow); break;
      case kExit:
        if (value != 0) throw Fault{Fault::kExit, value};
        enter(kExited, Fault::kNoWindow);
        break;
      case kTrapPc: trap_pc_ = value; break;
      case kTrapValue: break;
      case kTrapCause: throw Fault{Fault::kTrap, trap_pc_, value};
      default: fail(Fault::kAddress, address, true);
    }
    return true;
  }

  void proc_reset(unsigned) override {}
  const cfg_t& get_cfg() const override { return config_; }
  const std::map<size_t, processor_t*>& get_harts() const override { return harts_; }
  const char* get_symbol(uint64_t) override { return nullptr; }

  // Spike extends the sign of a 32-bit processor's addresses.
  reg_t address_mask() const { return ~reg_t{0} >> (64 - processor_->get_xlen()); }
  reg_t pc() const { return processor_->get_state()->pc & address_mask(); }

  [[noreturn]] void fail(Fault::Kind kind, uint64_t second = 0, uint64_t third = 0) const {
    throw Fault{kind, pc(), second, third};
  }

 private:
  uint32_t register_at(reg_t address, size_t size, bool writing) const {
    const uint32_t high = address >> 32;
    if (size > 4 || (high != 0 && high != UINT32_MAX)) fail(Fault::kAddress, address, writing);
    return address;
  }

  void enter(Phase next, Fault::Kind otherwise) {
    if (!runtime::advance(phase, next)) fail(otherwise);
  }

  Tally& tally_;
  const uint32_t base_, size_;
  std::vector<char> memory_;
  cfg_t config_;
  processor_t* processor_ = nullptr;
  std::map<size_t, processor_t*> harts_;
  uint32_t trap_pc_ = 0;
};
