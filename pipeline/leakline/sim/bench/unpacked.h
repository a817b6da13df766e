// An unpacked port as one row of bits, which is all that the bench knows of ports.
#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

#include "model.h"

class Unpacked {
 public:
  Unpacked(bool is_input, uint32_t width) : is_input_{is_input}, width_{width}, row_((width + 7) / 8) {}

  // A packed member or element, and where it is in the row.
  void operator()(void* bytes, uint32_t offset, uint32_t width) {
    parts_.push_back({static_cast<uint8_t*>(bytes), offset, width});
  }

  Port port() { return {row_.data(), width_}; }

  void before_eval() {
    if (!is_input_ || row_ == given_) return;
    for (const auto& [bytes, offset, width] : parts_) copy(bytes, 0, row_.data(), offset, width);
    given_ = row_;
  }

  void after_eval() {
    if (!is_input_) fetch();
  }

  void after_restore() {
    fetch();
    given_ = row_;
  }

 private:
  struct Part {
    uint8_t* bytes;
    uint32_t offset, width;
  };

  void fetch() {
    for (const auto& [bytes, offset, width] : parts_) copy(row_.data(), offset, bytes, 0, width);
  }

  static void copy(uint8_t* to, uint32_t at, const uint8_t* from, uint32_t start, uint32_t width) {
    uint32_t done = at % 8 || start % 8 ? 0 : width / 8 * 8;
    std::memcpy(to + at / 8, from + start / 8, done / 8);
    for (; done < width; ++done) {
      const uint32_t bit = at + done, value = from[(start + done) / 8] >> (start + done) % 8 & 1;
      to[bit / 8] = (to[bit / 8] & ~(1u << bit % 8)) | value << bit % 8;
    }
  }

  const bool is_input_;
  const uint32_t width_;
  std::vector<uint8_t> row_, given_;
  std::vector<Part> parts_;
};
