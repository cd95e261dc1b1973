#include "weir/Analysis/TaskCycles.h"

#include "Control.h"
#include "Duration.h"

#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace {

/// By process.
std::vector<uint64_t> longestRuns(const Traffic &traffic) {
  rates::Durations durations(traffic);
  const auto whole = static_cast<unsigned>(traffic.sequences.size() - 1);
  durations.longestRuns.front() = durations.of({Traffic::Item::Kind::Sequence, whole}).total();
  return durations.longestRuns;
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
    // The tasks of a shared function have one record for all its calls.
    cycles[task.info] = std::max(cycles[task.info], isFixed ? run : UINT64_MAX);
  }
  for (const TaskInfo &info : kernel.taskInfos)
    if (cycles.lookup(&info) == UINT64_MAX)
      cycles.erase(&info);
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
