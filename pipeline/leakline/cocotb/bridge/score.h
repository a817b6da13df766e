// What a cocotb bench did to the inputs in one trace.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

// FNV-1a.
struct Digest {
  uint64_t value = 0xcbf29ce484222325;

  void add(uint64_t number) {
    for (int shift = 0; shift < 64; shift += 8) value = (value ^ (number >> shift & 0xff)) * 0x100000001b3;
  }
  void add(const uint8_t* bytes, size_t size) {
    for (size_t index = 0; index < size; ++index) value = (value ^ bytes[index]) * 0x100000001b3;
  }
};

struct Score {
  struct Change {
    uint64_t time;
    uint32_t port;
    std::vector<uint8_t> value;

    bool is_zero() const { return std::ranges::count(value, 0) == value.size(); }
  };
  struct Mark {
    uint32_t number;
    uint64_t cycle;
  };

  std::vector<Change> changes;  // In order.
  std::vector<Mark> marks;
  uint64_t opened = 0, cycles = 0;  // The window's first cycle, and the one after its last.
  std::vector<uint64_t> outputs;    // A digest of them at the end of each cycle.

  uint64_t digest() const {
    Digest digest;
    for (const auto& [time, port, value] : changes) {
      digest.add(time), digest.add(port), digest.add(value.data(), value.size());
    }
    for (const auto& [number, cycle] : marks) digest.add(cycle);
    digest.add(opened), digest.add(cycles);
    return digest.value;
  }
};
