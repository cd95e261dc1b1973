#include "weir/Graph/Kernel.h"
#include "weir/Target/Timing.h"

#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace {

/// Times a finished schedule again, one segment at a time.
class PathFinder {
public:
  PathFinder(const Kernel &kernel, const Device &device)
      : schedule(kernel.schedule()), delays(device) {
    timeRegion(kernel.body->top);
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

  /// Only a pipeline shares multipliers, and it is all of its region.
  void bindMultipliers(const Region &region) {
    DelayModel::Multipliers bound;
    for (const Op *op : region)
      if (schedule[*op].unit != 0)
        bound[op] = schedule[*op].unit;
    delays.setMultipliers(std::move(bound));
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
    bindMultipliers(loop.body);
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
    bindMultipliers(region);
    Arrivals arrivals;
    for (const Op *op : region) {
      if (!op->is(Opcode::Loop) && !op->is(Opcode::Dataflow)) {
        timeOperation(*op, arrivals);
        continue;
      }
      arrivals.clear();
      for (const Task *task : op->tasks)
        timeRegion(task->body);
      if (op->is(Opcode::Loop) && op->loop->isInnermost())
        timeInnermost(*op->loop);
      else if (op->is(Opcode::Loop))
        timeRegion(op->loop->body);
    }
  }

  const Schedule &schedule;
  DelayModel delays;
  unsigned longest = 0;
};

} // namespace

unsigned longestPath(const Kernel &kernel, const Device &device) {
  return PathFinder(kernel, device).period();
}

} // namespace weir
