// The three pipes to the parent.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "verilated_vcd_c.h"

// The parent closes its ends when it has had enough, so a closed pipe is a normal way to finish.
inline void read_all(int descriptor, void* buffer, size_t size) {
  for (auto* next = static_cast<char*>(buffer); size > 0;) {
    const ssize_t count = ::read(descriptor, next, size);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) _exit(count < 0);
    next += count, size -= count;
  }
}

inline void write_all(int descriptor, const void* buffer, size_t size) {
  for (auto* next = static_cast<const char*>(buffer); size > 0;) {
    const ssize_t count = ::write(descriptor, next, size);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) _exit(1);
    next += count, size -= count;
  }
}

// Reads what leakline/sim/program.py writes: little-endian words, and lists after their lengths.
class Requests {
 public:
  explicit Requests(int descriptor) : descriptor_{descriptor} {}

  template <typename T = uint32_t>
  T one() {
    T value;
    read_all(descriptor_, &value, sizeof value);
    return value;
  }

  template <typename T>
  std::vector<T> list() {
    std::vector<T> items(one());
    read_all(descriptor_, items.data(), items.size() * sizeof(T));
    return items;
  }

 private:
  int descriptor_;
};

// Verilator's own file spins on a full pipe. This one blocks, and gathers short traces into one write.
class Waveform final : public VerilatedVcdFile {
 public:
  explicit Waveform(int descriptor) : descriptor_{descriptor} {}

  bool open(const std::string&) override { return true; }
  void close() override { send(); }

  ssize_t write(const char* text, ssize_t size) override {
    if (size >= kLargeWrite) {
      send();
      write_all(descriptor_, text, size);
    } else {
      pending_.append(text, size);
      if (pending_.size() >= 2 * kLargeWrite) send();
    }
    return size;
  }

  void comment(std::string_view text) { pending_.append("$comment ").append(text).append(" $end\n"); }

  void send() {
    write_all(descriptor_, pending_.data(), pending_.size());
    pending_.clear();
  }

 private:
  static constexpr ssize_t kLargeWrite = 32 << 10;
  int descriptor_;
  std::string pending_;
};
