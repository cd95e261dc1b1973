#include "Plan.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

namespace weir::rates {
namespace {

class Planner {
public:
  Planner(const Schedule &table, const Control &slice, Traffic &target)
      : schedule(table), control(slice), traffic(target) {}

  /// Where a region runs, and how certainly.
  struct Place {
    unsigned process = 0;
    Certainty certainty = Certainty::Fixed;
    bool isRepeated = false;
  };

  Parts planRegion(const Region &region, Place place);

private:
  Part planRun(llvm::ArrayRef<Op *> run, Place place);
  Part planLoop(const Loop &loop, Place place);
  Part planTasks(const Op &region, Place place);
  unsigned noteEnd(const Op &op, Place place);

  const Schedule &schedule;
  const Control &control;
  Traffic &traffic;
  llvm::DenseMap<const Channel *, unsigned> links;
  llvm::DenseSet<unsigned> mayHaveWaited;
};

unsigned Planner::noteEnd(const Op &op, Place place) {
  const auto [entry, isNew] = links.try_emplace(op.channel, traffic.links.size());
  if (isNew)
    traffic.links.push_back({op.channel});
  Traffic::Link &link = traffic.links[entry->second];
  Traffic::End &end = op.is(Opcode::Write) ? link.writer : link.reader;
  if (op.is(Opcode::Write))
    link.isOpening = isNew && !place.isRepeated && !op.channel->isStatic &&
                     !mayHaveWaited.contains(place.process);
  if (!link.isOpening)
    mayHaveWaited.insert(place.process);
  if (end.op == nullptr)
    end = {&op, place.process};
  if (end.process != place.process)
    end.process = connect(traffic.processes, end.process, place.process);
  end.certainty = std::max({end.certainty, place.certainty, control.certaintyOf(op.predicate)});
  traffic.certainty = std::max(traffic.certainty, end.certainty);
  return entry->second;
}

Part Planner::planRun(llvm::ArrayRef<Op *> run, Place place) {
  Part part;
  std::vector<const Op *> transfers;
  for (const Op *op : run) {
    part.fullStep.depth = std::max(part.fullStep.depth, schedule.readyCycle(*op) + 1);
    if (control.contains(op) && !Control::isUnknown(*op))
      part.evaluated.push_back(op);
    if (isTransfer(*op))
      transfers.push_back(op);
  }
  llvm::stable_sort(
      transfers, [&](const Op *a, const Op *b) { return schedule[*a].cycle < schedule[*b].cycle; });
  for (const Op *op : transfers) {
    part.fullStep.transfers.push_back(
        {schedule[*op].cycle, noteEnd(*op, place), op->is(Opcode::Write)});
    part.predicates.push_back(op->predicate);
  }
  // A transfer that waits holds up the others of its cycle.
  const auto stage = llvm::find_if(part.fullStep.transfers, [&](const Traffic::Transfer &transfer) {
    return !traffic.links[transfer.channel].isOpening;
  });
  for (const Traffic::Transfer &transfer : part.fullStep.transfers)
    if (stage != part.fullStep.transfers.end() && transfer.cycle == stage->cycle &&
        transfer.isWrite)
      traffic.links[transfer.channel].isOpening = false;
  part.fullStep.ii = part.fullStep.depth;
  return part;
}

Part Planner::planLoop(const Loop &loop, Place place) {
  Part part{.op = loop.op};
  if (loop.isInnermost()) {
    Part &step = part.bodies.emplace_back().emplace_back(planRun(loop.body, place));
    step.fullStep.ii = schedule[*loop.info].ii;
    step.fullStep.depth = schedule[*loop.info].depth;
  } else {
    part.bodies.push_back(planRegion(loop.body, place));
  }
  for (const Carried &carried : loop.carried)
    if (control.contains(carried.variable) && !Control::isUnknown(*carried.variable))
      part.carried.push_back(&carried);

  llvm::SetVector<const Op *> inputs;
  walk(Region{loop.op}, [&](const Op &op) {
    forEachUse(op, [&](const Op *used) {
      if (used->id < loop.op->id && control.contains(used) && !used->is(Opcode::Constant))
        inputs.insert(used);
    });
  });
  part.inputs.assign(inputs.begin(), inputs.end());
  return part;
}

Part Planner::planTasks(const Op &region, Place place) {
  Part part{.op = &region};
  llvm::DenseMap<const TaskInfo *, unsigned> processes;
  const unsigned parent = place.process;
  for (const Task *task : region.tasks) {
    place.process = processes[task->info] = traffic.processes.size();
    Traffic::Process &process = traffic.processes.emplace_back(Traffic::Process{parent, &region});
    if (!task->info->after.empty() || mayHaveWaited.contains(parent))
      mayHaveWaited.insert(place.process);
    for (const TaskInfo *earlier : task->info->after)
      if (processes.contains(earlier))
        process.after.push_back(processes[earlier]);
    part.processes.push_back(place.process);
    part.bodies.push_back(planRegion(task->body, place));
  }
  return part;
}

Parts Planner::planRegion(const Region &region, Place place) {
  Parts parts;
  for (llvm::ArrayRef<Op *> rest = region; !rest.empty();) {
    const auto run = rest.take_while([](const Op *op) { return op->opcode < Opcode::Loop; });
    if (!run.empty()) {
      parts.push_back(planRun(run, place));
      rest = rest.drop_front(run.size());
      continue;
    }
    Op &op = *rest.consume_front();
    const Place inside{place.process, std::max(place.certainty, control.certaintyOfRun(op)),
                       place.isRepeated || op.is(Opcode::Loop)};
    traffic.certainty = std::max(traffic.certainty, inside.certainty);
    parts.push_back(op.is(Opcode::Loop) ? planLoop(*op.loop, inside) : planTasks(op, inside));
    walk({&op}, [&](const Op &inner) { parts.back().hasTransfers |= isTransfer(inner); });
    if (op.is(Opcode::Dataflow))
      mayHaveWaited.insert(place.process);
  }
  return parts;
}

} // namespace

unsigned connect(std::vector<Traffic::Process> &processes, unsigned a, unsigned b) {
  const auto depthOf = [&](unsigned id) {
    unsigned depth = 0;
    for (; id != 0; id = processes[id].parent)
      ++depth;
    return depth;
  };
  while (a != b) {
    processes[a].isConnected = processes[b].isConnected = true;
    if (processes[a].region == processes[b].region)
      return processes[a].parent;
    unsigned &deeper = depthOf(a) > depthOf(b) ? a : b;
    deeper = processes[deeper].parent;
  }
  processes[a].isConnected = true;
  return a;
}

Parts planTrace(const Kernel &kernel, const Control &control, Traffic &traffic) {
  traffic.processes.resize(1);
  return Planner(kernel.schedule(), control, traffic).planRegion(kernel.body->top, {});
}

} // namespace weir::rates
