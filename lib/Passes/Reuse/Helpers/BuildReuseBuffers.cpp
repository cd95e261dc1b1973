#include "Fusion.h"
#include "PortSharing.h"
#include "weir/Analysis/TaskPlace.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Graph/TaskResult.h"
#include "weir/Passes/Reuse.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace {

bool isHelper(const Op *op) { return op->is(Opcode::Loop) && op->loop->info->isHelper; }

/// The operations of `region` that a helper needs: itself, its bursts and its sizes.
Region sliceFor(const Region &region, Op *helper) {
  const std::vector<Memory *> memories = usedMemories({helper});
  llvm::DenseSet<const Op *> needed{helper};
  Region slice;
  for (Op *op : llvm::reverse(region)) {
    if (!needed.contains(op) &&
        !(op->is(Opcode::Burst) && llvm::is_contained(memories, op->memory)))
      continue;
    slice.push_back(op);
    walk({op},
         [&](const Op &inner) { forEachUse(inner, [&](const Op *use) { needed.insert(use); }); });
  }
  std::ranges::reverse(slice);
  return slice;
}

/// The user's operations, and the helpers that a chain of channels joins to one of them that comes
/// earlier in `ops`.
llvm::DenseSet<const Op *> findFollowers(auto &&ops) {
  llvm::DenseSet<const Op *> followers;
  llvm::DenseSet<const Channel *> reached;
  for (Op *op : ops) {
    const std::vector<Channel *> channels = usedChannels({op});
    if (isHelper(op) &&
        llvm::none_of(channels, [&](const Channel *each) { return reached.contains(each); }))
      continue;
    followers.insert(op);
    reached.insert_range(channels);
  }
  return followers;
}

/// After two tasks are merged, a helper may be fed by the merged task and feed it too. As a task of
/// its own it would close a cycle, so it becomes an ordinary loop.
void keepInnerHelpers(const Region &region) {
  const llvm::DenseSet<const Op *> fed = findFollowers(region);
  const llvm::DenseSet<const Op *> feeding = findFollowers(llvm::reverse(region));
  for (const Op *op : region)
    if (isHelper(op) && fed.contains(op) && feeding.contains(op))
      op->loop->info->isHelper = false;
}

/// Gives each helper a task of its own, beside the task that it stood in.
class HelperTasks : public Rewriter {
public:
  using Rewriter::Rewriter;

private:
  void rewriteDataflow(Op &old) override {
    Op *predicate = map(old.predicate);
    std::vector<Task *> tasks;
    for (const Task *task : old.tasks) {
      if (!isCall(old) || llvm::none_of(task->body, isHelper)) {
        split(task->body, *task->info, tasks, [] {});
        continue;
      }
      // The helpers of a function form a region inside it.
      tasks.push_back(&build.beginTask(*task->info));
      std::vector<Task *> inner;
      split(task->body, kernel.taskInfos.emplace_back(TaskInfo{"compute", task->info->location}),
            inner, [] {});
      build.dataflow(inner, build.boolean(true));
      build.endTask();
    }
    build.location = old.location;
    build.dataflow(tasks, predicate);
  }

  void rewriteRegion(const Region &old) override {
    if (&old != &kernel.body->top || llvm::none_of(old, isHelper))
      return Rewriter::rewriteRegion(old);
    Region rest = old;
    Rewriter::rewriteRegion(reuse::takeEarlierReaders(rest));
    Op *returned = kernel.body->returned;
    std::optional<TaskResult> result;
    std::vector<Task *> tasks;
    split(rest, kernel.taskInfos.emplace_back(TaskInfo{"compute", kernel.location}), tasks, [&] {
      if (returned && !returned->isStatic && !returned->is(Opcode::Input))
        result.emplace(kernel, build, map(returned), "result", kernel.location);
    });
    build.location = kernel.location;
    build.dataflow(tasks, build.boolean(true));
    if (result)
      bind(returned, result->load(build));
  }

  void split(const Region &region, TaskInfo &info, std::vector<Task *> &tasks,
             llvm::function_ref<void()> finish) {
    Region own = region;
    std::vector<Op *> helpers;
    llvm::copy_if(region, std::back_inserter(helpers), isHelper);
    std::vector<Region> slices;
    for (Op *helper : helpers) {
      slices.push_back(sliceFor(region, helper));
      std::erase_if(
          own, [&](Op *op) { return op->isEffect() && llvm::is_contained(slices.back(), op); });
    }
    // C simulation runs tasks in the order written, so producers go first: helpers that feed the
    // user's operations, and helpers that stand before all of them.
    llvm::DenseSet<const Op *> feeders = findFollowers(llvm::reverse(region));
    const auto firstOwn = llvm::find_if(own, std::mem_fn(&Op::isEffect));
    for (const Op *helper : helpers)
      if (firstOwn == own.end() || helper->id < (*firstOwn)->id)
        feeders.insert(helper);
    const auto addHelpers = [&](bool areBefore) {
      for (const auto [helper, slice] : llvm::zip(helpers, slices)) {
        if (feeders.contains(helper) != areBefore)
          continue;
        const LoopInfo &loop = *helper->loop->info;
        tasks.push_back(&build.beginTask(kernel.taskInfos.emplace_back(
            TaskInfo{loop.name, callInTopFile(kernel, loop.location, info.location)})));
        rewriteRegion(slice);
        build.endTask();
      }
    };
    addHelpers(true);
    tasks.push_back(&build.beginTask(info));
    rewriteRegion(own);
    finish();
    build.endTask();
    addHelpers(false);
  }
};

} // namespace

void buildReuseBuffers(Kernel &kernel, PassContext & /*context*/) {
  while (reuse::fuseHelpers(kernel)) {
  }
  for (const Task &task : kernel.body->tasks)
    keepInnerHelpers(task.body);
  keepInnerHelpers(kernel.body->top);
  reuse::timeMultiplexPorts(kernel);
  bool hasHelpers = false;
  walk(kernel.body->top, [&](const Op &op) { hasHelpers |= isHelper(&op); });
  if (!hasHelpers)
    return;
  HelperTasks(kernel).run();
}

} // namespace weir
