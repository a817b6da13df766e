// Adds up one run's retired instructions by bucket, for the window and for each region.
// Markers mean what they do on RTL: leakline/performance/tally.py explains the rules.
#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <utility>
#include <vector>

#include "files.h"

struct Marker {
  uint32_t address, begins, region;
};

class Tally {
 public:
  static constexpr uint32_t kWindow = 0;  // Regions are numbered from 1.

  Tally(uint32_t regions, uint32_t buckets) : counts(buckets), totals_(1 + regions, Total{.counts = counts}) {}

  std::vector<uint64_t> counts;

  void call(uint32_t following) {
    if (returns_.size() == kDeepest) returns_.pop_front();
    returns_.push_back(following);
    ++depth_;
  }

  // Whether a jump through a register is the return from the last call.
  bool returns_to(uint32_t address) {
    if (returns_.empty() || returns_.back() != address) return false;
    returns_.pop_back();
    --depth_;
    return true;
  }

  void begin(uint32_t region, uint32_t address = 0) {
    Total& total = totals_[region];
    total.open = true, total.depth = depth_, total.address = address;
    if (total.calls++ == 0) total.rank = entered_++;
    for (size_t bucket = 0; bucket < counts.size(); ++bucket) total.counts[bucket] -= counts[bucket];
  }

  void end(uint32_t region) {
    Total& total = totals_[region];
    total.open = false;
    for (size_t bucket = 0; bucket < counts.size(); ++bucket) total.counts[bucket] += counts[bucket];
  }

  // The markers of one address. Unless they are sure to be `passed`, a jump has landed among them.
  void mark(std::span<const Marker> markers, bool passed) {
    ++visit_;
    for (const auto& [address, begins, region] : markers) {
      Total& total = totals_[region];
      total.unsure |= std::exchange(total.visit, visit_) == visit_ && !passed;
      if (begins && !total.open) {
        begin(region, address);
      } else if (begins) {
        if (passed || total.depth != depth_) throw Fault{Fault::kBegunTwice, address, region};
      } else if (total.open && (passed || depth_ <= total.depth)) {
        end(region);
      } else if (passed) {
        throw Fault{Fault::kNotBegun, address, region};
      }
    }
  }

  void write(Reply& reply) const {
    for (uint32_t region = 0; region < totals_.size(); ++region) {
      const Total& total = totals_[region];
      if (total.open) throw Fault{Fault::kLeftOpen, total.address, region};
      reply.numbers({total.calls, total.rank, total.unsure});
      reply.numbers(total.counts);
    }
  }

 private:
  static constexpr size_t kDeepest = 1 << 16;

  struct Total {
    std::vector<uint64_t> counts;
    uint64_t calls = 0, rank = 0, depth = 0, visit = 0;
    uint32_t address = 0;
    bool open = false, unsure = false;
  };

  std::vector<Total> totals_;
  std::deque<uint32_t> returns_;
  uint64_t depth_ = 0, entered_ = 0, visit_ = 0;
};
