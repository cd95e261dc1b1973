#include "weir/Schedule/Schedule.h"

#include "Latency.h"
#include "Sharing.h"
#include "weir/Analysis/Rates.h"

#include <fmt/format.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace {

using namespace schedule;

/// Of any one operation.
constexpr uint64_t mostLatency = 4096;

bool isBarrier(const Op *op) { return op->is(Opcode::Loop) || op->is(Opcode::Dataflow); }

class Scheduler {
public:
  Scheduler(Kernel &kernel, const Device &target, Diagnostics &sink)
      : table(kernel.body->schedule), device(target), diagnostics(sink), delays(target, kernel) {
    table = {std::vector<Schedule::Slot>(kernel.body->ops.size())};
    walk(kernel.body->top, [&](const Op &op) { hasFeedback |= !streamsForward(op); });
  }

  void scheduleRegion(const Region &region);
  void overlapCalls(Kernel &kernel);

  bool hasFeedback = false;

private:
  void scheduleRun(llvm::ArrayRef<Op *> run);
  void scheduleInnermost(Loop &loop);
  void pipeline(const Loop &loop, std::string_view kind);
  void commit(Placement &placement);
  void reportMiss(Schedule::Pipeline &built, std::string_view kind, unsigned wanted,
                  const Explanation &explanation);

  Schedule &table;
  const Device &device;
  Diagnostics &diagnostics;
  DelayModel delays;
};

void Scheduler::commit(Placement &placement) {
  sinkLate(placement);
  const Op *slowest = nullptr;
  unsigned longest = delays.budget() + technologyOf(device.family).lutDelay;
  for (const auto &[index, node, slot] :
       llvm::enumerate(placement.problem.nodes, placement.slots)) {
    table.slots[node.op->id] = placement.slotOf(index);
    if (slot.finish > longest) {
      longest = slot.finish;
      slowest = node.op;
    }
  }
  if (slowest != nullptr)
    diagnostics.report(
        warning("clock-missed", slowest->location,
                fmt::format("this {} alone is expected to take {:.1f} ns of a {:.1f} ns clock",
                            nameOf(slowest->opcode), delays.periodFor(longest) / 1000.0,
                            (device.clockPicoseconds - device.uncertaintyPicoseconds) / 1000.0))
            .help("use narrower values, or lengthen the clock period"));
}

void Scheduler::scheduleRun(llvm::ArrayRef<Op *> run) {
  if (run.empty())
    return;
  delays.setTurns(requiredUnits(run));
  const Problem problem(run, nullptr, delays, hasFeedback);
  Placement placement(problem, 0, false);
  placeEarly(placement);
  commit(placement);
}

void Scheduler::reportMiss(Schedule::Pipeline &built, std::string_view kind, unsigned wanted,
                           const Explanation &explanation) {
  const LoopInfo &info = *built.loop;
  built.limit = fmt::format("{}; {}", explanation.cause, explanation.remedy);
  if (info.pipelinePragma == nullptr)
    return;
  Diagnostic missed = warning("ii-missed", info.location,
                              fmt::format("{} '{}' runs at II={}, not {}: {}", kind, info.name,
                                          built.ii, wanted, explanation.cause));
  llvm::copy_if(explanation.notes, std::back_inserter(missed.notes),
                [](const auto &note) { return static_cast<bool>(note.first); });
  diagnostics.report(std::move(missed).help(explanation.remedy));
}

/// Doubles its step until an II works, then bisects.
void Scheduler::pipeline(const Loop &loop, std::string_view kind) {
  delays.setTurns(requiredUnits(loop.body));
  const Problem problem(loop.body, &loop, delays, hasFeedback);
  const unsigned wanted = std::max(loop.info->requestedII.value_or(1), 1U);
  std::optional<Placement> best;
  std::optional<Obstacle> limit;
  unsigned failed = wanted - 1;
  for (unsigned step = 1; !best || best->ii > failed + 1; step *= 2) {
    const unsigned ii = best ? (failed + best->ii) / 2 : failed + step;
    if (ii > wanted + mostLatency * (problem.nodes.size() + 1))
      bug(loop.info->location, "no II admits a schedule");
    if (std::optional<Obstacle> obstacle = placeAt(problem, ii, best)) {
      limit = std::move(obstacle);
      failed = ii;
    }
  }
  commit(*best);
  table.pipelines.push_back({loop.info, best->ii});
  if (limit)
    reportMiss(table.pipelines.back(), kind, wanted, explain(problem, *limit));
}

void Scheduler::scheduleInnermost(Loop &loop) {
  const LoopInfo &info = *loop.info;
  if (info.pipelineOff) {
    scheduleRun(loop.body);
    table.pipelines.push_back({&info});
  } else {
    pipeline(loop, info.repeatsCall ? "function" : "loop");
  }
}

void Scheduler::scheduleRegion(const Region &region) {
  llvm::ArrayRef<Op *> rest = region;
  while (!rest.empty()) {
    const llvm::ArrayRef<Op *> run = rest.take_until(isBarrier);
    scheduleRun(run);
    if (run.size() == rest.size())
      break;
    const Op &barrier = *rest[run.size()];
    rest = rest.drop_front(run.size() + 1);
    for (const Task *task : barrier.tasks)
      scheduleRegion(task->body);
    if (!barrier.is(Opcode::Loop))
      continue;
    if (barrier.loop->isInnermost())
      scheduleInnermost(*barrier.loop);
    else
      scheduleRegion(barrier.loop->body);
  }
}

/// The calls of a pipelined function are the iterations of a loop that has no operation.
void Scheduler::overlapCalls(Kernel &kernel) {
  const Region &top = kernel.body->top;
  if (const auto barrier = llvm::find_if(top, isBarrier); barrier != top.end()) {
    const auto isExplained = [&](const Diagnostic &earlier) {
      return earlier.location == kernel.pipelinePragma->location;
    };
    if (llvm::none_of(diagnostics.all(), isExplained))
      diagnostics.report(
          warning("ii-missed", (*barrier)->location,
                  "calls do not overlap, as the function holds a loop or region")
              .help("give its loops constant bounds, or remove the function's 'pipeline' pragma"));
    return scheduleRegion(top);
  }
  pipeline({.info = &recordOfCalls(kernel), .body = top}, "function");
  table.callII = table.pipelines.back().ii;
}

} // namespace

void scheduleKernel(Kernel &kernel, const Device &device, Diagnostics &diagnostics) {
  separateRecords(kernel);
  Scheduler scheduler(kernel, device, diagnostics);
  if (kernel.pipelinePragma != nullptr)
    scheduler.overlapCalls(kernel);
  else
    scheduler.scheduleRegion(kernel.body->top);
  measureLoops(kernel);
  shareUnits(kernel, device, scheduler.hasFeedback);
  measureLoops(kernel);
  padCalls(kernel);
}

} // namespace weir
