// Runs each trace twice. First the cocotb bench drives the model, unobserved, and its changes of the
// inputs are noted. Then those are replayed for the waveform, each at the rising edge before it.
// So a bench that drives on the falling edge makes the toggles of one that is made of flip-flops.
#pragma once

#include <bit>
#include <ranges>
#include <string>

#include "bench.h"
#include "score.h"
#include "vpi.h"

// Python's side. host/bridge.py has the same numbers.
struct Host {
  enum Turn : uint32_t { kSetup, kOperation, kEnd };
  enum Refusal : uint32_t {
    kLimit, kOutput, kClock, kTied, kRandom, kForced, kTwice, kMoved, kUnrepeatable, kBesideClock
  };

  // `key` is null without randomness.
  void (*begin)(const uint8_t* key);
  // Starts a function, which calls leakline_return() once it has returned.
  void (*turn)(Turn, const uint8_t* inputs);
  // Gives the outputs. `moved` is a port whose change was replayed earlier, or kNone.
  void (*answer)(uint8_t* outputs, uint64_t digest, uint32_t moved);
  // Does not return.
  void (*refuse)(Refusal, uint32_t port, uint64_t picoseconds);
};

class Player final : public Bench, public Driver {
 public:
  Player(Requests& program, Waveform& waveform, const Host& host)
      : Bench{program, waveform},
        host_{host},
        operation_bytes_{program.one()},
        warmup_{program.one()},
        limit_{program.one()},
        at_edge_{program.one() != 0},
        is_output_{program.list<uint8_t>()} {
    const uint32_t picoseconds = program.one();
    for (Clock& clock : clocks_) clock.half_period *= picoseconds;
    vpi::now = [this] { return now_ - start_.now; };
    vpi::write = [this](Pin pin, const std::string& bits, bool forced) { write(pin, bits, forced); };
  }

  void boot() override { start_ = save(); }

  void run(const uint8_t* inputs, uint8_t* outputs, bool) override {
    perform(inputs);
    const uint64_t digest = score_.digest();
    host_.answer(outputs, digest, moved_);
    if (++traces_ == 1) keep_first(inputs, digest);
    const Score score = std::move(score_);
    if (std::has_single_bit(traces_) || traces_ % kBetweenRepeats == 0) repeat_first();
    replay(score);
  }

  void function_returned() { running_ = false; }

  // A cycle that has begun lies partly before the mark, so an excluded window spares it.
  void mark_now(uint32_t number, bool starts_exclusion) {
    uint64_t cycle = score_.cycles + (starts_exclusion && !before_edge_);
    if (!score_.marks.empty()) cycle = std::max(cycle, score_.marks.back().cycle);
    score_.marks.push_back({number, cycle});
  }

  uint64_t progress() const { return progress_; }

 private:
  static constexpr uint64_t kBetweenRepeats = 256;

  struct Write {
    Pin pin;
    std::vector<uint8_t> value;
  };

  void perform(const uint8_t* inputs) {
    begin_trace(start_);
    score_ = {}, moved_ = kNone, turns_ = 0, running_ = false;
    writes_.clear(), vpi::callbacks.clear();
    latest_.clear();
    for (uint32_t port = 0; port < ports_.size(); ++port) latest_.push_back(content(port));
    host_.begin(key_);
    for (uint64_t since = 0; running_ || turns_ < warmup_ + 2; ++score_.cycles, ++progress_) {
      const uint32_t turns = turns_;
      const uint64_t end = now_ + period();
      for (bool first = true; now_ < end; first = false) {
        step(inputs, first);
        now_ = std::min(next_edge(), start_.now + std::min(vpi::next_timer(), end));
      }
      score_.outputs.push_back(outputs());
      if (turns_ != turns) since = score_.cycles;
      if (running_ && score_.cycles - since >= limit_) refuse(Host::kLimit, kNone);
    }
    host_.turn(Host::kEnd, nullptr);
  }

  // One time step, in the order of cocotb's own loop for Verilator: whatever a clock's edge wakes
  // reads the values from before that edge, and what it writes comes after.
  void step(const uint8_t* inputs, bool starts_cycle) {
    before_edge_ = starts_cycle;
    vpi::fire(cbNextSimTime);
    vpi::fire(cbAfterDelay);
    set_clocks();
    vpi::fire(cbValueChange);
    if (starts_cycle && turns_ == 0) next_turn(inputs);
    if (starts_cycle && !running_ && turns_ < warmup_ + 2) next_turn(inputs);
    before_edge_ = false;
    model::eval();
    if (starts_cycle) draw();
    for (bool stale = starts_cycle && !random_.empty();;) {
      const std::vector<Write> writes = std::exchange(writes_, {});
      for (const auto& [pin, value] : writes) set(pin, {value.data(), 0}), written_.push_back(pin.port);
      stale |= apply();
      vpi::fire(cbValueChange);
      if (std::exchange(stale, false)) model::eval(), vpi::fire(cbValueChange);
      if (writes_.empty() && !vpi::fire(cbReadWriteSynch)) break;
    }
    vpi::fire(cbReadOnlySynch);
    std::ranges::sort(written_);
    for (uint32_t port : written_) note(port);
    written_.clear();
  }

  // Setup, the operations that warm up, and then the one that is observed.
  void next_turn(const uint8_t* inputs) {
    const uint32_t turn = turns_++;
    running_ = true;
    score_.opened = score_.cycles;
    score_.marks.clear();
    host_.turn(turn ? Host::kOperation : Host::kSetup, inputs + (turn <= warmup_ ? turn : 0) * operation_bytes_);
  }

  void write(Pin pin, const std::string& text, bool forced) {
    std::vector<uint8_t> value((pin.width + 7) / 8);
    for (uint32_t index = 0; index < pin.width; ++index) {
      const char bit = text[pin.width - 1 - index];
      value[index / 8] |= (bit == '1' || bit == 'H') << index % 8;
    }
    if (forced) refuse(Host::kForced, pin.port);
    if (is_output_[pin.port]) refuse(Host::kOutput, pin.port);
    // The bench may drive a clock of its own, as long as that is the same.
    for (const auto& [port, half] : clocks_) {
      if (port == kNone || Bench::pin(port).port != pin.port) continue;
      if (port != pin.port) refuse(Host::kBesideClock, pin.port);
      if (value[0] != (now_ / half % 2 == 0)) refuse(Host::kClock, port);
      return;
    }
    for (Pin random : random_) {
      if (random.port == pin.port) refuse(Host::kRandom, pin.port);
    }
    for (const auto& [tied, level] : ties_) {
      for (uint32_t bit : shared(pin, tied)) {
        if (Bits{value.data(), 0}[bit - pin.offset] != constant(level)[bit - tied.offset]) refuse(Host::kTied, pin.port);
      }
    }
    writes_.push_back({pin, std::move(value)});
  }

  static std::ranges::iota_view<uint32_t, uint32_t> shared(Pin one, Pin other) {
    const uint32_t low = std::max(one.offset, other.offset);
    const uint32_t high = std::min(one.offset + one.width, other.offset + other.width);
    return std::views::iota(low, one.port == other.port ? std::max(low, high) : low);
  }

  void note(uint32_t port) {
    std::vector<uint8_t> value = content(port);
    if (std::exchange(latest_[port], value) == value) return;
    const uint64_t time = at_edge_ ? last_rising_edge() : now_;
    if (time != now_) moved_ = port;
    auto& changes = score_.changes;
    for (auto earlier = changes.rbegin(); earlier != changes.rend() && earlier->time == time; ++earlier) {
      if (earlier->port != port) continue;
      // No edge has seen the earlier value. Unless it was a driver's idle 0, it might have leaked.
      if (!earlier->is_zero()) refuse(Host::kTwice, port);
      earlier->value = std::move(value);
      return;
    }
    changes.push_back({time, port, std::move(value)});
  }

  uint64_t last_rising_edge() const {
    uint64_t last = 0;
    for (const auto& [port, half] : clocks_) last = std::max(last, now_ - now_ % (2 * uint64_t{half}));
    return last;
  }

  std::vector<uint8_t> content(uint32_t port) const {
    return {ports_[port].bytes, ports_[port].bytes + (width(port) + 7) / 8};
  }

  uint64_t outputs() const {
    Digest digest;
    for (uint32_t port = 0; port < ports_.size(); ++port) {
      if (is_output_[port]) digest.add(ports_[port].bytes, (width(port) + 7) / 8);
    }
    return digest.value;
  }

  // Where changes are at rising edges of the first clock, this is Bench::cycle().
  void replay(const Score& score) {
    begin_trace(start_);
    auto change = score.changes.begin();
    auto mark = score.marks.begin();
    for (uint64_t cycle = 0;; ++cycle) {
      if (cycle == score.opened) open_window();
      for (; mark != score.marks.end() && mark->cycle == cycle; ++mark) Bench::mark(mark->number);
      if (cycle == score.cycles) break;
      const uint64_t end = now_ + period();
      for (bool first = true; now_ < end; first = false) {
        drive_clocks();
        if (first) draw();
        for (; change != score.changes.end() && change->time == now_; ++change) {
          set({change->port, 0, width(change->port)}, {change->value.data(), 0});
        }
        if (apply() || (first && !random_.empty())) model::eval();
        dump();
        now_ = std::min(next_edge(), change == score.changes.end() ? end : change->time);
      }
      window_ += open_;
      if (outputs() != score.outputs[cycle]) host_.refuse(Host::kMoved, kNone, cycle * period());
    }
    close_window();
  }

  void keep_first(const uint8_t* inputs, uint64_t digest) {
    first_inputs_.assign(inputs, inputs + (1 + warmup_) * operation_bytes_);
    if (key_) first_key_.assign(key_, key_ + Fresh::kKeyBytes);
    first_digest_ = digest;
  }

  // A bench that keeps state, or has randomness of its own, would tie a trace to its shard.
  void repeat_first() {
    const uint8_t* key = std::exchange(key_, first_key_.empty() ? nullptr : first_key_.data());
    perform(first_inputs_.data());
    if (score_.digest() != first_digest_) refuse(Host::kUnrepeatable, kNone);
    key_ = key;
  }

  void refuse(Host::Refusal why, uint32_t port) const { host_.refuse(why, port, vpi::now()); }

  const Host host_;
  const uint32_t operation_bytes_, warmup_, limit_;
  const bool at_edge_;
  const std::vector<uint8_t> is_output_;
  Snapshot start_{};
  Score score_;
  std::vector<Write> writes_;
  std::vector<uint32_t> written_;             // Ports, in this time step.
  std::vector<std::vector<uint8_t>> latest_;  // By port, what the score leaves it at.
  std::vector<uint8_t> first_inputs_, first_key_;
  uint64_t first_digest_ = 0, traces_ = 0, progress_ = 0;
  uint32_t turns_ = 0, moved_ = kNone;
  bool running_ = false, before_edge_ = false;
};
