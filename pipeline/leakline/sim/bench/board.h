// The memory and the registers that a processor's buses reach.
#pragma once

#include <cstdint>
#include <cstring>
#include <deque>
#include <set>
#include <vector>

#include "bench.h"
#include "runtime.h"

struct Board {
  using Phase = runtime::Phase;
  using enum runtime::Phase;
  using enum runtime::Register;

  // The bits of `mask` in a word of memory.
  struct Update {
    uint32_t address, mask, bits;
  };

  // What a trace takes over from the moment that it starts at.
  struct State {
    std::vector<uint8_t> memory;
    std::set<uint32_t> carried;  // The inputs' words that a bus has carried, and so a cache may hold.
    std::deque<Update> stale;    // What the firmware has yet to store over those.
    std::deque<uint32_t> owed;   // The outputs' words that it has yet to hand over.
    bool bursts = false;         // Whether the processor has read in bursts, as a cache does.
    bool exchanges = false;      // Whether the firmware is built for caches.
    Phase phase = kBooting;
    uint32_t last_fetch = 0, trap_pc = 0, trap_value = 0;
  };

  Bench& bench;
  uint32_t base = 0;
  std::set<uint32_t> input_words;
  State now;
  std::set<uint32_t>*touched = nullptr, *loaded = nullptr;  // Where to note addresses, if anywhere.
  bool observed = false;

  [[noreturn]] void fail(Fault::Kind kind, uint32_t second = 0, uint32_t third = 0) const {
    throw Fault{kind, {now.last_fetch, second, third}};
  }

  // Of a whole word.
  uint32_t load(uint32_t address) {
    if (touched) touched->insert(address);
    switch (address) {
      case kRandom: return bench.fresh.word();
      case kInputAt: now.exchanges = true; return now.stale.empty() ? 0 : now.stale.front().address;
      case kInputKeep: return now.stale.empty() ? 0 : ~now.stale.front().mask;
      case kInputBits: return take_stale();
      case kOutputAt: return now.owed.empty() ? 0 : now.owed.front();
    }
    uint32_t value;
    std::memcpy(&value, carry(address, false), sizeof value);
    if (loaded) loaded->insert(address);
    return value;
  }

  void store(uint32_t address, uint32_t value, uint32_t strobes) {
    if (touched) touched->insert(address);
    switch (address) {
      case kReadyRegister: return enter(kReady, Fault::kRestart);
      case kStart:
        if (now.bursts && !now.exchanges) fail(Fault::kCaches);
        enter(kStarted, Fault::kWindowOrder);
        if (observed) bench.open_window();
        return;
      case kStop:
        enter(kStopped, Fault::kWindowOrder);
        if (observed) bench.close_window();
        return;
      case kExit:
        if (value != 0) throw Fault{Fault::kExit, {value}};
        return enter(kExited, Fault::kNoWindow);
      case kTrapPc: now.trap_pc = value; return;
      case kTrapValue: now.trap_value = value; return;
      case kTrapCause: throw Fault{Fault::kTrap, {now.trap_pc, value, now.trap_value}};
      case kOutputWord:
        if (now.owed.empty()) return;
        std::memcpy(&now.memory[now.owed.front() - base], &value, sizeof value);
        return now.owed.pop_front();
    }
    uint8_t* bytes = carry(address, true);
    for (int lane = 0; lane < 4; ++lane) {
      if (strobes >> lane & 1) bytes[lane] = value >> 8 * lane;
    }
  }

 private:
  uint8_t* carry(uint32_t address, bool writing) {
    if (address - base >= now.memory.size()) fail(Fault::kAddress, address, writing);
    if (input_words.contains(address)) now.carried.insert(address);
    return &now.memory[address - base];
  }

  uint32_t take_stale() {
    if (now.stale.empty()) return 0;
    const Update update = now.stale.front();
    now.stale.pop_front();
    if (touched) touched->insert(update.address);
    return update.bits;
  }

  void enter(Phase next, Fault::Kind otherwise) {
    if (!runtime::advance(now.phase, next)) fail(otherwise);
  }
};
