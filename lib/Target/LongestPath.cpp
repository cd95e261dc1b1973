#include "weir/Graph/Kernel.h"
#include "weir/Target/Timing.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace {

/// Times a finished schedule again, one segment at a time.
class PathFinder {
public:
  PathFinder(const Kernel &kernel, const Device &device)
      : schedule(kernel.schedule()), delays(device, kernel) {
    timeTask(kernel.body->top);
    for (const Core &core : kernel.cores)
      if (core.logic != nullptr && usedCores.contains(&core - kernel.cores.data() + 1))
        longest = std::max(longest, PathFinder(*core.logic, device).longest);
  }

  unsigned period() const { return delays.periodFor(longest); }

private:
  using Arrivals = llvm::DenseMap<const Op *, Arrival>;

  Arrival arrivalIn(unsigned cycle, const Op &value, const Arrivals &arrivals) const {
    const auto found = arrivals.find(&value);
    return found != arrivals.end() && schedule.readyCycle(value) == cycle
               ? found->second
               : Arrival::registered(value);
  }

  static void forEachOwn(const Region &region, llvm::function_ref<void(const Op &)> visit) {
    for (const Op *op : region)
      op->is(Opcode::Loop) ? forEachOwn(op->loop->body, visit) : visit(*op);
  }

  /// Each task has units of its own.
  void timeTask(const Region &body) {
    llvm::DenseMap<unsigned, unsigned> sharers;
    forEachOwn(body, [&](const Op &op) { ++sharers[schedule[op].unit]; });
    DelayModel::Turns turns;
    forEachOwn(body, [&](const Op &op) {
      usedCores.insert(op.core);
      if (const unsigned unit = schedule[op].unit)
        turns[&op] = {unit, sharers.at(unit)};
    });
    delays.setTurns(std::move(turns));
    timeRegion(body);
    forEachOwn(body, [&](const Op &op) {
      for (const Task *task : op.tasks)
        timeTask(task->body);
    });
  }

  void timeOperation(const Op &op, Arrivals &arrivals) {
    llvm::SmallVector<Arrival, 4> operands;
    forEachUse(op, [&](const Op *used) {
      operands.push_back(arrivalIn(schedule[op].cycle, *used, arrivals));
    });
    const Arrival result = arrivals[&op] = delays.arrivalOf(op, operands);
    longest = std::max({longest, result.time, delays.finishOf(op, operands, result)});
  }

  /// A bypass leads a path on into the next iteration, so the body is timed until none grows.
  void timeInnermost(const Loop &loop) {
    Arrivals arrivals;
    bool grows = true;
    for (size_t pass = 0; grows && pass <= loop.carried.size(); ++pass) {
      for (const Op *op : loop.body)
        timeOperation(*op, arrivals);
      grows = false;
      for (const Carried &carried : loop.carried) {
        if (!schedule.isBypassed(loop, carried))
          continue;
        const Arrival now =
            delays.bypassed(*carried.variable,
                            arrivalIn(schedule.writeCycle(loop, carried), *carried.next, arrivals));
        grows |= now.time > std::exchange(arrivals[carried.variable], now).time;
        longest = std::max(longest, now.time);
      }
    }
  }

  void timeRegion(const Region &region) {
    Arrivals arrivals;
    for (const Op *op : region) {
      if (!op->is(Opcode::Loop) && !op->is(Opcode::Dataflow)) {
        timeOperation(*op, arrivals);
        continue;
      }
      arrivals.clear();
      if (op->is(Opcode::Loop) && op->loop->isInnermost())
        timeInnermost(*op->loop);
      else if (op->is(Opcode::Loop))
        timeRegion(op->loop->body);
    }
  }

  const Schedule &schedule;
  DelayModel delays;
  llvm::DenseSet<unsigned> usedCores;
  unsigned longest = 0;
};

} // namespace

unsigned longestPath(const Kernel &kernel, const Device &device) {
  return PathFinder(kernel, device).period();
}

} // namespace weir
