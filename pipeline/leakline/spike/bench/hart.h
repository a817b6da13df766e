// Takes the place of processor_t::step, which can count by address only on its slow path. Spike
// still decodes and executes every instruction, and takes every trap.
#pragma once

#include <riscv/mmu.h>
#include <riscv/processor.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "board.h"
#include "files.h"
#include "tally.h"

// What wfi throws. Spike does not install the header that declares it.
class wait_for_interrupt_t {};

class Hart {
 public:
  Hart(Request& request, Board& board, Tally& tally, processor_t& processor)
      : board_{board},
        tally_{tally},
        processor_{processor},
        state_{*processor.get_state()},
        limit_{request.one<uint64_t>()},
        lowest_{request.one()},
        markers_{request.list<Marker>()} {
    for (const auto& [bucket, flow] : request.list<Place>()) slots_.push_back({.bucket = bucket, .flow = flow});
    for (const Marker& marker : markers_) {
      if (const reg_t index = (marker.address - lowest_) / 2; index < slots_.size()) slots_[index].marked = true;
    }
  }

  uint64_t retired() const { return retired_; }

  void run_until(Board::Phase phase) {
    while (board_.phase != phase) {
      try {
        execute(phase);
      } catch (trap_t& trap) {
        take(trap);
      } catch (wait_for_interrupt_t&) {  // No device could end the wait, so it is a nop.
        retire(slots_[(last_ - lowest_) / 2]);
        settle();
      }
    }
  }

 private:
  // leakline/spike/buckets.py numbers them so.
  enum Flow : uint32_t { kNext, kJump, kCall, kIndirect, kNoCode };
  // What an instruction returns in place of an address, when it needs the counters to be current.
  enum Serialise : reg_t { kBefore = 3, kAfter = 5 };

  // One for every two bytes of code.
  struct Place {
    uint32_t bucket;
    Flow flow;
  };
  struct Slot {
    insn_func_t execute = nullptr;
    insn_t instruction{0};
    uint32_t bucket;
    Flow flow;
    uint8_t length = 0;
    bool marked = false;
  };

  void execute(Board::Phase until) {
    const reg_t mask = board_.address_mask();
    for (reg_t pc = state_.pc; board_.phase != until; state_.pc = pc) {
      const reg_t address = pc & mask, index = (address - lowest_) / 2;
      if (index >= slots_.size()) [[unlikely]] throw Fault{Fault::kNoCode, last_, address};
      if (retired_ >= limit_) [[unlikely]] board_.fail(Fault::kLimit);
      Slot& slot = slots_[index];
      if (!slot.execute) [[unlikely]] decode(slot, address);
      if (slot.marked) [[unlikely]] mark(address);
      last_ = address;
      reg_t next = slot.execute(&processor_, slot.instruction, pc);
      if (next & 1) [[unlikely]] {
        next = serialise(slot, next);
      } else {
        retire(slot);
      }
      passes_ = address + slot.length;
      if (slot.flow != kNext) follow(slot.flow, next & mask);
      pc = next;
    }
  }

  void retire(const Slot& slot) { ++tally_.counts[slot.bucket], ++retired_; }

  void follow(Flow flow, reg_t target) {
    if (flow == kCall) tally_.call(passes_);
    passes_ = flow == kCall || (flow == kIndirect && tally_.returns_to(target)) ? target : kNowhere;
  }

  [[gnu::noinline]] void decode(Slot& slot, reg_t address) {
    if (slot.flow == kNoCode) throw Fault{Fault::kNoCode, last_, address};
    auto [function, instruction] = processor_.get_mmu()->load_insn(state_.pc);
    slot.execute = function, slot.instruction = instruction, slot.length = instruction.length();
    if ((instruction.bits() & MASK_FENCE_I) == MATCH_FENCE_I) {
      fence_ = function;  // It is made to serialise, which forgets what was decoded.
      slot.execute = [](processor_t* processor, insn_t fence, reg_t pc) -> reg_t {
        if (const reg_t next = fence_(processor, fence, pc); next != kAfter) processor->get_state()->pc = next;
        return kAfter;
      };
    }
  }

  [[gnu::noinline]] void mark(reg_t address) {
    if (board_.phase == Board::kBooting) return;
    tally_.mark(std::ranges::equal_range(markers_, address, {}, &Marker::address), passes_ == address);
  }

  // Returns the next address.
  [[gnu::noinline]] reg_t serialise(Slot& slot, reg_t next) {
    settle();
    if (next == kBefore) {
      state_.serialized = true;
      next = slot.execute(&processor_, slot.instruction, state_.pc);
    }
    if (next != kAfter) state_.pc = next;
    retire(slot);
    settle();
    if ((slot.instruction.bits() & MASK_FENCE_I) == MATCH_FENCE_I) {
      for (Slot& each : slots_) each.execute = nullptr;
    }
    processor_.take_pending_interrupt();
    return state_.pc;
  }

  // Brings minstret and mcycle up to date.
  void settle() {
    const reg_t count = retired_ - std::exchange(settled_, retired_), stopped = state_.mcountinhibit->read();
    state_.minstret->bump(stopped & MCOUNTINHIBIT_IR ? 0 : count);
    state_.mcycle->bump(stopped & MCOUNTINHIBIT_CY ? 0 : count);
  }

  void take(trap_t& trap) {
    // With no handler, or a handler that traps at once, the firmware could never say what happened.
    const reg_t handler = state_.mtvec->read() & board_.address_mask() & ~reg_t{3};
    if (handler == 0 || handler == board_.pc()) board_.fail(Fault::kTrap, trap.cause());
    settle();
    state_.serialized = false;
    processor_.take_trap(trap, state_.pc);
    passes_ = kNowhere;
  }

  static constexpr reg_t kNowhere = 1;
  static inline insn_func_t fence_;

  Board& board_;
  Tally& tally_;
  processor_t& processor_;
  state_t& state_;
  const uint64_t limit_;
  const reg_t lowest_;
  const std::vector<Marker> markers_;  // By address.
  std::vector<Slot> slots_;
  uint64_t retired_ = 0, settled_ = 0;
  reg_t last_ = 0;
  reg_t passes_ = kNowhere;  // The address whose markers are sure to be passed, if it comes next.
};
