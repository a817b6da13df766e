// Keccak-p[1600], as in FIPS 202, section 3. Lane x + 5y is element x + 5y of the state.
#ifndef XPQC_KECCAK_H
#define XPQC_KECCAK_H

#include <array>
#include <cstdint>

namespace keccak {

constexpr unsigned kLanes = 25, kRounds = 24;
using State = std::array<uint64_t, kLanes>;

struct Tables {
  uint64_t iota[kRounds] = {};
  unsigned rho[kLanes] = {}, pi[kLanes] = {};  // How far a lane turns, and where it goes

  constexpr Tables() {
    for (unsigned t = 0, lfsr = 1; t < 7 * kRounds; t++) {
      iota[t / 7] |= uint64_t{lfsr & 1} << ((1 << t % 7) - 1);
      lfsr = lfsr << 1 ^ (lfsr & 0x80 ? 0x171 : 0);
    }
    for (unsigned t = 1, lane = 1; t < kLanes; t++, lane = pi[lane]) {
      const unsigned x = lane % 5, y = lane / 5;
      rho[lane] = t * (t + 1) / 2 % 64;
      pi[lane] = y + 5 * ((2 * x + 3 * y) % 5);
    }
  }
};
constexpr Tables kTables;

constexpr uint64_t rotate(uint64_t lane, unsigned by) { return lane << by | lane >> (-by & 63); }

// The last `rounds` rounds of Keccak-f. Unrolled, as one signature may take 100,000 calls.
inline void permute(State &state, unsigned rounds) {
  for (unsigned round = kRounds - rounds; round < kRounds; round++) {
    uint64_t parity[5] = {};
    State moved;
#pragma GCC unroll 25
    for (unsigned i = 0; i < kLanes; i++) parity[i % 5] ^= state[i];
#pragma GCC unroll 25
    for (unsigned i = 0; i < kLanes; i++) {
      const uint64_t theta = parity[(i + 4) % 5] ^ rotate(parity[(i + 1) % 5], 1);
      moved[kTables.pi[i]] = rotate(state[i] ^ theta, kTables.rho[i]);
    }
#pragma GCC unroll 25
    for (unsigned i = 0; i < kLanes; i++) {
      const unsigned row = i - i % 5;
      state[i] = moved[i] ^ (~moved[row + (i + 1) % 5] & moved[row + (i + 2) % 5]);
    }
    state[0] ^= kTables.iota[round];
  }
}

}  // namespace keccak

#endif
