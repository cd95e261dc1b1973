#include "weir/Schedule/Schedule.h"

#include "Placement.h"
#include "Sharing.h"
#include "weir/Analysis/Rates.h"

#include <fmt/format.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace {

using namespace schedule;

bool isBarrier(const Op *op) { return op->is(Opcode::Loop) || op->is(Opcode::Dataflow); }

class Scheduler {
public:
  Scheduler(Kernel &kernel, const Device &target, Diagnostics &sink)
      : table(kernel.body->schedule), device(target), diagnostics(sink), delays(target) {
    table = {std::vector<Schedule::Slot>(kernel.body->ops.size())};
    walk(kernel.body->top, [&](const Op &op) { hasFeedback |= !streamsForward(op); });
  }

  void scheduleRegion(const Region &region);
  void overlapCalls(Kernel &kernel);

private:
  void scheduleRun(llvm::ArrayRef<Op *> run);
  void scheduleInnermost(Loop &loop);
  void pipeline(const Loop &loop, std::string_view kind);
  std::optional<Obstacle> attempt(const Problem &problem, unsigned ii,
                                  std::optional<Placement> &best) const;
  bool commitShared(const Problem &unshared, unsigned ii);
  void commit(Placement &placement);
  void reportMiss(Schedule::Pipeline &built, std::string_view kind, unsigned wanted,
                  const Explanation &explanation);

  Schedule &table;
  const Device &device;
  Diagnostics &diagnostics;
  DelayModel delays;
  bool hasFeedback = false;
};

void Scheduler::commit(Placement &placement) {
  sinkLate(placement);
  const Op *slowest = nullptr;
  unsigned longest = delays.budget() + technologyOf(device.family).lutDelay;
  for (const auto &[node, slot] : llvm::zip(placement.problem.nodes, placement.slots)) {
    table.slots[node.op->id] = {slot.cycle, node.latency, node.op->isAccess() ? slot.port : 0,
                                placement.problem.delays.multiplierOf(*node.op)};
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
  const Problem problem(run, nullptr, delays, hasFeedback);
  Placement placement(problem, 0, false);
  placeEarly(placement);
  commit(placement);
}

/// Leaves the placement in `best` if `ii` can be met.
std::optional<Obstacle> Scheduler::attempt(const Problem &problem, unsigned ii,
                                           std::optional<Placement> &best) const {
  std::optional<Obstacle> obstacle;
  for (const bool twoWriters : {false, true}) {
    Placement placement(problem, ii, twoWriters);
    obstacle = placeEarly(placement);
    if (!obstacle)
      best.emplace(std::move(placement));
    if (!obstacle || obstacle->kind != Obstacle::Kind::Port || device.family == Family::Ice40)
      break;
  }
  return obstacle;
}

/// Schedules again with time-multiplexed multipliers, unless that would miss `ii`.
bool Scheduler::commitShared(const Problem &unshared, unsigned ii) {
  for (const bool includesUrgent : {true, false})
    for (const unsigned most : {DelayModel::maxSharers, DelayModel::usualSharers}) {
      if (most > DelayModel::usualSharers &&
          (ii <= DelayModel::usualSharers || !delays.hasTimeToShare(most)))
        continue;
      DelayModel::Multipliers multipliers =
          shareMultipliers(unshared, std::min(ii, most), includesUrgent);
      if (multipliers.empty())
        return false;
      DelayModel sharing = delays;
      sharing.setMultipliers(std::move(multipliers));
      const Problem problem(unshared.loop->body, unshared.loop, sharing, hasFeedback);
      if (std::optional<Placement> placement; !attempt(problem, ii, placement)) {
        commit(*placement);
        return true;
      }
    }
  return false;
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
  const Problem problem(loop.body, &loop, delays, hasFeedback);
  const unsigned wanted = std::max(loop.info->requestedII.value_or(1), 1U);
  std::optional<Placement> best;
  std::optional<Obstacle> limit;
  unsigned failed = wanted - 1;
  for (unsigned step = 1; !best || best->ii > failed + 1; step *= 2) {
    const unsigned ii = best ? (failed + best->ii) / 2 : failed + step;
    if (ii > wanted + 64 * (problem.nodes.size() + 1))
      bug(loop.info->location, "no II admits a schedule");
    if (std::optional<Obstacle> obstacle = attempt(problem, ii, best)) {
      limit = std::move(obstacle);
      failed = ii;
    }
  }
  if (!commitShared(problem, best->ii))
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
  Schedule::Pipeline &built = table.pipelines.back();
  built.depth = std::max(table.lengthOf(loop.body), 1U);
  for (const Carried &carried : loop.carried)
    built.depth = std::max(built.depth, table[*carried.variable].cycle + 1);
  if (info.pipelineOff)
    built.ii = built.depth;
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
}

} // namespace weir
