#include "Demand.h"

#include "weir/Analysis/Trips.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>

namespace weir::arithmetic {
namespace {

/// Dropping a condition is always safe.
constexpr size_t mostConditions = 64;

/// Adds the terms of a conjunction one by one, so that nested branches have some in common.
void addCondition(Conditions &all, const Op *value, bool holds) {
  if (value->isStatic || all.size() >= mostConditions ||
      llvm::is_contained(all, Condition{value->id, holds}))
    return;
  if (value->is(Opcode::Not))
    return addCondition(all, value->operands.front(), !holds);
  all.emplace_back(value->id, holds);
  if (value->is(holds ? Opcode::And : Opcode::Or))
    for (const Op *term : value->operands)
      addCondition(all, term, holds);
}

} // namespace

std::vector<Conditions> findDemands(const Body &body) {
  std::vector<Conditions> demands(body.ops.size());
  std::vector<bool> isUsed(body.ops.size());
  const auto use = [&](const Op *value, Conditions when = {}) {
    std::erase_if(when, [&](const Condition &each) {
      const Op &condition = body.ops[each.first];
      return condition.id >= value->id ||
             uniteLanes(condition.lanes, value->lanes) != value->lanes ||
             (isUsed[value->id] && !llvm::is_contained(demands[value->id], each));
    });
    demands[value->id] = std::move(when);
    isUsed[value->id] = true;
  };
  std::vector<const Op *> ops;
  walk(body.top, [&](const Op &op) {
    if (op.is(Opcode::Loop))
      forEachUse(op, [&](const Op *value) { use(value); });
    else
      ops.push_back(&op);
  });
  if (body.returned != nullptr)
    use(body.returned);

  for (const Op *op : llvm::reverse(ops)) {
    Conditions own = op->isEffect() ? Conditions() : demands[op->id];
    if (op->isEffect()) {
      use(op->predicate);
      addCondition(own, op->predicate, true);
    }
    // Across a lane, one instance's condition says nothing of another's value.
    if (op->lane != nullptr)
      std::erase_if(own,
                    [&](const Condition &each) { return !body.ops[each.first].lanes.empty(); });
    for (const auto &[place, operand] : llvm::enumerate(op->operands)) {
      Conditions when = own;
      if (op->is(Opcode::Select) && place != 0)
        addCondition(when, op->operands.front(), place == 1);
      use(operand, std::move(when));
    }
  }
  return demands;
}

Op *conjunction(Builder &build, const Conditions &conditions,
                llvm::function_ref<Op *(unsigned)> valueOf) {
  Op *all = build.boolean(true);
  for (const auto &[id, holds] : conditions)
    all = build.bitAnd(all, holds ? valueOf(id) : build.bitNot(valueOf(id)));
  return all;
}

uint64_t leastSpacing(const Body &body, const Loop &loop, const Conditions &conditions) {
  constexpr uint64_t longestRun = 1024;
  llvm::DenseMap<const Op *, PartialWord> words;
  const auto valueOf = [&](const Op *op) {
    return op->is(Opcode::Constant) ? op->value : words.lookup(op);
  };
  const auto mayHold = [&](const Condition &condition) {
    const PartialWord word = valueOf(&body.ops[condition.first]);
    return !word || word->isOne() == condition.second;
  };
  llvm::SmallVector<PartialWord> state;
  for (const Carried &carried : loop.carried)
    state.push_back(valueOf(carried.initial));
  uint64_t least = longestRun;
  std::optional<uint64_t> last;
  for (uint64_t trip = 0;
       trip < std::min(longestRun, loop.constantTrips().value_or(longestRun)) && least > 1;
       ++trip) {
    for (const auto &[carried, word] : llvm::zip(loop.carried, state))
      words[carried.variable] = word;
    if (loop.index != nullptr)
      words[loop.index] = llvm::APInt(64, trip).zextOrTrunc(loop.index->width());
    for (const Op *op : loop.body)
      if (!op->isEffect() && op->lanes.empty() && op->lane == nullptr) {
        PartialWord word = evaluatePartly(*op, valueOf);
        words[op] = std::move(word);
      }
    if (llvm::all_of(conditions, mayHold)) {
      least = last ? std::min(least, trip - *last) : least;
      last = trip;
    }
    for (auto [carried, word] : llvm::zip(loop.carried, state))
      word = valueOf(carried.next);
  }
  return least;
}

} // namespace weir::arithmetic
