#include "Dataflow.h"
#include "Snapshots.h"
#include "weir/Analysis/Trips.h"
#include "weir/Passes/Dataflow.h"
#include "weir/Passes/Memories.h"

#include <fmt/format.h>
#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace {

using namespace dataflow;

bool isHandedOn(const SharedMemory &shared) {
  return shared.memory->port == nullptr && shared.flowsForward();
}

/// Gives each further reader of an array a copy, which every store keeps up to date.
class Forker : public Rewriter {
public:
  Forker(Kernel &target, const Op &region, const SharedMemory &shared)
      : Rewriter(target), original(shared.memory) {
    for (const Use &use : llvm::drop_begin(shared.uses, 2)) {
      const Task &reader = *region.tasks[use.task];
      copies.push_back(
          &cloneMemory(kernel, *original, fmt::format("{}_{}", original->name, reader.info->name)));
      walk(reader.body, [&](const Op &op) {
        if (op.memory == original)
          moved[&op] = copies.back();
      });
    }
  }

private:
  Op *rewrite(Op &old) override {
    if (old.memory != original)
      return copy(old);
    Op access = prototypeOf(old);
    if (old.is(Opcode::Store))
      for (Memory *memory : copies) {
        access.memory = memory;
        build.create(access);
      }
    access.memory = old.is(Opcode::Load) ? moved.lookup_or(&old, original) : original;
    return build.create(std::move(access));
  }

  Memory *original;
  std::vector<Memory *> copies;
  llvm::DenseMap<const Op *, Memory *> moved;
};

/// For each task, the tasks that have a channel or a memory in common with it.
std::vector<llvm::BitVector> findNeighbours(const Op &region) {
  const size_t count = region.tasks.size();
  std::vector<llvm::BitVector> neighbours(count, llvm::BitVector(count));
  auto join = [&](size_t a, size_t b) { neighbours[a].set(b), neighbours[b].set(a); };
  llvm::DenseMap<const Channel *, size_t> firstUsers;
  for (size_t task = 0; task < count; ++task)
    for (const Channel *channel : usedChannels(region.tasks[task]->body))
      join(task, firstUsers.try_emplace(channel, task).first->second);
  for (const SharedMemory &shared : sharedMemories(region))
    for (size_t i = 1; i < shared.uses.size(); ++i)
      join(shared.uses[i - 1].task, shared.uses[i].task);
  return neighbours;
}

/// Makes one task of the users of a memory and of the tasks that lie between them.
class Merger : public Rewriter {
public:
  Merger(Kernel &target, const Op &chosen, const SharedMemory &shared)
      : Rewriter(target), region(chosen), downstream(chosen.tasks.size()) {
    for (const Use &use : shared.uses)
      downstream.set(use.task);
    upstream = downstream;
    const std::vector<llvm::BitVector> neighbours = findNeighbours(region);
    for (size_t task = 0; task < neighbours.size(); ++task)
      for (const unsigned other : neighbours[task].set_bits())
        if (other < task && downstream[other])
          downstream.set(task);
    for (size_t task = neighbours.size(); task-- > 0;)
      for (const unsigned other : neighbours[task].set_bits())
        if (other > task && upstream[other])
          upstream.set(task);
  }

  /// A task that could keep those after it from ever starting, or null. It never ends, or it reads
  /// what a later task writes.
  const Task *findBlocker() const {
    const llvm::BitVector merged = mergedTasks();
    llvm::DenseSet<const Channel *> writtenLater;
    for (size_t index = region.tasks.size(); index-- > 0;) {
      const Task &task = *region.tasks[index];
      bool blocks = isFreeRunning(task);
      walk(task.body, [&](const Op &op) {
        blocks |= op.is(Opcode::Read) && !op.channel->isStatic && writtenLater.contains(op.channel);
      });
      if (blocks && merged[index] && merged.find_next(index) >= 0)
        return &task;
      walk(task.body, [&](const Op &op) {
        if (op.is(Opcode::Write))
          writtenLater.insert(op.channel);
      });
    }
    return nullptr;
  }

  /// Where two of the merged tasks have FIFOs, those may now have to hold more.
  void markChannels() const {
    const llvm::BitVector merged = mergedTasks();
    std::vector<Channel *> channels;
    unsigned users = 0;
    for (const unsigned task : merged.set_bits()) {
      const size_t before = channels.size();
      llvm::copy_if(usedChannels(region.tasks[task]->body), std::back_inserter(channels),
                    std::not_fn(&Channel::port));
      users += channels.size() != before ? 1 : 0;
    }
    for (Channel *channel : channels)
      channel->isSerialized |= users > 1;
  }

private:
  llvm::BitVector mergedTasks() const { return llvm::BitVector(downstream) &= upstream; }

  void rewriteDataflow(Op &old) override {
    if (&old != &region)
      return Rewriter::rewriteDataflow(old);
    std::vector<const Task *> before;
    std::vector<const Task *> merged;
    std::vector<const Task *> after;
    for (size_t task = 0; task < old.tasks.size(); ++task)
      (!downstream[task] ? before : upstream[task] ? merged : after).push_back(old.tasks[task]);

    llvm::SmallVector<Task *> tasks;
    auto addTask = [&](llvm::ArrayRef<const Task *> parts) {
      tasks.push_back(&build.beginTask(*parts.front()->info));
      for (const Task *part : parts)
        rewriteRegion(part->body);
      build.endTask();
    };
    llvm::for_each(before, addTask);
    addTask(merged);
    llvm::for_each(after, addTask);
    build.location = old.location;
    build.dataflow(tasks, map(old.predicate));
  }

  const Op &region;
  llvm::BitVector downstream;
  llvm::BitVector upstream;
};

Diagnostic describeSharing(Diagnostic (*make)(std::string, Location, std::string), std::string name,
                           const SharedMemory &shared, std::string_view outcome) {
  const Use &last = shared.uses.back();
  const Use &other = shared.uses[shared.uses.size() - 2];
  auto verb = [](const Use &use) { return use.store != nullptr ? "written" : "read"; };
  return make(std::move(name), last.any().location,
              fmt::format("'{}' is {} here and {} by an earlier task{}", shared.memory->name,
                          verb(last), verb(other), outcome))
      .note(other.any().location, fmt::format("{} here", verb(other)))
      .help("let one task write an array and one later task read it, and pass anything else on "
            "through streams");
}

/// Rewrites the body for the first memory that is not in canonical form. False if there is none.
bool makeOneCanonical(Kernel &kernel, PassContext &context) {
  for (const Op *region : regionsOf(kernel))
    for (const SharedMemory &shared : sharedMemories(*region)) {
      if ((isHandedOn(shared) && shared.uses.size() == 2) || isSafeInPlace(kernel, *region, shared))
        continue;
      if (!context.infer)
        fail(describeSharing(error, "dataflow-not-canonical", shared,
                             ", which is not canonical in a dataflow region"));
      if (isHandedOn(shared)) {
        Forker(kernel, *region, shared).run();
      } else {
        Merger merger(kernel, *region, shared);
        if (const Task *blocker = merger.findBlocker())
          fail(describeSharing(error, "tasks-conflict", shared,
                               ", and they cannot run one after the other")
                   .note(blocker->info->location,
                         fmt::format("'{}' {}", blocker->info->name,
                                     isFreeRunning(*blocker) ? "never ends"
                                                             : "waits for a later task")));
        context.diagnostics.report(
            describeSharing(warning, "tasks-merged", shared, ", so they run one after the other"));
        merger.markChannels();
        merger.run();
        // What one task now has to itself may fit in registers.
        promoteIndexedArrays(kernel, context);
      }
      return true;
    }
  return false;
}

} // namespace

void shareRemainingArrays(Kernel &kernel, PassContext &context) {
  const bool sends = context.infer && sendSnapshots(kernel);
  findSafeDepths(kernel);
  if (regionsOf(kernel).empty())
    return;
  while (makeOneCanonical(kernel, context))
    continue;
  distributeLoops(kernel);
  if (sends)
    promoteIndexedArrays(kernel, context);
  for (const Op *region : regionsOf(kernel))
    for (const SharedMemory &shared : sharedMemories(*region)) {
      const TaskInfo *writer = region->tasks[shared.uses.front().task]->info;
      TaskInfo &reader = *region->tasks[shared.uses.back().task]->info;
      if (isHandedOn(shared) && !llvm::is_contained(reader.after, writer))
        reader.after.push_back(writer);
    }
}

} // namespace weir
