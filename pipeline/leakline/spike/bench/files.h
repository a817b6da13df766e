// The request that leakline/spike/machine.py writes, and the answers that it reads.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <vector>

// Thrown when a run cannot go on. leakline/spike/faults.py has the same numbers, and the messages.
struct Fault {
  enum Kind : uint32_t {
    kTrap = 2, kAddress, kLimit, kExit, kNoWindow, kWindowOrder, kRestart,
    kNoCode = 32, kBegunTwice, kNotBegun, kLeftOpen,
    kIsa, kVectorLength, kNotLoaded, kNotRegistered, kCrashAtStart, kCrash
  };
  Kind kind;
  uint64_t first = 0, second = 0, third = 0;

  // Safe in a signal handler.
  [[noreturn]] void report() const {
    const uint64_t words[] = {kind, first, second, third};
    const int file = open("fault.bin", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    _exit(write(file, words, sizeof words) == sizeof words ? 1 : 2);
  }
};

// Little-endian numbers, and lists after their lengths.
class Request {
 public:
  template <typename T = uint32_t>
  T one() {
    T value;
    read(&value, sizeof value);
    return value;
  }

  template <typename T>
  std::vector<T> list() {
    std::vector<T> items(one());
    read(items.data(), items.size() * sizeof(T));
    return items;
  }

 private:
  void read(void* buffer, size_t size) {
    if (!file_ || std::fread(buffer, 1, size, file_) != size) _exit(2);
  }

  std::FILE* const file_ = std::fopen("request.bin", "rb");
};

// Adds to the replies of the runs before it.
class Reply {
 public:
  ~Reply() {
    if (std::fclose(file_) != 0) _exit(2);
  }

  void bytes(const void* content, size_t size) {
    if (!file_ || std::fwrite(content, 1, size, file_) != size) _exit(2);
  }

  void numbers(const std::vector<uint64_t>& items) { bytes(items.data(), items.size() * sizeof(uint64_t)); }

 private:
  std::FILE* const file_ = std::fopen("replies.bin", "ab");
};
