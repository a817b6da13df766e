// How firmware talks to a test bench, on RTL and on Spike. sw/runtime is the firmware's side.
#pragma once

#include <cstdint>

namespace runtime {

enum Register : uint32_t {
  kReadyRegister = 0xffffff00,
  kStart = 0xffffff04,
  kStop = 0xffffff08,
  kExit = 0xffffff0c,
  kRandom = 0xffffff10,
  kTrapPc = 0xffffff14,
  kTrapValue = 0xffffff18,
  kTrapCause = 0xffffff1c,
  kInputAt = 0xffffff20,
  kInputKeep = 0xffffff24,
  kInputBits = 0xffffff28,
  kOutputAt = 0xffffff2c,
  kOutputWord = 0xffffff30,
};

enum Phase { kBooting, kReady, kStarted, kStopped, kExited };

// Phases come once each, in order. False if `next` is out of turn.
inline bool advance(Phase& phase, Phase next) {
  if (next != phase + 1) return false;
  phase = next;
  return true;
}

}  // namespace runtime
