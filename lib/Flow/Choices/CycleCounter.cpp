#include "CycleCounter.h"

#include "weir/Schedule/Schedule.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

namespace weir {
namespace {

constexpr uint64_t typicalTrips = 64;

void collectNest(const Region &region, llvm::ArrayRef<Location> nest, Region &alone) {
  for (Op *op : region) {
    bool isOwn = false;
    if (op->is(Opcode::Loop))
      walk({op}, [&](const Op &inner) {
        isOwn |= inner.is(Opcode::Loop) && llvm::is_contained(nest, inner.loop->info->location);
      });
    if (isOwn || !op->isEffect())
      alone.push_back(op);
    for (const Task *task : op->tasks)
      collectNest(task->body, nest, alone);
  }
}

} // namespace

CycleCounter::CycleCounter(const Kernel &source) {
  walk(source.body->top, [&](const Op &op) {
    if (!op.is(Opcode::Loop))
      return;
    const Range count = op.loop->count() ? op.loop->count()->unsignedRange() : Range{};
    const uint64_t likely = op.loop->info->maxTripsHint.value_or(
        count && count->high < typicalTrips ? static_cast<uint64_t>(count->high) : typicalTrips);
    hasHints |= op.loop->info->maxTripsHint.has_value();
    sourceTrips.emplace_back(op.loop->info->location, op.loop->constantTrips().value_or(likely));
  });
}

double CycleCounter::cyclesOf(const Kernel &scheduled) const {
  // A trace gives every argument the largest hint, which makes a nest far too long.
  const uint64_t traced =
      hasHints ? estimateCycles(scheduled).value_or(0) : nominalCycles(scheduled, typicalTrips);
  return traced != 0 ? static_cast<double>(traced)
                     : guess(scheduled.body->top, scheduled.schedule());
}

double CycleCounter::cyclesOf(Kernel &scheduled, llvm::ArrayRef<Location> nest) const {
  Region alone;
  collectNest(scheduled.body->top, nest, alone);
  const llvm::SaveAndRestore cut(scheduled.body->top, alone);
  return cyclesOf(scheduled);
}

double CycleCounter::tripsOf(const LoopInfo &built) const {
  if (built.knownTrips)
    return static_cast<double>(*built.knownTrips);
  const auto found =
      llvm::find_if(sourceTrips, [&](const auto &each) { return each.first == built.location; });
  const uint64_t written = found == sourceTrips.end() ? typicalTrips : found->second;
  auto trips = static_cast<double>(llvm::divideCeil(written, std::max<uint64_t>(built.copies, 1)));
  for (const LoopInfo *outer : built.absorbed)
    trips *= tripsOf(*outer);
  return trips;
}

double CycleCounter::guess(llvm::ArrayRef<Op *> region, const Schedule &schedule) const {
  const llvm::ArrayRef<Op *> run =
      region.take_while([](const Op *op) { return !op->is(Opcode::Loop) && op->tasks.empty(); });
  const double lead = schedule.lengthOf(run);
  if (run.size() == region.size())
    return lead;
  const Op &op = *region[run.size()];
  double cycles = 0;
  for (const Task *task : op.tasks)
    cycles = std::max(cycles, guess(task->body, schedule));
  if (op.is(Opcode::Loop)) {
    const Schedule::Pipeline &pipeline = schedule[*op.loop->info];
    const double trips = std::max(tripsOf(*op.loop->info), 1.0);
    cycles = op.loop->isInnermost() ? ((trips - 1) * pipeline.ii) + pipeline.depth
                                    : trips * guess(op.loop->body, schedule);
  }
  return lead + 1 + cycles + guess(region.drop_front(run.size() + 1), schedule);
}

} // namespace weir
