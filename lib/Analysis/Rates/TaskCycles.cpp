#include "weir/Analysis/TaskCycles.h"

#include "Control.h"

#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace {

using Item = Traffic::Item;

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

/// By process.
std::vector<uint64_t> longestRuns(const Traffic &traffic) {
  std::vector<uint64_t> longest(traffic.processes.size());
  std::vector<uint64_t> ends(traffic.processes.size());
  std::vector<Duration> sequences;
  const auto durationOf = [&](const Item &item) -> Duration {
    if (item.kind == Item::Kind::Sequence)
      return sequences[item.id];
    if (item.kind == Item::Kind::Step) {
      const Traffic::Step &step = traffic.steps[item.id];
      return {step.ii, std::max(step.depth, step.ii) - step.ii};
    }
    uint64_t last = 0;
    if (item.kind == Item::Kind::Fork)
      for (const auto &[process, sequence] : traffic.forks[item.id]) {
        uint64_t start = 0;
        for (const unsigned earlier : traffic.processes[process].after)
          start = std::max(start, ends[earlier]);
        longest[process] = std::max(longest[process], sequences[sequence].total());
        ends[process] = start + sequences[sequence].total();
        last = std::max(last, ends[process]);
      }
    return {last, 0, true};
  };
  for (const Traffic::Sequence &sequence : traffic.sequences) {
    Duration whole;
    for (const Item &item : sequence)
      whole = whole.then(durationOf(item).times(item.count));
    sequences.push_back(whole);
  }
  longest.front() = sequences.back().total();
  return longest;
}

} // namespace

llvm::DenseMap<const TaskInfo *, uint64_t> cyclesOfTasks(const Kernel &kernel) {
  llvm::DenseMap<const TaskInfo *, uint64_t> cycles;
  if (kernel.body->tasks.empty())
    return cycles;
  const Traffic traffic = traceTraffic(kernel, 1);
  if (!traffic.isComplete)
    return cycles;
  const rates::Control control(kernel);
  const std::vector<uint64_t> longest = longestRuns(traffic);
  // The processes of a region are in the order of its tasks.
  llvm::DenseMap<const Op *, size_t> seen;
  for (const auto &[process, run] : llvm::drop_begin(llvm::zip(traffic.processes, longest))) {
    const Task &task = *process.region->tasks[seen[process.region]++];
    // Where the sampled arguments skip a task, nothing is known of it.
    bool isFixed = run != 0 || traffic.certainty == Certainty::Fixed;
    walk(task.body, [&](const Op &op) {
      if (op.is(Opcode::Loop) || op.is(Opcode::Dataflow))
        isFixed = isFixed && control.certaintyOfRun(op) == Certainty::Fixed;
    });
    if (isFixed)
      cycles[task.info] = run;
  }
  return cycles;
}

std::optional<uint64_t> cyclesPerFrame(const Kernel &kernel, const Port &frames) {
  // The first frames may differ from the rest.
  constexpr uint64_t first = 2;
  constexpr uint64_t further = 2;
  const uint64_t sample = largestTripHint(kernel).value_or(1);
  const Traffic few = traceTraffic(kernel, sample, {{&frames, first}});
  const Traffic more = traceTraffic(kernel, sample, {{&frames, first + further}});
  if (!few.isComplete || !more.isComplete)
    return std::nullopt;
  uint64_t most = 0;
  for (const auto [before, after] : llvm::zip(longestRuns(few), longestRuns(more)))
    most = std::max(most, after - std::min(before, after));
  return llvm::divideCeil(most, further);
}

} // namespace weir
