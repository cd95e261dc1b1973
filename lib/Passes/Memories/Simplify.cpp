#include "Forwarding.h"
#include "weir/Analysis/Dependence.h"
#include "weir/Analysis/Uses.h"
#include "weir/Graph/Predicates.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Memories.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/Support/SaveAndRestore.h>

namespace weir {
namespace {

/// Looking further back would make long unrolled bodies quadratic.
constexpr size_t farthestAccess = 256;

using History = llvm::DenseMap<const Memory *, llvm::SmallVector<Op *>>;

/// Whether the lanes of two accesses with one address pair up, so that values can pass between.
bool lanesAgree(const Op &earlier, const Op &later) {
  return uniteLanes(earlier.lanes, later.lanes) == later.lanes;
}

/// Finds stores whose word is written again, in the same region, before anything can read it.
class DeadStores {
public:
  OpSet dead;

  explicit DeadStores(const Region &top) { scan(top); }

private:
  void scan(const Region &region) {
    History overwriting;
    for (Op *op : llvm::reverse(region)) {
      if (op->is(Opcode::Loop))
        scan(op->loop->body);
      for (const Task *task : op->tasks)
        scan(task->body);
      if (op->isAccess() && !op->isVolatile())
        visit(*op, overwriting[op->memory]);
      else if (op->isEffect())
        walk({op}, [&](const Op &inner) { forget(inner, overwriting); });
    }
  }

  /// The world may look at a port once it is sent a word, or while a loop without a bound runs.
  static void forget(const Op &op, History &overwriting) {
    if (op.is(Opcode::Load))
      overwriting.erase(op.memory);
    else if (op.is(Opcode::Dataflow) || op.is(Opcode::Write) ||
             (op.is(Opcode::Loop) && !op.loop->count()))
      overwriting.clear();
  }

  void visit(Op &op, llvm::SmallVectorImpl<Op *> &later) {
    if (op.is(Opcode::Load))
      llvm::erase_if(later, [&](const Op *store) { return mayAlias(op, *store); });
    else if (llvm::any_of(later, [&](const Op *store) {
               return haveSameAddress(op, *store) && implies(op.predicate, store->predicate);
             }))
      dead.insert(&op);
    else if (later.size() < farthestAccess && !op.inBurst)
      later.push_back(&op);
  }
};

/// For each value, a condition that holds wherever the value matters; null for "always".
class Cares {
public:
  explicit Cares(const Body &body) : isUsed(body.ops.size()), conditions(body.ops.size()) {
    if (body.returned)
      add(body.returned, nullptr);
    scan(body.top);
  }

  const Op *of(const Op &op) const { return conditions[op.id]; }

private:
  void add(const Op *value, const Op *condition) {
    const Op *&known = conditions[value->id];
    if (condition && !condition->lanes.empty())
      condition = nullptr;
    if (!isUsed[value->id] || !condition || (known && implies(known, condition)))
      known = condition;
    else if (known && !implies(condition, known))
      known = nullptr;
    isUsed[value->id] = true;
  }

  void scan(const Region &region) {
    for (const Op *op : llvm::reverse(region)) {
      if (op->is(Opcode::Loop)) {
        forEachUse(*op, [&](Op *used) { add(used, nullptr); });
        scan(op->loop->body);
        continue;
      }
      for (const Task *task : op->tasks)
        scan(task->body);
      if (op->predicate)
        add(op->predicate, nullptr);
      for (auto [place, operand] : llvm::enumerate(op->operands)) {
        const bool isChosen = op->is(Opcode::Select) && place == 1 && !conditions[op->id];
        add(operand, op->predicate ? op->predicate
                     : isChosen    ? op->operands[0]
                                   : conditions[op->id]);
      }
    }
  }

  std::vector<bool> isUsed;
  std::vector<const Op *> conditions;
};

/// The ROM whose word `store` copies to the same place of its own array, or null.
const Memory *copiedTable(const Op &store) {
  const Op &word = *store.storedValue();
  const auto areAlike = [](const Dimension &a, const Dimension &b) {
    return a.size == b.size && !a.isBanked && !b.isBanked;
  };
  const bool copies =
      word.is(Opcode::Load) && word.memory->role == Memory::Role::Rom && !word.memory->port &&
      word.subscripts() == store.subscripts() && implies(store.predicate, word.predicate) &&
      std::ranges::equal(word.memory->dimensions, store.memory->dimensions, areAlike);
  return copies ? word.memory : nullptr;
}

class Simplifier : public Rewriter {
public:
  explicit Simplifier(Kernel &target)
      : Rewriter(target), deadStores(target.body->top), cares(*target.body) {
    // For each array that is stored to: the one table that all its stores copy, or null.
    llvm::DenseMap<const Memory *, const Memory *> origins;
    walk(kernel.body->top, [&](Op &op) {
      if (op.is(Opcode::Load))
        loaded.insert(op.memory);
      if (!op.is(Opcode::Store))
        return;
      const Memory *table = copiedTable(op);
      if (const Memory *&origin = origins.try_emplace(op.memory, table).first->second;
          origin != table)
        origin = nullptr;
    });
    for (Memory *memory : usedMemories(kernel.body->top)) {
      if (memory->port)
        continue;
      // A word that the call has not written may hold anything, so it may hold the table's.
      const Memory *table = memory->isStatic || memory->role != Memory::Role::Array
                                ? nullptr
                                : origins.lookup(memory);
      if (table)
        memory->contents = table->contents;
      if (table || (memory->isStatic && !origins.contains(memory)))
        memory->role = Memory::Role::Rom;
    }
  }

private:
  void rewriteRegion(const Region &old) override {
    const llvm::SaveAndRestore<History> inner(history, History());
    Rewriter::rewriteRegion(old);
  }

  void forgetStoresOf(const Region &region) {
    walk(region, [&](Op &op) {
      if (op.is(Opcode::Store))
        history.erase(op.memory);
    });
  }

  void rewriteDataflow(Op &old) override {
    Rewriter::rewriteDataflow(old);
    history.clear();
  }

  void rewriteLoop(Loop &old) override {
    copyLoop(old);
    forgetStoresOf(old.body);
  }

  Op *rewrite(Op &old) override {
    if (old.is(Opcode::Select) && cares.of(old))
      return build.select(mapWhere(old.operands[0], cares.of(old)), map(old.operands[1]),
                          map(old.operands[2]));
    if (Op *narrow = undoPromotion(old))
      return narrow;
    if (!old.isAccess() || old.inBurst || old.isVolatile())
      return copy(old);
    if (old.is(Opcode::Load))
      return forward(prototypeOf(old), old.lanes);
    if (deadStores.dead.contains(&old) || old.memory->role == Memory::Role::Rom ||
        (!old.memory->port && !loaded.contains(old.memory)))
      return nullptr;
    return remember(copy(old));
  }

  /// A condition without the terms that `care` settles.
  Op *mapWhere(Op *condition, const Op *care, unsigned depth = 0) {
    if (implies(care, condition) || excludes(care, condition))
      return build.boolean(implies(care, condition));
    if (!condition->is(Opcode::And) || depth > 3)
      return map(condition);
    return build.bitAnd(mapWhere(condition->operands[0], care, depth + 1),
                        mapWhere(condition->operands[1], care, depth + 1));
  }

  /// C++ widens the operands of `x += y` and truncates the result; other passes want it plain.
  Op *undoPromotion(const Op &old) {
    if (!old.is(Opcode::Extract) || !old.operands[1]->isZero())
      return nullptr;
    const Op &wide = *old.operands[0];
    const auto isPromoted = [&](const Op *op) {
      return (op->is(Opcode::ZExt) || op->is(Opcode::SExt)) &&
             op->operands[0]->width() == old.width();
    };
    const bool isModular = llvm::is_contained(
        {Opcode::Add, Opcode::Sub, Opcode::Mul, Opcode::And, Opcode::Or, Opcode::Xor}, wide.opcode);
    if (!isModular || uses[wide.id] != 1 || llvm::none_of(wide.operands, isPromoted))
      return nullptr;
    build.constraints = wide.constraints;
    return build.binary(wide.opcode, build.resize(map(wide.operands[0]), old.width()),
                        build.resize(map(wide.operands[1]), old.width()));
  }

  Op *remember(Op *op) {
    if (op && op->isAccess())
      history[op->memory].push_back(op);
    return op;
  }

  /// Where an earlier store only sometimes happened, the load remains for the other cases.
  Op *forward(Op load, const Lanes &lanes) {
    load.lanes = lanes;
    const Op *wanted = load.predicate;
    llvm::SmallVector<Forwarded> stores;
    Op *value = nullptr;
    const llvm::ArrayRef<Op *> earlier = history[load.memory];
    for (Op *access : llvm::reverse(earlier.take_back(farthestAccess))) {
      const bool isSame = lanesAgree(*access, load) && haveSameAddress(*access, load);
      if (isSame &&
          (implies(wanted, access->predicate) || implies(load.predicate, access->predicate))) {
        value = access->is(Opcode::Load) ? access : access->storedValue();
        break;
      }
      if (access->is(Opcode::Load) || !mayAlias(*access, load))
        continue;
      if (!isSame)
        break;
      stores.push_back({access->predicate, access->storedValue()});
      skipWhereHit(build, load, stores.back());
    }
    return chooseNewest(build, stores, value ? value : remember(build.create(std::move(load))));
  }

  DeadStores deadStores;
  Cares cares;
  std::vector<unsigned> uses = countUses(*kernel.body);
  llvm::DenseSet<const Memory *> loaded;
  History history;
};

} // namespace

void simplify(Kernel &kernel, PassContext &) {
  size_t size = countOperations(kernel.body->top);
  for (size_t before = size + 1; size < before;) {
    Simplifier(kernel).run();
    before = std::exchange(size, countOperations(kernel.body->top));
  }
}

} // namespace weir
