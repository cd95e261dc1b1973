#include "weir/Hardware/Calls.h"

#include "Function.h"

#include <fmt/format.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringMap.h>

#include <queue>

namespace weir::hardware {
namespace calls {

Folded::Folded(const Schedule &old) : oldSchedule(old) {
  schedule = old;
  schedule.slots.clear();
}

Op *Folded::add(Op op, Schedule::Slot slot) {
  op.id = body->ops.size();
  schedule.slots.push_back(slot);
  return &body->ops.emplace_back(std::move(op));
}

Op *Folded::copy(const Op &old) { return add(old, oldSchedule[old]); }

Op *Folded::create(Opcode opcode, Type type, llvm::ArrayRef<Op *> operands, unsigned cycle) {
  Op op;
  op.opcode = opcode;
  op.type = type;
  op.operands.assign(operands.begin(), operands.end());
  for (const Op *operand : operands)
    op.lanes = uniteLanes(op.lanes, operand->lanes);
  return add(std::move(op), {cycle});
}

Op *Folded::leaf(const Op &old) {
  if (Op *known = leaves.lookup(&old))
    return known;
  Op *op = copy(old);
  for (Op *&operand : op->operands)
    operand = leaf(*operand);
  return leaves[&old] = op;
}

Op *Folded::constant(Type type, uint64_t value) {
  Op *&known = constants[{type.width, type.isFloat, value}];
  if (known == nullptr)
    known = add({.type = type, .value = llvm::APInt(type.width, value), .isStatic = true}, {});
  return known;
}

Op *Folded::parameter(const Op &like) {
  Op *op = create(Opcode::Argument, like.type, constant(like.type, 0));
  op->lanes = like.lanes;
  op->range = like.range;
  op->name = like.name;
  op->location = like.location;
  return op;
}

namespace {

using Counts = llvm::MapVector<void *, size_t>;

/// The accesses of each memory and channel, in order of first use.
std::pair<Counts, Counts> countAccesses(const Region &region) {
  std::pair<Counts, Counts> counts;
  walk(region, [&](const Op &op) {
    if (op.memory != nullptr)
      ++counts.first[op.memory];
    if (op.channel != nullptr)
      ++counts.second[op.channel];
  });
  return counts;
}

bool areAlike(const Memory &a, const Memory &b) {
  const auto isSame = [](const Dimension &x, const Dimension &y) {
    return x.size == y.size && x.isBanked == y.isBanked;
  };
  return a.element == b.element && a.storage == b.storage && a.storageImpl == b.storageImpl &&
         a.readLatency == b.readLatency && std::ranges::equal(a.dimensions, b.dimensions, isSame);
}

/// The FIFO that stays gets the greater depth, but a semaphore's depth must not change.
bool areAlike(const Channel &a, const Channel &b) {
  return a.element == b.element && a.handsOver == b.handsOver &&
         a.dropsLeftovers == b.dropsLeftovers && (!a.handsOver || a.depth == b.depth);
}

template <typename Storage>
void pairUp(llvm::ArrayRef<Storage *> own, std::vector<Storage *> free, Renaming &renaming) {
  for (const Storage *storage : own) {
    const auto other = llvm::find_if(free, [&](const Storage *each) {
      return each->location == storage->location && areAlike(*each, *storage);
    });
    if (other == free.end())
      continue;
    renaming[storage] = *other;
    free.erase(other);
  }
}

void rename(const Region &region, const Renaming &renaming) {
  const auto apply = [&]<typename Storage>(Storage *&storage) {
    if (void *other = renaming.lookup(storage))
      storage = static_cast<Storage *>(other);
  };
  walk(region, [&](Op &op) {
    const uint64_t depth = op.channel != nullptr ? op.channel->depth : 0;
    apply(op.memory);
    apply(op.channel);
    if (op.channel != nullptr)
      op.channel->depth = std::max(op.channel->depth, depth);
    if (op.is(Opcode::Loop))
      for (DependenceFact &fact : op.loop->info->dependences)
        apply(fact.memory);
  });
}

/// Whether a task in a function reads a stream of the function's caller that is emptied when that
/// task ends. Another call of the same hardware would empty it too.
bool endsOthersStream(const Region &region, std::string_view callee, bool isInTask) {
  return llvm::any_of(region, [&](const Op *op) {
    if (op->channel != nullptr)
      return isInTask && !op->is(Opcode::Write) && op->channel->dropsLeftovers &&
             op->channel->declaredIn != callee;
    if (op->is(Opcode::Loop))
      return endsOthersStream(op->loop->body, callee, isInTask);
    return llvm::any_of(op->tasks, [&](const Task *task) {
      return endsOthersStream(task->body,
                              isCall(*op) ? std::string_view(task->info->callee) : callee,
                              isInTask || isRegion(*op));
    });
  });
}

class CallFolder {
public:
  CallFolder(Kernel &target, Diagnostics *sink)
      : kernel(target), diagnostics(sink), folded(target.schedule()),
        totals(countAccesses(target.body->top)) {}

  std::unique_ptr<Body> run() {
    Function &top = functions.emplace_back();
    Call &whole = folded.calls.emplace_back();
    startFunction(folded, top, whole, kernel.body->top);
    // A call can lack what its function has, but not the reverse, so the largest comes first.
    std::priority_queue<std::tuple<size_t, int, Call *>> queue;
    while (!folded.pending.empty() || !queue.empty()) {
      for (Call *call : std::exchange(folded.pending, {}))
        queue.emplace(countOperations({call->op}), -static_cast<int>(call->op->id), call);
      Call &call = *std::get<Call *>(queue.top());
      queue.pop();
      bind(call);
    }
    writeBody(folded, top);
    if (const Op *returned = kernel.body->returned)
      folded.body->returned =
          whole.values.contains(returned) ? whole.values[returned] : folded.leaf(*returned);
    return std::move(folded.body);
  }

private:
  /// Finds what holds nothing from one call to the next.
  void findLocals(const Task &task, Function &own) {
    const auto [memories, channels] = countAccesses(task.body);
    for (const auto &[storage, count] : memories)
      if (auto *memory = static_cast<Memory *>(storage);
          count == totals.first[storage] && !memory->isStatic && memory->port == nullptr &&
          memory->role != Memory::Role::Rom &&
          (memory->declaredIn == task.info->callee || memory->role == Memory::Role::Reuse))
        own.memories.push_back(memory);
    for (const auto &[storage, count] : channels)
      if (auto *channel = static_cast<Channel *>(storage);
          count == totals.second[storage] && !channel->isStatic && channel->port == nullptr &&
          (channel->declaredIn == task.info->callee || !channel->isDeclared))
        own.channels.push_back(channel);
  }

  void bind(Call &call) {
    constexpr size_t mostTries = 32;
    Task &task = *call.op->tasks.front();
    Function fresh;
    fresh.info = task.info;
    findLocals(task, fresh);
    const bool isAlone = endsOthersStream(task.body, task.info->callee, false);
    std::vector<Function *> &known = instances[{isAlone ? &call : call.thread, task.info->callee}];
    std::optional<std::pair<Location, std::string>> difference;
    for (Function *function : llvm::ArrayRef(known).take_front(mostTries)) {
      Renaming locals;
      pairUp<Memory>(fresh.memories, function->memories, locals);
      pairUp<Channel>(fresh.channels, function->channels, locals);
      if ((difference = joinFunction(folded, *function, call, locals)))
        continue;
      rename(task.body, locals);
      task.info->name = function->info->name;
      return;
    }
    if (difference && diagnostics != nullptr)
      diagnostics->report(
          remark("call-not-shared", call.op->location,
                 fmt::format("this call of '{}' has hardware of its own, as it is unlike the "
                             "others: {}",
                             task.info->function, difference->second))
              .note(difference->first ? difference->first : call.op->location, "they differ here"));
    const unsigned earlier = counts[task.info->callee]++;
    task.info->name = task.info->function + (earlier == 0 ? "" : fmt::format("_{}", earlier));
    known.push_back(&functions.emplace_back(std::move(fresh)));
    startFunction(folded, functions.back(), call, task.body);
  }

  Kernel &kernel;
  Diagnostics *diagnostics;
  Folded folded;
  /// As they were before any local was replaced.
  std::pair<Counts, Counts> totals;
  std::deque<Function> functions;
  llvm::StringMap<unsigned> counts;
  std::map<std::pair<const void *, std::string>, std::vector<Function *>> instances;
};

} // namespace
} // namespace calls

std::unique_ptr<Netlist> buildSharedNetlist(Kernel &kernel, const Device &device,
                                            Diagnostics *diagnostics) {
  if (llvm::all_of(kernel.body->tasks, [](const Task &task) { return task.info->callee.empty(); }))
    return buildNetlist(kernel, device);
  std::unique_ptr<Body> other = calls::CallFolder(kernel, diagnostics).run();
  std::unique_ptr<Netlist> netlist;
  {
    std::swap(kernel.body, other);
    const llvm::scope_exit restore([&] { std::swap(kernel.body, other); });
    netlist = buildNetlist(kernel, device);
  }
  netlist->foldedBody = std::move(other);
  return netlist;
}

} // namespace weir::hardware
