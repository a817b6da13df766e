// The simulator's main loop, for the one file of a simulator that has its entry point.
// leakline/sim/session.py is the other end.
//
// The program comes first, then batches. A batch is read whole, its VCD is written, and then its
// replies, so neither side ever waits on two pipes. A fault ends the batch and the process.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

#include "bench.h"

namespace {

enum Flag : uint32_t { kTraced = 1, kFinish = 2, kRandomness = 4, kWatched = 8 };
enum ExitStatus { kStoppedItself = 10, kMissingFile = 11 };

struct Reply {
  Fault fault;
  uint32_t cycles;
};

[[noreturn]] void give_up(ExitStatus status, const char* file, int line, const char* what) {
  std::fflush(stdout);
  std::fprintf(stderr, "\n%s:%d: %s\n", file ? file : "", line, what);
  _exit(status);
}

}  // namespace

void vl_finish(const char* file, int line, const char*) { give_up(kStoppedItself, file, line, "$finish"); }
void vl_stop(const char* file, int line, const char*) { give_up(kStoppedItself, file, line, "$stop, $error or $fatal"); }
void vl_fatal(const char* file, int line, const char*, const char* what) { give_up(kStoppedItself, file, line, what); }

// Verilator only warns of a missing $readmem file, and a table of zeros would hide its leaks.
void vl_warn(const char* file, int line, const char*, const char* what) {
  if (std::strstr(what, "not found")) give_up(kMissingFile, file, line, what);
}

// With dumpvars(), Verilator 5.052 reads which signals are on from bits that it has only reserved.
void* operator new(size_t size) {
  if (void* zeroed = std::calloc(1, size ? size : 1)) return zeroed;
  throw std::bad_alloc{};
}

// Returns the exit status.
inline int serve(Requests& requests, Waveform& waveform, int replies_descriptor, Bench& bench, Driver& driver,
                 uint32_t frame_bytes, uint32_t output_bytes) {
  model::flush();
  waveform.send();

  for (bool first = true;;) {
    const uint32_t flags = requests.one();
    auto unseen = requests.list<Span>();
    const auto frames = requests.list<uint8_t>();
    bench.trace(flags & kTraced, std::move(unseen));
    bench.watch(flags & kWatched);
    std::vector<uint8_t> replies;
    Reply reply{};
    for (size_t start = 0; start < frames.size() && !reply.fault.kind; start += frame_bytes) {
      const size_t at = replies.size();
      replies.resize(at + sizeof reply + output_bytes);
      try {
        if (first) {
          bench.reset();
          driver.boot();
        }
        bench.use_key(flags & kRandomness ? &frames[start] : nullptr);
        driver.run(frames.data() + start + Fresh::kKeyBytes, replies.data() + at + sizeof reply, flags & kFinish);
      } catch (const Fault& fault) {
        reply.fault = fault;
        bench.abandon_trace();
      }
      reply.cycles = bench.window_cycles();
      std::memcpy(&replies[at], &reply, sizeof reply);
      // What the design prints in one trace is a help. What it prints in a million fills the disk.
      if (std::exchange(first, false) && !std::freopen("/dev/null", "w", stdout)) return 1;
    }
    waveform.send();
    const uint32_t size = replies.size();
    write_all(replies_descriptor, &size, sizeof size);
    write_all(replies_descriptor, replies.data(), size);
    if (reply.fault.kind) return 0;
  }
}
