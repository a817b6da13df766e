// The fresh randomness of one trace: the ChaCha12 key stream under a key that the parent chose.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

class Fresh {
 public:
  static constexpr size_t kKeyBytes = 32;

  // Without a key, every bit is zero.
  void restart(const uint8_t* key) {
    enabled_ = key != nullptr;
    input_ = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574};
    if (enabled_) std::memcpy(&input_[4], key, kKeyBytes);
    used_ = block_.size();
  }

  uint32_t word() {
    if (!enabled_) return 0;
    if (used_ == block_.size()) refill();
    return block_[used_++];
  }

 private:
  void refill() {
    block_ = input_;
    for (int round = 0; round < 12; round += 2) {
      for (int i = 0; i < 4; ++i) mix(i, 4 + i, 8 + i, 12 + i);
      for (int i = 0; i < 4; ++i) mix(i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
    }
    for (size_t i = 0; i < block_.size(); ++i) block_[i] += input_[i];
    if (++input_[12] == 0) ++input_[13];
    used_ = 0;
  }

  void mix(int a, int b, int c, int d) {
    auto step = [this](int sum, int addend, int turned, int by) {
      block_[sum] += block_[addend];
      block_[turned] = std::rotl(block_[turned] ^ block_[sum], by);
    };
    step(a, b, d, 16), step(c, d, b, 12), step(a, b, d, 8), step(c, d, b, 7);
  }

  std::array<uint32_t, 16> input_{}, block_{};
  size_t used_ = 0;
  bool enabled_ = false;
};
