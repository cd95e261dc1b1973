#include "Latency.h"

#include "weir/Analysis/TaskCycles.h"
#include "weir/Graph/Pragmas.h"
#include "weir/Schedule/Schedule.h"

#include <llvm/ADT/STLExtras.h>

namespace weir::schedule {
namespace {

/// Each cycle of padding is a stage of hardware.
constexpr uint64_t mostPadding = 4096;

uint64_t leastLatency(const Pragmas &pragmas) {
  const Pragma *pragma = findPragma(pragmas, "latency");
  return pragma != nullptr ? numberOf(*pragma, "min").value_or(0) : 0;
}

Schedule::Pipeline &pipelineOf(Schedule &table, const Loop &loop) {
  return *std::ranges::find(table.pipelines, loop.info, &Schedule::Pipeline::loop);
}

/// Delays the code at the end of a region, or deepens the pipeline that ends it.
void pad(Schedule &table, const Region &region, uint64_t cycles, uint64_t least) {
  if (cycles >= least || least - cycles > mostPadding || region.empty())
    return;
  const Loop *last = region.back()->is(Opcode::Loop) ? region.back()->loop : nullptr;
  if (last != nullptr && last->isInnermost() && !last->info->pipelineOff) {
    Schedule::Pipeline &built = pipelineOf(table, *last);
    built.depth = std::max(built.depth, built.ii) + (least - cycles);
  }
  for (const Op *op : llvm::reverse(region)) {
    if (op->opcode >= Opcode::Loop)
      break;
    table.slots[op->id].cycle += least - cycles;
  }
}

} // namespace

void measureLoops(Kernel &kernel) {
  Schedule &table = kernel.body->schedule;
  walk(kernel.body->top, [&](const Op &op) {
    if (!op.is(Opcode::Loop) || !op.loop->isInnermost())
      return;
    const Loop &loop = *op.loop;
    Schedule::Pipeline &built = pipelineOf(table, loop);
    built.depth = std::clamp<uint64_t>(leastLatency(loop.info->pragmas), 1, mostPadding);
    built.depth = std::max(built.depth, table.lengthOf(loop.body));
    for (const Carried &carried : loop.carried)
      built.depth = std::max(built.depth, table[*carried.variable].cycle + 1);
    if (loop.info->pipelineOff)
      built.ii = built.depth;
  });
}

void padCalls(Kernel &kernel) {
  Schedule &table = kernel.body->schedule;
  std::optional<llvm::DenseMap<const TaskInfo *, uint64_t>> cycles;
  walk(kernel.body->top, [&](const Op &op) {
    for (const Task *task : op.tasks) {
      const uint64_t least = leastLatency(task->info->pragmas);
      if (least != 0 && !cycles)
        cycles = cyclesOfTasks(kernel);
      if (least != 0)
        pad(table, task->body, cycles->lookup_or(task->info, least), least);
    }
  });
  if (const uint64_t least = leastLatency(kernel.topPragmas))
    pad(table, kernel.body->top, estimateCycles(kernel).value_or(least), least);
}

} // namespace weir::schedule
