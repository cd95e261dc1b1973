#include "weir/Analysis/Dependence.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Memories.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

namespace weir {
namespace {

/// Looking further ahead would make long unrolled bodies quadratic.
constexpr size_t farthestOperation = 1024;

/// A store that gives a word its first value, as in `y[i] = 0`, which a later one may override.
bool isDefault(const Op &store) {
  return store.predicate->isAllOnes() && !store.isVolatile() && !store.memory->isRegisters();
}

bool canJoin(const Op &store, const Op &later) {
  return later.is(Opcode::Store) && later.memory == store.memory && !later.inBurst &&
         later.lanes == store.lanes && haveSameAddress(store, later) &&
         (isDefault(store) || areExclusive(store.predicate, later.predicate));
}

/// Another task may take a write to a stream as the sign that the store has happened.
bool mustFollow(const Op &store, const Op &later) {
  if (store.isVolatile() && later.isVolatile())
    return !areExclusive(store.predicate, later.predicate);
  if (later.isAccess())
    return later.memory == store.memory && mayAlias(store, later);
  if (later.is(Opcode::Loop) && later.loop->isCounted() && isDefault(store))
    return llvm::any_of(later.loop->body, [&](const Op *op) {
      return op->memory == store.memory || op->isVolatile() || mustFollow(store, *op);
    });
  return later.is(Opcode::Loop) || later.is(Opcode::Dataflow) ||
         (later.is(Opcode::Write) && !areExclusive(store.predicate, later.predicate));
}

class StoreMerger : public Rewriter {
public:
  using Rewriter::Rewriter;

private:
  void rewriteRegion(const Region &old) override {
    for (auto [position, op] : llvm::enumerate(old))
      if (op->is(Opcode::Store) && !op->inBurst)
        findPartner(*op, llvm::ArrayRef(old).drop_front(position + 1));
    Rewriter::rewriteRegion(old);
  }

  void findPartner(Op &store, llvm::ArrayRef<Op *> rest) {
    llvm::SmallVector<Op *, 2> group = waiting.lookup(&store);
    group.push_back(&store);
    for (const Op *later : rest.take_front(farthestOperation)) {
      if (llvm::all_of(group, [&](const Op *each) { return canJoin(*each, *later); }) &&
          !waiting.contains(later)) {
        waiting[later] = group;
        moved.insert(&store);
        return;
      }
      if (llvm::any_of(group, [&](const Op *each) { return mustFollow(*each, *later); }))
        return;
    }
  }

  Op *rewrite(Op &old) override {
    if (moved.contains(&old))
      return nullptr;
    Op merged = prototypeOf(old);
    for (const Op *earlier : waiting.lookup(&old)) {
      Op *happens = predicateOf(*earlier);
      Op *value = map(earlier->storedValue());
      merged.operands.front() = isDefault(*earlier)
                                    ? build.select(merged.predicate, merged.storedValue(), value)
                                    : build.select(happens, value, merged.storedValue());
      merged.predicate = build.bitOr(happens, merged.predicate);
    }
    return build.create(std::move(merged));
  }

  /// For a store, the earlier ones that have joined it.
  llvm::DenseMap<const Op *, llvm::SmallVector<Op *, 2>> waiting;
  llvm::DenseSet<const Op *> moved;
};

} // namespace

void mergeStores(Kernel &kernel, PassContext &) { StoreMerger(kernel).run(); }

} // namespace weir
