#include "Dataflow.h"
#include "weir/Analysis/Uses.h"

#include <fmt/format.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

#include <map>

namespace weir::dataflow {
namespace {

bool isScratch(const Memory &memory) { return memory.port == nullptr && !memory.isStatic; }

bool holds(Op &outer, Opcode opcode, const Memory *memory) {
  bool found = false;
  walkOp(outer, [&](const Op &op) { found |= op.is(opcode) && op.memory == memory; });
  return found;
}

/// Takes away the first dimension of some memories.
class RowSeparator : public Rewriter {
public:
  RowSeparator(Kernel &target, llvm::DenseSet<const Memory *> chosen)
      : Rewriter(target), memories(std::move(chosen)) {}

private:
  Op *rewrite(Op &old) override {
    if (!old.isAccess() || !memories.contains(old.memory))
      return copy(old);
    const uint64_t index = old.subscripts().front()->asConstant().value_or(0);
    Memory *&row = rows[{old.memory, index}];
    if (row == nullptr) {
      row = &cloneMemory(kernel, *old.memory, fmt::format("{}_{}", old.memory->name, index));
      row->dimensions.erase(row->dimensions.begin());
      if (!row->requestedSplits.empty())
        row->requestedSplits.erase(row->requestedSplits.begin());
    }
    Op access = prototypeOf(old);
    access.memory = row;
    access.operands.erase(access.operands.begin() + (old.is(Opcode::Store) ? 1 : 0));
    return build.create(std::move(access));
  }

  llvm::DenseSet<const Memory *> memories;
  llvm::DenseMap<std::pair<const Memory *, uint64_t>, Memory *> rows;
};

/// Rematerializes, in each task that reads it, a scalar that depends only on the kernel's inputs.
/// Clang may compute such a value once, inside a loop, and its reader would wait for that loop.
class Recomputer : public Rewriter {
public:
  explicit Recomputer(Kernel &target) : Rewriter(target) {
    for (const Op *region : regionsOf(kernel))
      for (const SharedMemory &shared : sharedMemories(*region)) {
        const Op *store = shared.uses.front().store;
        if (shared.memory->dimensions.empty() && isScratch(*shared.memory) &&
            shared.flowsForward() && !shared.uses.front().load && store->predicate->isAllOnes() &&
            accessesOf(kernel.body->top, *shared.memory).front() == store &&
            llvm::count_if(accessesOf(kernel.body->top, *shared.memory),
                           [](const Op *op) { return op->is(Opcode::Store); }) == 1 &&
            isFixed(store->storedValue()))
          values[shared.memory] = store->storedValue();
      }
  }

  bool hasWork() const { return !values.empty(); }

private:
  bool isFixed(const Op *op) {
    if (op == nullptr || op->is(Opcode::Constant) || op->is(Opcode::Input))
      return true;
    if (const auto known = fixed.find(op); known != fixed.end())
      return known->second;
    bool holds = op->is(Opcode::Result) || (!op->isLeaf() && !op->isEffect() && !op->lane);
    if (op->is(Opcode::Result))
      for (const Op *part :
           {carriedOf(op).initial, carriedOf(op).next, op->loop->op->predicate, op->loop->count()})
        holds = holds && isFixed(part);
    holds = holds && llvm::all_of(op->operands, [&](const Op *each) { return isFixed(each); });
    return fixed[op] = holds;
  }

  Op *rebuild(Op *old, llvm::DenseMap<const Op *, Op *> &made) {
    if (old->is(Opcode::Constant) || old->is(Opcode::Input))
      return map(old);
    if (Op *known = made.lookup(old))
      return known;
    if (!old->is(Opcode::Result))
      return made[old] = build.recreate(*old, [&](Op *operand) { return rebuild(operand, made); });
    Op *runs = rebuild(old->loop->op->predicate, made);
    if (Op *count = old->loop->count())
      runs = build.bitAnd(runs, build.bitNot(build.equals(rebuild(count, made), 0)));
    Op *last = rebuild(carriedOf(old).next, made);
    Op *value = build.select(runs, last, rebuild(carriedOf(old).initial, made));
    return made[old] = value;
  }

  Op *rewrite(Op &old) override {
    Op *value = old.isAccess() ? values.lookup(old.memory) : nullptr;
    if (value == nullptr)
      return copy(old);
    llvm::DenseMap<const Op *, Op *> made;
    return old.is(Opcode::Load) ? rebuild(value, made) : nullptr;
  }

  llvm::DenseMap<const Memory *, Op *> values;
  llvm::DenseMap<const Op *, bool> fixed;
};

/// Follows the scalars of a kernel in the order of its source, for as long as each store is sure to
/// happen once.
class ArgumentForwarder : public Rewriter {
public:
  explicit ArgumentForwarder(Kernel &target) : Rewriter(target) {
    llvm::DenseMap<const Memory *, Op *> held;
    bool isConditional = false;
    walkNested(kernel.body->top, [&](Op &op, llvm::ArrayRef<Loop *> nest) {
      isConditional |= op.is(Opcode::Dataflow) && !op.predicate->isAllOnes();
      if (op.is(Opcode::Store) && (isConditional || !nest.empty() || !op.predicate->isAllOnes()))
        kept.insert(op.memory);
    });
    walk(kernel.body->top, [&](Op &op) {
      if (!op.isAccess())
        return;
      if (!op.memory->dimensions.empty() || !isScratch(*op.memory) || !op.lanes.empty())
        kept.insert(op.memory);
      if (op.is(Opcode::Store)) {
        Op *value = op.storedValue();
        held[op.memory] =
            value->is(Opcode::Input) || value->is(Opcode::Constant) ? value : values.lookup(value);
      } else if (Op *value = held.lookup(op.memory); value && !kept.contains(op.memory)) {
        values[&op] = value;
      } else {
        kept.insert(op.memory);
      }
    });
  }

  bool hasWork() const { return !values.empty(); }

private:
  Op *rewrite(Op &old) override {
    if (Op *value = values.lookup(&old))
      return map(value);
    return old.is(Opcode::Store) && !kept.contains(old.memory) ? nullptr : copy(old);
  }

  /// By load.
  llvm::DenseMap<const Op *, Op *> values;
  llvm::DenseSet<const Memory *> kept;
};

/// Moves the only access of a scalar, if that is a store, up to where its value is known.
void hoistStore(Region &ops, const Memory &memory) {
  const llvm::SmallVector<Op *> accesses = accessesOf(ops, memory);
  const auto store = llvm::find(ops, accesses.front());
  if (accesses.size() != 1 || store == ops.end())
    return;
  OpSet needed;
  forEachUse(**store,
             [&](Op *used) { needed.insert(used->is(Opcode::Result) ? used->loop->op : used); });
  auto place = store;
  while (place != ops.begin() && !needed.contains(*std::prev(place)))
    --place;
  std::rotate(place, store, std::next(store));
}

/// Moves the loads of a scalar, and what is computed from them, down to the first effect that
/// needs them.
void sinkLoads(Region &ops, const Memory &memory) {
  OpSet waiting;
  const auto firstUser = llvm::find_if(ops, [&](Op *op) {
    bool waits = false;
    walkOp(*op, [&](const Op &inner) {
      waits |= inner.memory == &memory;
      forEachUse(inner, [&](const Op *used) { waits |= waiting.contains(used); });
    });
    if (waits && op->isEffect() && op->memory != &memory)
      return true;
    if (waits)
      waiting.insert(op);
    return false;
  });
  std::stable_partition(ops.begin(), firstUser,
                        [&](const Op *op) { return !waiting.contains(op); });
}

/// Passes scalars between tasks through channels, written as early and read as late as possible.
/// The length of a stream must be sent before its words, and their sum must be read after them.
class ScalarStreamer : public Rewriter {
public:
  explicit ScalarStreamer(Kernel &target);

  bool hasWork() const { return !sends.empty(); }

private:
  struct Transfer {
    Memory *memory = nullptr;
    Channel *channel = nullptr;
  };
  using Transfers = llvm::SmallVector<Transfer, 1>;

  void plan(const Op &region, const SharedMemory &scalar, bool isInLoop);
  void rewriteRegion(const Region &old) override;
  Op *rewrite(Op &old) override;
  Region &orderOf(const Region &region) {
    return orders.try_emplace(&region, region).first->second;
  }

  std::unordered_map<const Region *, Region> orders;
  /// By the operation that they follow or precede.
  llvm::DenseMap<const Op *, Transfers> sends;
  llvm::DenseMap<const Op *, Transfers> receives;
  /// A scalar that is stored only on some paths is sent on all, so it needs a first value.
  llvm::DenseMap<const Region *, llvm::SmallVector<Memory *>> cleared;
  llvm::DenseSet<const Op *> droppedStores;
  llvm::DenseMap<const Memory *, Op *> received;
};

bool isPlainStore(const Op &op) { return op.is(Opcode::Store) && op.predicate->isAllOnes(); }

ScalarStreamer::ScalarStreamer(Kernel &target) : Rewriter(target) {
  walkNested(kernel.body->top, [&](const Op &region, llvm::ArrayRef<Loop *> nest) {
    std::vector<SharedMemory> scalars = sharedMemories(region);
    std::erase_if(scalars, [](const SharedMemory &shared) {
      return !shared.memory->dimensions.empty() || !shared.flowsForward();
    });
    for (const SharedMemory &scalar : scalars) {
      plan(region, scalar, !nest.empty());
      hoistStore(orderOf(region.tasks[scalar.uses.front().task]->body), *scalar.memory);
    }
    for (const SharedMemory &scalar : scalars)
      for (const Use &use : llvm::drop_begin(scalar.uses))
        sinkLoads(orderOf(region.tasks[use.task]->body), *scalar.memory);
  });
}

void ScalarStreamer::plan(const Op &region, const SharedMemory &scalar, bool isInLoop) {
  Memory *memory = scalar.memory;
  const Region &writer = region.tasks[scalar.uses.front().task]->body;
  const Op *last = *llvm::find_if(llvm::reverse(writer),
                                  [&](Op *op) { return holds(*op, Opcode::Store, memory); });
  for (const Use &use : llvm::drop_begin(scalar.uses)) {
    const Task &reader = *region.tasks[use.task];
    Channel &channel = kernel.channels.emplace_back(Channel{
        fmt::format("{}_{}", memory->name, reader.info->name), memory->location, memory->element});
    sends[last].push_back({memory, &channel});
    const Op *first =
        *llvm::find_if(reader.body, [&](Op *op) { return holds(*op, Opcode::Load, memory); });
    receives[first].push_back({memory, &channel});
  }
  if (!isScratch(*memory))
    return;

  size_t usesOutside = 0;
  walk(kernel.body->top, [&](const Op &op) { usesOutside += op.memory == memory ? 1 : 0; });
  for (const Task *task : region.tasks)
    walk(task->body, [&](const Op &op) { usesOutside -= op.memory == memory ? 1 : 0; });
  if (!isPlainStore(*last))
    cleared[usesOutside == 0 && !isInLoop ? &writer : &kernel.body->top].push_back(memory);
  else if (usesOutside == 0 && scalar.uses.front().load == nullptr)
    droppedStores.insert(last);
}

void ScalarStreamer::rewriteRegion(const Region &old) {
  Op *always = build.boolean(true);
  for (Memory *memory : cleared.lookup(&old))
    build.store(*memory, build.zero(memory->element), {}, always);
  const auto outer = received;
  for (Op *op : orderOf(old)) {
    build.location = op->location;
    for (const auto &[memory, channel] : receives.lookup(op))
      received[memory] = Builder::named(build.read(*channel, always), memory->name);
    if (!droppedStores.contains(op))
      visit(*op);
    for (const auto &[memory, channel] : sends.lookup(op))
      build.write(*channel,
                  isPlainStore(*op) ? map(op->storedValue()) : build.load(*memory, {}, always),
                  always);
  }
  received = outer;
}

Op *ScalarStreamer::rewrite(Op &old) {
  Op *value = old.is(Opcode::Load) ? received.lookup(old.memory) : nullptr;
  return value != nullptr ? value : copy(old);
}

} // namespace

void separateRows(Kernel &kernel) {
  while (true) {
    llvm::DenseSet<const Memory *> chosen;
    for (const Op *region : regionsOf(kernel)) {
      llvm::DenseSet<const Memory *> used;
      for (const Task *task : region->tasks)
        for (const Memory *memory : usedMemories(task->body))
          if (!used.insert(memory).second && isScratch(*memory) &&
              memory->role == Memory::Role::Array && !memory->dimensions.empty())
            chosen.insert(memory);
    }
    walk(kernel.body->top, [&](const Op &op) {
      if (op.isAccess() && chosen.contains(op.memory) && !op.subscripts().front()->asConstant())
        chosen.erase(op.memory);
    });
    if (chosen.empty())
      return;
    RowSeparator(kernel, std::move(chosen)).run();
  }
}

void forwardArguments(Kernel &kernel) {
  if (ArgumentForwarder forwarder(kernel); forwarder.hasWork())
    forwarder.run();
}

void streamScalars(Kernel &kernel) {
  if (Recomputer recomputer(kernel); recomputer.hasWork())
    recomputer.run();
  if (ScalarStreamer streamer(kernel); streamer.hasWork())
    streamer.run();
}

} // namespace weir::dataflow
