#include "Tasks.h"

#include "Calls.h"
#include "Objects.h"
#include "weir/Analysis/Trips.h"
#include "weir/Graph/Pragmas.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Graph/TaskResult.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Support/SaveAndRestore.h>

namespace weir::frontend {
namespace {

/// Visits `op` and everything nested in it.
void walkOne(Op *op, llvm::function_ref<void(Op &)> visit) { walk(Region{op}, visit); }

llvm::SmallVector<Op *> resultsOf(Op *op) {
  if (!op->is(Opcode::Loop))
    return {op};
  return llvm::map_to_vector(op->loop->carried,
                             [](const Carried &carried) { return carried.result; });
}

bool usesChannel(Op *op) {
  bool found = false;
  walkOne(op, [&](Op &inner) { found |= inner.channel != nullptr; });
  return found;
}

struct Group {
  std::string name;
  Location location;
  Region ops;
  llvm::ArrayRef<Span> spans;
};

/// Sorts the operations of one region into those ahead of it, its tasks, and those after it.
class Partition {
public:
  Partition(llvm::ArrayRef<Op *> ops, llvm::ArrayRef<Span> calls,
            const llvm::DenseSet<const LoopInfo *> &generatedLoops) {
    for (Op *op : ops) {
      for (; !calls.empty() && calls.front().end <= op->id; calls = calls.drop_front())
        closeCall(calls.front());
      const bool isInCall = !calls.empty() && calls.front().begin <= op->id;
      const bool isSourceLoop = op->is(Opcode::Loop) && !generatedLoops.contains(op->loop->info);
      if ((!op->isEffect() || (!isInCall && !isSourceLoop)) && canMoveAhead(op)) {
        ahead.push_back(op);
        continue;
      }
      if (op->isEffect() && (isInCall || isSourceLoop) && !hasCallEffects &&
          llvm::any_of(rest, usesChannel))
        close("process", rest.front()->location);
      hasCallEffects |= isInCall && op->isEffect();
      keep(op);
      if (isSourceLoop && !isInCall)
        close(op->loop->info->name, op->location);
    }
    if (!calls.empty())
      closeCall(calls.front());
    if (llvm::any_of(rest, usesChannel))
      close("process", rest.front()->location);
  }

  Region ahead;
  std::vector<Group> groups;
  Region rest;

private:
  bool canMoveAhead(Op *op) const {
    bool can = !op->is(Opcode::Argument);
    walkOne(op, [&](Op &inner) {
      forEachUse(inner, [&](Op *used) { can &= !kept.contains(used); });
      can &= !inner.channel && !(inner.is(Opcode::Print) && !kept.empty()) &&
             !(inner.is(Opcode::Store) ? touched : written).contains(inner.memory);
    });
    return can;
  }

  void keep(Op *op) {
    rest.push_back(op);
    kept.insert(op);
    kept.insert_range(resultsOf(op));
    walkOne(op, [&](Op &inner) {
      if (inner.isAccess())
        touched.insert(inner.memory);
      if (inner.is(Opcode::Store))
        written.insert(inner.memory);
    });
  }

  void close(const std::string &name, Location location, llvm::ArrayRef<Span> spans = {}) {
    groups.push_back({name, location, std::exchange(rest, {}), spans});
  }

  void closeCall(const Span &call) {
    if (std::exchange(hasCallEffects, false))
      close(call.callee.empty() ? "region" : call.callee, call.location, call);
  }

  bool hasCallEffects = false;
  llvm::DenseSet<const Op *> kept;
  llvm::DenseSet<const Memory *> touched;
  llvm::DenseSet<const Memory *> written;
};

class TaskFormer : public Rewriter {
public:
  TaskFormer(Kernel &target, llvm::ArrayRef<Span> spans,
             const llvm::DenseSet<const LoopInfo *> &generated)
      : Rewriter(target), generatedLoops(generated), calls(chooseCalls(target, spans)) {
    index(spans, nullptr);
    for (const Memory &memory : kernel.memories)
      memoryNames.claim(memory.name);
    walk(kernel.body->top, [&](Op &op) { forEachUse(op, [&](Op *used) { ++uses[used]; }); });
    ++uses[kernel.body->returned];
  }

private:
  /// A call in a nested loop is no task of the region around that loop.
  void index(llvm::ArrayRef<Span> spans, const Region *parent) {
    for (const Span &span : spans) {
      if (span.region != parent)
        outermost[span.region].push_back(span);
      index(span.children, span.region);
    }
  }

  void rewriteRegion(const Region &old) override {
    const Region *outer = std::exchange(current, &old);
    LoopInfo **outerCalls = std::exchange(callsHere, outer ? nullptr : &kernel.calls);
    rewriteSequence(old, outermost.lookup(&old));
    current = outer;
    callsHere = outerCalls;
  }

  Op *rewrite(Op &old) override {
    const bool isPlain = old.is(Opcode::Argument) && !calls.arguments.contains(&old);
    return isPlain ? map(old.operands.front()) : copy(old);
  }

  /// The calls of a task, or of the kernel, are those of the pipelined function that it runs.
  void adoptCalls(const Span &span) {
    if (!span.calls || !callsHere)
      return;
    if (*callsHere)
      attach((*callsHere)->pragmas, span.calls->pragmas);
    else
      *callsHere = span.calls;
  }

  std::vector<Span> inCurrentRegion(llvm::ArrayRef<Span> spans) const {
    std::vector<Span> kept;
    llvm::copy_if(spans, std::back_inserter(kept),
                  [&](const Span &span) { return span.region == current; });
    return kept;
  }

  void rewriteSequence(llvm::ArrayRef<Op *> ops, llvm::ArrayRef<Span> spans) {
    const auto takeBefore = [&](unsigned id) {
      const llvm::ArrayRef<Op *> taken = ops.take_while([&](Op *op) { return op->id < id; });
      ops = ops.drop_front(taken.size());
      return taken;
    };
    for (const Span &span : spans) {
      for (Op *op : takeBefore(span.begin))
        visit(*op);
      if (calls.starts.contains(span.start)) {
        rewriteAsCall(takeBefore(span.end).drop_front(), span);
        continue;
      }
      adoptCalls(span);
      if (span.function)
        rewriteInline(takeBefore(span.end).drop_front(), span);
      else if (span.callee.empty())
        rewriteAsTasks(takeBefore(span.end), span);
      else
        rewriteSequence(takeBefore(span.end), inCurrentRegion(span.children));
    }
    for (Op *op : ops)
      visit(*op);
  }

  void rewriteInline(llvm::ArrayRef<Op *> ops, const Span &call) {
    kernel.taskInfos.push_back(recordOfCopy(*call.function));
    walk(Region(ops.vec()), [&](const Op &op) {
      if (op.memory && op.memory->declaredIn == call.function->symbol)
        op.memory->declaredIn = owner;
      if (op.channel && op.channel->declaredIn == call.function->symbol)
        op.channel->declaredIn = owner;
    });
    const llvm::SaveAndRestore guarded(guard, predicateOf(*call.start));
    rewriteSequence(ops, inCurrentRegion(call.children));
  }

  void rewriteAsCall(llvm::ArrayRef<Op *> ops, const Span &call) {
    // What needs nothing of the call, such as the offset of a pointer, is its caller's work.
    Group group{call.callee, call.location};
    llvm::DenseSet<const Op *> own;
    for (Op *op : ops) {
      const auto isOwn = [&](const Op *used) {
        return own.contains(used) || calls.arguments.lookup(used) == call.start;
      };
      if (!op->isEffect() && !calls.arguments.contains(op) && llvm::none_of(op->operands, isOwn)) {
        visit(*op);
        continue;
      }
      group.ops.push_back(op);
      own.insert_range(resultsOf(op));
    }
    const std::vector<Span> children = inCurrentRegion(call.children);
    group.spans = children;
    Op *predicate = predicateOf(*call.start);
    llvm::MapVector<Op *, TaskResult> handed;
    Task *task = nullptr;
    {
      const llvm::SaveAndRestore<Op *> unguarded(guard, nullptr);
      task = &rewriteTask(group, handed, &call);
    }
    build.location = call.location;
    build.dataflow(task, predicate);
    for (const auto &[value, result] : handed)
      bind(value, result.load(build));
  }

  void rewriteAsTasks(llvm::ArrayRef<Op *> ops, const Span &region) {
    const std::vector<Span> children = inCurrentRegion(region.children);
    const Partition partition(ops, children, generatedLoops);
    // A lone task needs no region, unless the call is to return while it runs on.
    if (partition.groups.size() < 2 && llvm::none_of(partition.groups, [](const Group &group) {
          return !group.spans.empty() && isFreeRunning(Task{.body = group.ops});
        }))
      return rewriteSequence(ops, children);
    rewriteSequence(partition.ahead, {});
    llvm::MapVector<Op *, TaskResult> handed;
    llvm::SmallVector<Task *> tasks;
    for (const Group &group : partition.groups) {
      tasks.push_back(&rewriteTask(group, handed));
      attach(tasks.back()->info->pragmas, region.pragmas);
    }
    build.location = region.location;
    build.dataflow(tasks, build.boolean(true));
    for (const auto &[value, result] : handed)
      bind(value, result.load(build));
    rewriteSequence(partition.rest, {});
  }

  /// `call` is set unless it is a task of a region.
  Task &rewriteTask(const Group &group, llvm::MapVector<Op *, TaskResult> &handed,
                    const Span *call = nullptr) {
    llvm::MapVector<Op *, unsigned> ownUses;
    walk(group.ops, [&](Op &op) { forEachUse(op, [&](Op *used) { ++ownUses[used]; }); });
    Task &task =
        build.beginTask(kernel.taskInfos.emplace_back(taskNames.claim(group.name), group.location));
    build.location = group.location;
    for (auto [value, count] : ownUses)
      if (const auto *found = handed.find(value); found != handed.end())
        bind(value, found->second.load(build));
    for (const Span &span : call ? llvm::ArrayRef(*call) : group.spans) {
      attach(task.info->pragmas, span.pragmas);
      task.info->function = span.callee;
    }
    if (call) {
      task.info->callee = call->function->symbol;
      task.info->calls = call->calls;
    }
    {
      const llvm::SaveAndRestore<LoopInfo **> calling(callsHere, &task.info->calls);
      const llvm::SaveAndRestore owning(owner, call ? task.info->callee : owner);
      rewriteSequence(group.ops, group.spans);
    }
    for (Op *op : group.ops)
      for (Op *value : resultsOf(op))
        if (uses.lookup(value) > ownUses.lookup(value)) {
          const std::string name =
              value->name.empty() ? group.name + "_result" : std::string(value->name);
          handed.try_emplace(value, kernel, build, map(value), memoryNames.claim(name),
                             value->location ? value->location : group.location);
          kernel.memories.back().declaredIn = owner;
        }
    build.endTask();
    return task;
  }

  const llvm::DenseSet<const LoopInfo *> &generatedLoops;
  ChosenCalls calls;
  /// The symbol of the innermost function that stays one, or empty.
  std::string owner;
  llvm::DenseMap<const Region *, std::vector<Span>> outermost;
  llvm::DenseMap<const Op *, unsigned> uses;
  const Region *current = nullptr;
  /// Null in a loop, outside its tasks.
  LoopInfo **callsHere = nullptr;
  UniqueNames taskNames;
  UniqueNames memoryNames;
};

} // namespace

void formTasks(Kernel &kernel, llvm::ArrayRef<Span> spans,
               const llvm::DenseSet<const LoopInfo *> &generatedLoops) {
  if (!spans.empty())
    TaskFormer(kernel, spans, generatedLoops).run();
}

} // namespace weir::frontend
