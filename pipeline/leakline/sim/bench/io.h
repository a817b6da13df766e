// The three pipes to the parent.
#pragma once

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <cstring>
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

// Verilator's own file spins on a full pipe. This one blocks, and gathers short traces into one
// write. A pipe is lent the pages themselves, which spares the kernel a copy and an allocation.
class Waveform final : public VerilatedVcdFile {
 public:
  explicit Waveform(int descriptor)
      : descriptor_{descriptor},
        pipe_bytes_{fcntl(descriptor, F_GETPIPE_SZ)},
        ring_(pipe_bytes_ > 0 ? pipe_bytes_ + 2 * kSlice : kSlice) {}

  bool open(const std::string&) override { return true; }
  void close() override { send(); }

  ssize_t write(const char* text, ssize_t size) override {
    if (pipe_bytes_ <= 0 && size >= kLargeWrite) {
      send();
      write_all(descriptor_, text, size);
      return size;
    }
    for (size_t left = size; left > 0;) {
      const size_t room = std::min(ring_.size(), sent_ + kSlice) - filled_;
      const size_t count = std::min(left, room);
      std::memcpy(&ring_[filled_], text + size - left, count);
      filled_ += count, left -= count;
      if (count == room) send();
    }
    return size;
  }

  void comment(std::string_view word, std::initializer_list<uint64_t> numbers) {
    char line[96] = "$comment ";
    char* end = std::copy(word.begin(), word.end(), line + 9);
    for (uint64_t number : numbers) {
      *end++ = ' ';
      end = std::to_chars(end, std::end(line), number).ptr;
    }
    end = std::copy_n(" $end\n", 6, end);
    write(line, end - line);
  }

  // A byte of the ring is reused only after more than a pipeful has followed it, and so was read.
  void send() {
    while (sent_ < filled_) {
      const iovec rest{&ring_[sent_], filled_ - sent_};
      const ssize_t count = pipe_bytes_ > 0 ? vmsplice(descriptor_, &rest, 1, 0) : -1;
      if (count < 0) write_all(descriptor_, rest.iov_base, rest.iov_len);  // Containers may deny it.
      sent_ += count < 0 ? rest.iov_len : count;
    }
    if (filled_ == ring_.size()) sent_ = filled_ = 0;
  }

 private:
  static constexpr ssize_t kLargeWrite = 32 << 10;
  static constexpr size_t kSlice = 128 << 10;
  const int descriptor_, pipe_bytes_;
  std::vector<char> ring_;
  size_t sent_ = 0, filled_ = 0;
};
