#include "Measure.h"

#include "weir/Analysis/TaskCycles.h"
#include "weir/Schedule/Schedule.h"

#include <fmt/format.h>
#include <llvm/Support/SaveAndRestore.h>

namespace weir::fit {
namespace {

/// Cuts a kernel down to the loops of one nest.
struct Isolator {
  const Nest &nest;
  Region alone;
  /// The runs of the nest that those loops make. A loop around tasks may have moved into each.
  double runs = nest.repeats;
  /// The loop over the frames stayed behind.
  bool isOneFrame = false;

  bool isOwn(const Op &op) const {
    const auto isNamed = [&](const LoopInfo *info) { return nest.loops.contains(info->name); };
    return op.is(Opcode::Loop) &&
           (isNamed(op.loop->info) || llvm::any_of(op.loop->info->absorbed, isNamed));
  }

  void collect(const Region &region) {
    for (Op *op : region) {
      bool holdsOwn = false;
      bool holdsTasks = false;
      walk({op}, [&](const Op &inner) {
        holdsTasks |= inner.is(Opcode::Dataflow);
        holdsOwn |= isOwn(inner);
      });
      for (const Task *task : op->tasks)
        collect(task->body);
      if (op->is(Opcode::Loop) && holdsTasks) {
        if (const auto trips = op->loop->info->knownTrips; holdsOwn) {
          runs = trips ? std::max(runs / static_cast<double>(*trips), 1.0) : 1;
          isOneFrame |= !trips;
        }
        collect(op->loop->body);
      } else if (!op->isEffect() || (holdsOwn && !holdsTasks)) {
        alone.push_back(op);
      }
    }
  }
};

} // namespace

uint64_t cyclesOf(const Kernel &scheduled, const Goal &goal) {
  if (!goal.frames)
    return nominalCycles(scheduled);
  return nominalFrames * cyclesPerFrame(scheduled, scheduled.ports[*goal.frames]).value_or(0);
}

double cyclesAlone(Kernel &scheduled, const Nest &nest, const Goal &goal) {
  Isolator isolator{nest};
  isolator.collect(scheduled.body->top);
  const llvm::SaveAndRestore cut(scheduled.body->top, isolator.alone);
  const uint64_t cycles = isolator.isOneFrame ? 0 : cyclesOf(scheduled, goal);
  return cycles != 0 ? static_cast<double>(cycles) / isolator.runs
                     : static_cast<double>(nominalCycles(scheduled));
}

std::string limitOf(const Nest &nest) {
  const Option &fastest = *std::ranges::min_element(nest.options, {}, &Option::cycles);
  if (fastest.lanes.empty())
    return fmt::format("'{}' is left as written", nest.name);
  const NestModel &model = nest.forms[fastest.form].model;
  if (fastest.busiest >= 0) {
    using Medium = NestModel::Access::Medium;
    const NestModel::Access &access = model.accesses[fastest.busiest];
    return access.medium == Medium::Stream || access.medium == Medium::Bus
               ? fmt::format("port '{}' moves one word a cycle", access.name)
               : fmt::format("'{}' cannot be split into banks that serve more lanes", access.name);
  }
  std::string limit = fmt::format("'{}' has all the lanes that it can take", nest.name);
  uint64_t most = 1;
  for (const auto [level, lanes] : llvm::zip(model.levels, fastest.lanes))
    if (level.trips / lanes > most && (!level.obstacle.empty() || level.fixedLanes != 0)) {
      most = level.trips / lanes;
      limit = level.fixedLanes != 0 ? fmt::format("a pragma fixes the lanes of '{}'", level.name)
                                    : level.obstacle;
    }
  return limit;
}

} // namespace weir::fit
