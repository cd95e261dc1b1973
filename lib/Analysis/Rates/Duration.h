#pragma once

#include "weir/Analysis/Rates.h"

namespace weir::rates {

/// The time that a stretch of traffic takes when nothing blocks it.
struct Duration {
  /// Until another iteration could start.
  uint64_t cycles = 0;
  /// From then until its last iteration has ended.
  uint64_t tail = 0;
  /// It begins by waiting for the iterations before it to end.
  bool drains = false;

  uint64_t total() const { return cycles + tail; }
  bool isEmpty() const { return cycles == 0 && !drains; }

  Duration then(const Duration &next) const {
    if (isEmpty() || next.isEmpty())
      return isEmpty() ? next : *this;
    return {cycles + (next.drains ? tail : 0) + next.cycles, next.tail, drains};
  }

  Duration times(uint64_t count) const {
    return {cycles * count + (drains ? tail * (count - 1) : 0), tail, drains};
  }
};

/// Measures the items of a traffic, which may still gain sequences.
class Durations {
public:
  explicit Durations(const Traffic &measured)
      : longestRuns(measured.processes.size()), traffic(measured), ends(longestRuns) {}

  Duration of(const Traffic::Item &item);

  /// By process, in what has been measured.
  std::vector<uint64_t> longestRuns;

private:
  Duration ofSequence(unsigned id);
  Duration ofFork(const Traffic::Fork &fork);

  const Traffic &traffic;
  std::vector<uint64_t> ends;
  std::vector<Duration> sequences;
};

} // namespace weir::rates
