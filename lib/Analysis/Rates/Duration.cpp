#include "Duration.h"

namespace weir::rates {

Duration Durations::of(const Traffic::Item &item) {
  using Kind = Traffic::Item::Kind;
  Duration once{0, 0, true};
  if (item.count == 0)
    return {};
  if (item.kind == Kind::Sequence)
    once = ofSequence(item.id);
  if (item.kind == Kind::Fork)
    once = ofFork(traffic.forks[item.id]);
  if (item.kind == Kind::Step) {
    const Traffic::Step &step = traffic.steps[item.id];
    once = {step.ii, std::max(step.depth, step.ii) - step.ii};
  }
  return once.times(item.count);
}

Duration Durations::ofSequence(unsigned id) {
  while (sequences.size() <= id) {
    Duration whole;
    for (const Traffic::Item &item : traffic.sequences[sequences.size()])
      whole = whole.then(of(item));
    sequences.push_back(whole);
  }
  return sequences[id];
}

Duration Durations::ofFork(const Traffic::Fork &fork) {
  uint64_t last = 0;
  for (const auto &[process, sequence] : fork) {
    const uint64_t cycles = ofSequence(sequence).total();
    uint64_t start = 0;
    for (const unsigned earlier : traffic.processes[process].after)
      start = std::max(start, ends[earlier]);
    longestRuns[process] = std::max(longestRuns[process], cycles);
    ends[process] = start + cycles;
    last = std::max(last, ends[process]);
  }
  return {last, 0, true};
}

} // namespace weir::rates
