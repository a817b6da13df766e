// Drives a block through its ports, by the program that leakline/sim/steps.py compiles.
#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

#include "bench.h"

class Block final : public Driver {
 public:
  Block(Requests& program, Bench& bench)
      : bench_{bench},
        operation_bytes_{program.one()},
        warmup_{program.one()},
        steps_entry_{program.one()},
        code_{program.list<Instruction>()} {}

  void boot() override { start_ = bench_.save(); }

  void run(const uint8_t* inputs, uint8_t* outputs, bool) override {
    bench_.begin_trace(start_);
    execute(0, inputs, outputs);
    for (uint32_t operation = 1; operation <= warmup_; ++operation) {
      execute(steps_entry_, inputs + operation * operation_bytes_, outputs);
    }
    bench_.open_window();
    execute(steps_entry_, inputs, outputs);
    bench_.close_window();
  }

 private:
  enum Op : uint32_t {
    kEnd, kSetConstant, kSetValue, kCycles, kWait, kRead, kFork, kJoin, kJump, kMark,
    kSetParity,  // To the XOR of `count` bits of the inputs. Among the constants are a first term and their offsets.
    kBranch,     // Goes to instruction `count` if the pin has the level.
    kStartTimer,
    kLoop,       // A jump, or a fault if the thread's timer has run for `count` cycles.
  };

  struct Instruction {
    Op op;
    Pin pin;
    uint32_t operand;  // An offset in bits, an instruction or a mark.
    uint32_t count;    // Cycles to run, or for kWait the most to wait.
  };

  struct Thread {
    uint32_t next;
    uint32_t parent = kNone;
    uint32_t elapsed = 0;  // Cycles spent in the next instruction.
    uint32_t children = 0;
    uint64_t timer_start = 0;
    bool ended = false;
  };

  // Runs every thread as far as it can go in this cycle, then one cycle, until all have ended.
  void execute(uint32_t entry, const uint8_t* inputs, uint8_t* outputs) {
    threads_.assign(1, Thread{entry});
    for (;; bench_.cycle(), ++now_) {
      for (uint32_t index = 0; index < threads_.size(); ++index) {
        if (!threads_[index].ended && !joining(index)) resume(index, inputs, outputs);
      }
      if (threads_[0].ended) return;
    }
  }

  bool joining(uint32_t index) const {
    return threads_[index].children > 0 && code_[threads_[index].next].op == kJoin;
  }

  void resume(uint32_t index, const uint8_t* inputs, uint8_t* outputs) {
    for (;; ++threads_[index].next, threads_[index].elapsed = 0) {
      Thread& thread = threads_[index];
      const auto& [op, pin, operand, count] = code_[thread.next];
      switch (op) {
        case kSetConstant: bench_.set(pin, bench_.constant(operand)); break;
        case kSetValue: bench_.set(pin, {inputs, operand}); break;
        case kRead: copy_bits(outputs, operand, bench_.bits(pin), pin.width); break;
        case kCycles:
          if (thread.elapsed++ < count) return;
          break;
        case kWait:
          if (bench_.holds({pin, operand})) break;
          if (thread.elapsed++ == count) throw Fault{Fault::kWait, {thread.next}};
          return;
        case kFork:
          ++thread.children;
          threads_.push_back({operand, index});
          break;
        case kMark: bench_.mark(operand); break;
        case kJump: thread.next = operand - 1; break;
        case kSetParity: bench_.set(pin, parity(inputs, operand, count)); break;
        case kBranch:
          if (bench_.holds({pin, operand})) thread.next = count - 1;
          break;
        case kStartTimer: thread.timer_start = now_; break;
        case kLoop:
          if (now_ - thread.timer_start >= count) throw Fault{Fault::kWait, {thread.next}};
          thread.next = operand - 1;
          break;
        case kJoin:
          if (thread.children > 0) return;
          break;
        case kEnd:
          thread.ended = true;
          // The last branch to end lets its parent go on in the same cycle.
          if (thread.parent != kNone && --threads_[thread.parent].children == 0) {
            resume(thread.parent, inputs, outputs);
          }
          return;
      }
    }
  }

  Bits parity(const uint8_t* inputs, uint32_t list, uint32_t count) const {
    static constexpr uint8_t kZeroThenOne = 0b10;
    const auto entry = [&](uint32_t index) {
      uint32_t word;
      std::memcpy(&word, bench_.constant(0).bytes + list / 8 + index * sizeof word, sizeof word);
      return word;
    };
    uint32_t odd = entry(0);
    for (uint32_t index = 1; index <= count; ++index) odd ^= Bits{inputs, 0}[entry(index)];
    return {&kZeroThenOne, odd};
  }

  Bench& bench_;
  const uint32_t operation_bytes_, warmup_, steps_entry_;
  const std::vector<Instruction> code_;
  std::vector<Thread> threads_;
  Snapshot start_;
  uint64_t now_ = 0;  // In cycles.
};
