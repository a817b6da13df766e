// OBI, valid-ready and Wishbone: one word of 32 bits for each request, answered in the next cycle.
#pragma once

#include <cstdint>

#include "bench.h"
#include "board.h"

class WordBus {
 public:
  explicit WordBus(Requests& program) : ports_{program.one<Ports>()}, shift_{program.one()} {}

  void serve(Board& board, bool fetches) {
    static constexpr uint64_t kHigh = 1;
    Bench& bench = board.bench;
    valid_ = bench.word(ports_.request) && (ports_.cycle == kNone || bench.word(ports_.cycle)) && accepts(bench);
    if (valid_) {
      const uint32_t address = bench.word(ports_.address) << shift_ & ~3u;
      if (bench.word(ports_.write == kNone && ports_.write_data != kNone ? ports_.strobes : ports_.write)) {
        const uint32_t strobes = ports_.strobes == kNone ? 0xf : bench.word(ports_.strobes);
        board.store(address, bench.word(ports_.write_data), strobes);
      } else {
        data_ = board.load(address);
        bench.answer(ports_.read_data, data_);
        if (fetches) board.now.last_fetch = address;
        board.now.bursts |= bench.word(ports_.cycle_type) == kIncrementingBurst;
      }
    }
    bench.answer(ports_.response, valid_);
    bench.answer(ports_.grant, kHigh);
  }

 private:
  static constexpr uint32_t kIncrementingBurst = 2;

  // Or kNone. Only OBI has a grant, and only Wishbone the last three.
  struct Ports {
    uint32_t request, grant, address, write, strobes, write_data, response, read_data, cycle, stall, cycle_type;
  };

  // A master that knows neither a grant nor a stall holds its request while it is answered.
  bool accepts(const Bench& bench) const {
    if (ports_.grant != kNone) return bench.word(ports_.grant);
    return ports_.stall != kNone || !bench.word(ports_.response);
  }

  Ports ports_;
  uint32_t shift_;
  uint64_t valid_ = 0, data_ = 0;
};
