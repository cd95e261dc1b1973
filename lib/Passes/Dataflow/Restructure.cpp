#include "Dataflow.h"
#include "weir/Analysis/Rates.h"
#include "weir/Analysis/TaskPlace.h"
#include "weir/Graph/Pragmas.h"
#include "weir/Graph/Predicates.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace weir::dataflow {
namespace {

/// The unconditional region that is the only effect of `body`, or null. ROM loads do not count.
const Op *soleRegionOf(const Region &body) {
  const Op *region = nullptr;
  for (const Op *op : body) {
    if (!op->isEffect() || (op->is(Opcode::Load) && op->memory->role == Memory::Role::Rom))
      continue;
    if (region != nullptr || !isRegion(*op) || !op->predicate->isAllOnes())
      return nullptr;
    region = op;
  }
  return region;
}

class Splicer : public Rewriter {
public:
  using Rewriter::Rewriter;

private:
  void rewriteDataflow(Op &old) override {
    if (isCall(old))
      return Rewriter::rewriteDataflow(old);
    llvm::SmallVector<Task *> tasks;
    for (const Task *task : old.tasks)
      addTasks(*task, {}, tasks);
    build.location = old.location;
    build.dataflow(tasks, map(old.predicate));
  }

  /// Each inner task gets its own copy of `dissolved`, the pure operations of the tasks around it.
  void addTasks(const Task &task, Region dissolved, llvm::SmallVectorImpl<Task *> &tasks) {
    if (const Op *inner = soleRegionOf(task.body)) {
      llvm::copy_if(task.body, std::back_inserter(dissolved), [&](Op *op) { return op != inner; });
      for (const Task *child : inner->tasks) {
        for (const Pragma *pragma : task.info->pragmas)
          if (pragma->name == "dataflow")
            attach(child->info->pragmas, pragma);
        child->info->location = callInTopFile(kernel, child->info->location, task.info->location);
        addTasks(*child, dissolved, tasks);
      }
      return;
    }
    tasks.push_back(&build.beginTask(*task.info));
    rewriteRegion(dissolved);
    rewriteRegion(task.body);
    build.endTask();
  }
};

/// Whether two tasks use one end of a stream, and never in the same run, like the arms of an `if`.
bool areAlternatives(const Task &a, const Task &b) {
  llvm::DenseSet<std::pair<const Channel *, unsigned>> ends;
  bool sharesEnd = false;
  walk(a.body, [&](const Op &op) { ends.insert({op.channel, op.is(Opcode::Write)}); });
  walk(b.body, [&](const Op &op) {
    sharesEnd |= op.channel && ends.contains({op.channel, op.is(Opcode::Write)});
  });
  const auto effectsOf = [](const Task &task) {
    return llvm::make_filter_range(task.body, std::mem_fn(&Op::isEffect));
  };
  return sharesEnd && llvm::all_of(effectsOf(a), [&](const Op *first) {
           return llvm::all_of(effectsOf(b), [&](const Op *second) {
             return excludes(first->predicate, second->predicate);
           });
         });
}

class BranchJoiner : public Rewriter {
public:
  using Rewriter::Rewriter;

private:
  void rewriteDataflow(Op &old) override {
    llvm::SmallVector<Task *> tasks;
    for (llvm::ArrayRef<Task *> rest = old.tasks; !rest.empty();) {
      tasks.push_back(&build.beginTask(*rest.front()->info));
      const Task *last = nullptr;
      do
        rewriteRegion((last = rest.consume_front())->body);
      while (!rest.empty() && areAlternatives(*last, *rest.front()));
      build.endTask();
    }
    build.location = old.location;
    build.dataflow(tasks, map(old.predicate));
  }
};

class StreamingDistributor : public LoopDistributor {
public:
  using LoopDistributor::LoopDistributor;

private:
  bool accepts(const Loop &loop, const Op &region) const override {
    // A loop that fills a reuse buffer can become a task only from the top level of another.
    bool hasHelper = false;
    walk(loop.body,
         [&](const Op &op) { hasHelper |= op.is(Opcode::Loop) && op.loop->info->isHelper; });
    return loop.isCounted() && !hasHelper && sharedMemories(region).empty() &&
           streamsForward(region);
  }

  void prepare(const Loop & /*loop*/, const Op &region) override { allowForLookahead(region); }
};

} // namespace

LoopDistributor::LoopDistributor(Kernel &target)
    : Rewriter(target), hasUsedResult(target.body->ops.size()) {
  auto note = [&](const Op *used) {
    if (used != nullptr && used->is(Opcode::Result))
      hasUsedResult[used->loop->op->id] = true;
  };
  walk(kernel.body->top, [&](const Op &op) { forEachUse(op, note); });
  note(kernel.body->returned);
}

const Op *LoopDistributor::regionToDistribute(const Loop &loop) const {
  const Op *region = soleRegionOf(loop.body);
  if (region == nullptr || hasUsedResult[loop.op->id])
    return nullptr;
  auto prints = [](const Task *task) {
    bool found = false;
    walk(task->body, [&](const Op &op) { found |= op.is(Opcode::Print); });
    return found;
  };
  return llvm::count_if(region->tasks, prints) <= 1 && accepts(loop, *region) ? region : nullptr;
}

bool LoopDistributor::distribute() {
  bool found = false;
  walk(kernel.body->top, [&](const Op &op) {
    found = found || (op.is(Opcode::Loop) && regionToDistribute(*op.loop) != nullptr);
  });
  if (found)
    run();
  return found;
}

void LoopDistributor::rewriteIteration(const Op &region, size_t task, Loop & /*copy*/) {
  rewriteRegion(region.tasks[task]->body);
}

Memory &LoopDistributor::stack(const Memory &memory, Dimension layers) {
  Memory &stacked = cloneMemory(kernel, memory, memory.name);
  stacked.dimensions.insert(stacked.dimensions.begin(), layers);
  stacked.requestedSplits.clear();
  stacks[&memory] = {&stacked};
  return stacked;
}

void LoopDistributor::chooseLayer(const Memory &memory, Op *layer) {
  if (isStacked(memory))
    stacks[&memory].layer = layer;
}

Op *LoopDistributor::rewrite(Op &old) {
  if (!old.isAccess() || !isStacked(*old.memory))
    return copy(old);
  const Stack &target = stacks[old.memory];
  Op access = prototypeOf(old);
  access.memory = target.memory;
  access.operands.insert(access.operands.begin() + (old.is(Opcode::Store) ? 1 : 0), target.layer);
  return build.create(std::move(access));
}

void LoopDistributor::rewriteLoop(Loop &old) {
  const Op *region = regionToDistribute(old);
  if (region == nullptr)
    return copyLoop(old);
  prepare(old, *region);
  llvm::SmallVector<Task *> tasks;
  for (size_t task = 0; task < region->tasks.size(); ++task) {
    const TaskInfo &info = *region->tasks[task]->info;
    tasks.push_back(
        &build.beginTask(kernel.taskInfos.emplace_back(TaskInfo{.name = info.name,
                                                                .location = info.location,
                                                                .pragmas = info.pragmas,
                                                                .function = info.function})));
    Loop &copy = openLoop(old);
    copy.info = &kernel.loopInfos.emplace_back(*old.info);
    copy.info->name += "_" + info.name;
    // The iterations of the copy are the calls of the task's function.
    if (info.calls != nullptr && copy.info->pipelinePragma == nullptr) {
      copy.info->pipelinePragma = info.calls->pipelinePragma;
      copy.info->requestedII = info.calls->requestedII;
      llvm::append_range(copy.info->dependences, info.calls->dependences);
    }
    std::erase_if(copy.info->pragmas,
                  [](const Pragma *pragma) { return pragma->name == "pipeline"; });
    if (info.calls != nullptr)
      attach(copy.info->pragmas, info.calls->pragmas);
    for (Op *op : old.body)
      if (op != region)
        visit(*op);
    rewriteIteration(*region, task, copy);
    closeLoop(old);
    build.endTask();
  }
  build.location = region->location;
  build.dataflow(tasks, build.boolean(true));
}

void spliceRegions(Kernel &kernel) {
  if (llvm::any_of(regionsOf(kernel), [](const Op *region) {
        return llvm::any_of(region->tasks,
                            [](const Task *task) { return soleRegionOf(task->body); });
      }))
    Splicer(kernel).run();
}

void joinBranches(Kernel &kernel) { BranchJoiner(kernel).run(); }

void distributeLoops(Kernel &kernel) {
  while (StreamingDistributor(kernel).distribute())
    spliceRegions(kernel);
}

} // namespace weir::dataflow
