// Clock, reset and the observed window: what blocks and processors have in common.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>
#include <vector>

#include "fresh.h"
#include "io.h"
#include "model.h"

constexpr uint32_t kNone = UINT32_MAX;

// Thrown when a trace cannot go on. leakline/sim/faults.py has the same numbers, and the messages.
struct Fault {
  enum Kind : uint32_t {
    kNoFault, kWait, kTrap, kAddress, kLimit, kExit, kNoWindow, kWindowOrder, kRestart, kTrapPort,
    kBus, kHighAddress, kCaches
  };
  Kind kind = kNoFault;
  uint32_t details[3] = {};
};

// Bits of a little-endian byte string.
struct Bits {
  const uint8_t* bytes;
  uint32_t offset;

  bool operator[](uint32_t index) const { return bytes[(offset + index) / 8] >> (offset + index) % 8 & 1; }
};

// Returns whether any bit changed.
inline bool copy_bits(uint8_t* to, uint32_t offset, Bits from, uint32_t width) {
  uint32_t index = 0, changed = 0;
  const auto replace = [&](uint8_t& byte, uint8_t value) { changed |= std::exchange(byte, value) ^ value; };
  for (; offset % 8 == 0 && from.offset % 8 == 0 && index + 8 <= width; index += 8) {
    replace(to[(offset + index) / 8], from.bytes[(from.offset + index) / 8]);
  }
  for (; index < width; ++index) {
    const uint32_t bit = offset + index;
    replace(to[bit / 8], (to[bit / 8] & ~(1u << bit % 8)) | from[index] << bit % 8);
  }
  return changed;
}

// Some bits of a port.
struct Pin {
  uint32_t port, offset, width;
};

// A pin, and the offset in the program's constants of the value that it has or is given.
struct Level {
  Pin pin;
  uint32_t constant;
};

struct Snapshot {
  model::Snapshot model;
  uint64_t now;  // Decides the clocks' phases.
};

// Cycles of a window, from the first to the one after the last.
struct Span {
  uint32_t from, to;
};

class Bench {
 public:
  Bench(Requests& program, Waveform& waveform)
      : waveform_{waveform},
        constants_{program.list<uint8_t>()},
        reset_cycles_{program.one()},
        clocks_{program.list<Clock>()},
        ties_{program.list<Level>()},
        asserted_{program.list<Level>()},
        released_{program.list<Level>()},
        held_{program.list<Level>()},
        random_{program.list<Pin>()} {}

  Fresh fresh;

  void attach(std::vector<Port> ports) { ports_ = std::move(ports); }

  Bits constant(uint32_t offset) const { return {constants_.data(), offset}; }
  Bits bits(Pin pin) const { return {ports_[pin.port].bytes, pin.offset}; }

  bool holds(Level level) const {
    for (uint32_t index = 0; index < level.pin.width; ++index) {
      if (bits(level.pin)[index] != constant(level.constant)[index]) return false;
    }
    return true;
  }

  // The low 64 or 32 bits of a port, or 0 for kNone.
  uint64_t wide(uint32_t port) const {
    uint64_t value = 0;
    if (port == kNone) return value;
    copy_bits(reinterpret_cast<uint8_t*>(&value), 0, bits(pin(port)), std::min(64u, width(port)));
    return value;
  }
  uint32_t word(uint32_t port) const { return wide(port); }

  // A port's number may stand for a part of one, as Wiring.handle in leakline/sim/wiring.py packs it.
  Pin pin(uint32_t port) const {
    if (port >> 31) return {port >> 19 & 0xfff, port >> 6 & 0x1fff, (port & 63) + 1};
    return {port, 0, ports_[port].width};
  }
  uint32_t width(uint32_t port) const { return pin(port).width; }

  // The pin changes with the next rising edge, and `value` must last until then.
  void set(Pin pin, Bits value) { changes_.push_back({pin, value}); }

  // Likewise for a whole port, unless it is kNone.
  void answer(uint32_t port, const uint64_t& value) {
    if (port != kNone) set(pin(port), {reinterpret_cast<const uint8_t*>(&value), 0});
  }

  void reset() {
    for (const auto& levels : {ties_, released_, asserted_}) {
      for (Level level : levels) set(level.pin, constant(level.constant));
      apply();
      model::eval();
    }
    for (uint32_t count = 0; count < reset_cycles_; ++count) cycle();
    for (Level level : released_) set(level.pin, constant(level.constant));
    cycle();
  }

  // Whether windows go to the waveform from now on. What changes in the `unseen` cycles, which are
  // in order, shows in the next cycle that is seen.
  void trace(bool traced, std::vector<Span> unseen) { traced_ = traced, unseen_ = std::move(unseen); }

  // Whether every cycle between begin_main() and end_main() goes to the waveform from now on, as
  // one unit of time with the values at its end. Not together with trace().
  void watch(bool watched) { watched_ = watched; }

  void begin_main() {
    watching_ = watched_;
    if (watching_) comment("main", {origin_});
  }

  void end_main() {
    if (watching_) comment("exit", {origin_});
    watching_ = false;
  }

  // The key of the next trace's fresh randomness, or null for none.
  void use_key(const uint8_t* key) { key_ = key; }

  Snapshot save() const { return {model::save(), now_}; }

  void begin_trace(const Snapshot& snapshot) {
    fresh.restart(key_);
    seed_ = fresh.word();
    model::restore(snapshot.model, seed_);
    now_ = snapshot.now;
    changes_.clear();
    window_ = 0;
  }

  // Whether anything random has entered the design by itself in this trace. Spoils the trace.
  bool had_randomness() const { return !random_.empty() || model::drew_random_numbers(seed_); }

  // Inputs change together with the flip-flops, as if they came from flip-flops themselves.
  // Changed before or after the edge, a share on a port would meet its partner in a register.
  void cycle() {
    const uint64_t end = now_ + period();
    drive_clocks();
    draw();
    if (apply() || !random_.empty()) model::eval();
    dump();
    for (now_ = next_edge(); now_ < end; now_ = next_edge()) {
      drive_clocks();
      dump();
    }
    window_ += open_;
    if (watching_) model::dump(origin_++);
  }

  void open_window() {
    open_ = true;
    opened_ = now_;
    if (traced_) model::dump(origin_++);
    comment("open", {origin_, period()});
  }

  void close_window() {
    open_ = false;
    if (traced_) origin_ += now_ - opened_;
    comment("close", {window_});
  }

  void mark(uint32_t number) {
    if (open_) comment("mark", {number, window_});
  }

  void abandon_trace() { comment("fault", {}); }
  uint32_t window_cycles() const { return window_; }

 protected:
  // All start high. A combinational block has one whose port is kNone.
  struct Clock {
    uint32_t port, half_period;
  };
  struct Change {
    Pin pin;
    Bits value;
  };

  // Returns whether any pin changed.
  bool apply() {
    bool changed = false;
    for (const auto& [pin, value] : changes_) {
      changed |= copy_bits(ports_[pin.port].bytes, pin.offset, value, pin.width);
    }
    changes_.clear();
    for (const auto& [pin, value] : held_) copy_bits(ports_[pin.port].bytes, pin.offset, constant(value), pin.width);
    return changed;
  }

  void draw() {
    for (Pin pin : random_) {
      for (uint32_t low = 0; low < pin.width; low += 32) {
        const uint32_t word = fresh.word();
        const Bits value{reinterpret_cast<const uint8_t*>(&word), 0};
        copy_bits(ports_[pin.port].bytes, pin.offset + low, value, std::min(32u, pin.width - low));
      }
    }
  }

  uint64_t period() const { return 2 * uint64_t{clocks_[0].half_period}; }

  uint64_t next_edge() const {
    uint64_t next = UINT64_MAX;
    for (const auto& [port, half] : clocks_) next = std::min(next, (now_ / half + 1) * half);
    return next;
  }

  // Returns whether there is a clock.
  bool set_clocks() {
    if (clocks_[0].port == kNone) return false;
    for (const auto& [port, half] : clocks_) {
      const uint8_t level = now_ / half % 2 == 0;
      copy_bits(ports_[pin(port).port].bytes, pin(port).offset, {&level, 0}, 1);
    }
    return true;
  }

  void drive_clocks() {
    if (set_clocks()) model::eval();
  }

  void dump() {
    if (!open_ || !traced_) return;
    const auto span = std::ranges::upper_bound(unseen_, window_, {}, &Span::to);
    if (span == unseen_.end() || window_ < span->from) model::dump(origin_ + now_ - opened_);
  }

  void comment(std::string_view word, std::initializer_list<uint64_t> numbers) {
    if (!traced_ && !watched_) return;
    model::flush();
    waveform_.comment(word, numbers);
  }

  std::vector<Port> ports_;
  Waveform& waveform_;
  const std::vector<uint8_t> constants_;
  const uint32_t reset_cycles_;
  std::vector<Clock> clocks_;
  const std::vector<Level> ties_, asserted_, released_, held_;
  const std::vector<Pin> random_;
  std::vector<Change> changes_;
  std::vector<Span> unseen_;
  uint64_t now_ = 0, opened_ = 0;
  uint64_t origin_ = 0;  // The waveform's time for opened_.
  const uint8_t* key_ = nullptr;
  uint32_t window_ = 0, seed_ = 0;
  bool open_ = false, traced_ = false, watched_ = false, watching_ = false;
};

// How one kind of design is run.
class Driver {
 public:
  virtual ~Driver() = default;
  // Brings the design from reset to the state that every trace starts from, and keeps that.
  virtual void boot() = 0;
  // `inputs` is a frame after its key. Unless `finish`, it may stop when the window closes.
  virtual void run(const uint8_t* inputs, uint8_t* outputs, bool finish) = 0;
};
