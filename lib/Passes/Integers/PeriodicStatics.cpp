#include "weir/Analysis/Trips.h"
#include "weir/Analysis/Uses.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Integers.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace {

/// The operations that are evaluated for one static, at most.
constexpr int64_t mostEffort = 1 << 18;

/// The one load of each static scalar, and the one store that follows it in the same region.
using Statics = llvm::MapVector<const Op *, const Op *>;

llvm::APInt powerUpOf(const Memory &memory) {
  return memory.contents.empty() ? llvm::APInt(memory.element.width, 0) : memory.contents.get(0);
}

/// Runs what a static's next value depends on, from the values that statics have at power-up.
class Period {
public:
  explicit Period(const Statics &candidates) : statics(candidates) {}

  /// Whether this static, and those that it depends on, end the region as they began it.
  bool restores(const Op &load, const Region &region) {
    if (!slice(load))
      return false;
    const auto isRestored = [&](const auto &accesses) {
      return !needed.contains(accesses.first) ||
             valueOf(accesses.second->storedValue()) == powerUpOf(*accesses.first->memory);
    };
    return run(region) && llvm::all_of(statics, isRestored);
  }

private:
  /// False if anything but constants and statics decides.
  bool slice(const Op &load) {
    for (llvm::SmallVector<const Op *> pending = {&load}; !pending.empty();) {
      const Op *op = pending.pop_back_val();
      if (op == nullptr || !needed.insert(op).second)
        continue;
      if (!op->lanes.empty() || op->lane != nullptr || op->is(Opcode::Input) ||
          (op->isEffect() && !op->is(Opcode::Loop) && !statics.contains(op)))
        return false;
      llvm::append_range(pending, op->operands);
      if (op->is(Opcode::Load))
        pending.push_back(statics.lookup(op)->storedValue());
      if (op->is(Opcode::Variable) || op->is(Opcode::Result))
        pending.append({carriedOf(op).variable, carriedOf(op).initial, carriedOf(op).next});
      if (op->loop != nullptr)
        pending.append({op->loop->op, op->loop->op->predicate, op->loop->repeat});
    }
    return true;
  }

  PartialWord valueOf(const Op *op) const {
    return op->is(Opcode::Constant) ? op->value : words.lookup(op);
  }

  bool run(const Region &region) {
    return llvm::all_of(region, [&](const Op *op) {
      --effort;
      if (!needed.contains(op))
        return true;
      if (op->is(Opcode::Loop))
        return run(*op->loop);
      const PartialWord word =
          op->is(Opcode::Load) ? powerUpOf(*op->memory)
                               : evaluatePartly(*op, [&](const Op *used) { return valueOf(used); });
      words[op] = word;
      return word.has_value();
    });
  }

  /// Once its variables are back where they began, whole periods are skipped.
  bool run(const Loop &loop) {
    const auto stateOf = [&](Op *Carried::*field) {
      llvm::SmallVector<PartialWord> state;
      for (const Carried &carried : loop.carried)
        state.push_back(needed.contains(carried.variable) ? valueOf(carried.*field) : std::nullopt);
      return state;
    };
    const auto first = stateOf(&Carried::initial);
    const PartialWord runs = valueOf(loop.op->predicate);
    const PartialWord count = loop.count() ? valueOf(loop.count()) : llvm::APInt::getMaxValue(64);
    if (!runs || !count)
      return false;
    auto state = first;
    uint64_t trips = runs->isOne() ? count->getLimitedValue() : 0;
    for (uint64_t trip = 0; trip < trips; ++trip) {
      for (const auto &[carried, word] : llvm::zip(loop.carried, state))
        words[carried.variable] = word;
      if (loop.index != nullptr)
        words[loop.index] = llvm::APInt(64, trip).zextOrTrunc(loop.index->width());
      if (--effort < 0 || !run(loop.body) || !valueOf(loop.repeat))
        return false;
      state = stateOf(&Carried::next);
      if (valueOf(loop.repeat)->isZero())
        break;
      if (state == first && loop.isCounted() && !needed.contains(loop.index))
        trips = trip + 1 + (trips % (trip + 1));
    }
    for (const auto &[carried, word] : llvm::zip(loop.carried, state))
      words[carried.result] = word;
    return true;
  }

  const Statics &statics;
  OpSet needed;
  llvm::DenseMap<const Op *, PartialWord> words;
  int64_t effort = mostEffort;
};

class StaticFolder : public Rewriter {
public:
  explicit StaticFolder(Kernel &target) : Rewriter(target) {
    llvm::DenseMap<const Memory *, unsigned> accesses;
    walk(kernel.body->top, [&](const Op &op) { ++accesses[op.memory]; });
    findIn(kernel.body->top, accesses);
    walk(kernel.body->top, [&](const Op &op) {
      for (const Task *task : op.tasks)
        findIn(task->body, accesses);
      if (op.is(Opcode::Loop))
        findIn(op.loop->body, accesses);
    });
  }

  bool hasWork() const { return !restored.empty(); }

private:
  void findIn(const Region &region, const llvm::DenseMap<const Memory *, unsigned> &accesses) {
    llvm::DenseMap<const Memory *, const Op *> loads;
    Statics statics;
    for (const Op *op : region) {
      const Memory *memory = op->memory;
      if (!op->isAccess() || !memory->isStatic || memory->port != nullptr ||
          !memory->dimensions.empty() || accesses.at(memory) != 2 || !op->predicate->isAllOnes())
        continue;
      if (op->is(Opcode::Load))
        loads[memory] = op;
      else if (loads.contains(memory))
        statics[loads.at(memory)] = op;
    }
    for (const auto &[load, store] : statics)
      if (Period(statics).restores(*load, region))
        restored.insert(load->memory);
  }

  Op *rewrite(Op &old) override {
    if (!restored.contains(old.memory))
      return copy(old);
    return old.is(Opcode::Load) ? build.constant(powerUpOf(*old.memory), old.type.isFloat)
                                : nullptr;
  }

  llvm::DenseSet<const Memory *> restored;
};

} // namespace

void foldPeriodicStatics(Kernel &kernel, PassContext &) {
  if (llvm::none_of(kernel.memories, std::mem_fn(&Memory::isStatic)))
    return;
  StaticFolder folder(kernel);
  if (folder.hasWork())
    folder.run();
}

} // namespace weir
