#include "SumChain.h"

namespace weir {
namespace {

bool isAddition(const Op &op) { return op.is(Opcode::FAdd) || op.is(Opcode::FSub); }

/// The operands that could be the sum so far.
llvm::ArrayRef<Op *> candidatesOf(const Op &op) {
  const llvm::ArrayRef<Op *> operands = op.operands;
  if (op.is(Opcode::Select))
    return operands.drop_front();
  return operands.take_front(op.is(Opcode::FAdd) ? 2 : op.is(Opcode::FSub) ? 1 : 0);
}

} // namespace

SumChain::SumChain(const Kernel &kernel, const ReductionRequest &request)
    : pragma(request.pragma), otherUses(countUses(*kernel.body)) {
  std::vector<const Op *> seeds;
  std::vector<const Carried *> variables;
  walk(kernel.body->top, [&](const Op &op) {
    if (op.is(Opcode::Loop))
      for (const Carried &carried : op.loop->carried)
        if (isVersion(*carried.variable) && accumulates(carried)) {
          variables.push_back(&carried);
          descendants.insert_range(std::array{carried.variable, carried.result});
        }
    if (!linksOf(op).empty() || (isVersion(op) && isAddition(op))) {
      descendants.insert(&op);
      if (isVersion(op))
        seeds.push_back(&op);
    }
  });

  for (const Carried *carried : variables) {
    summed = carried->variable->type;
    members.insert_range(std::array{carried->variable, carried->result});
    for (const Op *end : {carried->initial, carried->next})
      if (descendants.contains(end)) {
        --otherUses[end->id];
        seeds.push_back(end);
      }
  }
  for (const Op *seed : seeds)
    join(seed);
}

llvm::SmallVector<Op *, 2> SumChain::linksOf(const Op &op) const {
  llvm::SmallVector<Op *, 2> links;
  for (Op *operand : candidatesOf(op))
    if (descendants.contains(operand) && (links.empty() || op.is(Opcode::Select)))
      links.push_back(operand);
  return links;
}

bool accumulates(const Carried &carried) {
  llvm::SmallVector<std::pair<const Op *, unsigned>> pending{{carried.next, false}};
  llvm::DenseSet<std::pair<const Op *, unsigned>> seen;
  while (!pending.empty()) {
    const auto [op, hasAdded] = pending.pop_back_val();
    if (op == carried.variable && hasAdded != 0)
      return true;
    if (!seen.insert({op, hasAdded}).second)
      continue;
    for (const Op *operand : candidatesOf(*op))
      pending.emplace_back(operand, hasAdded != 0 || isAddition(*op));
    if (op->is(Opcode::Result))
      for (const Carried &inner : op->loop->carried)
        if (inner.result == op && inner.variable->pragma == carried.variable->pragma &&
            accumulates(inner))
          pending.emplace_back(inner.initial, true);
  }
  return false;
}

void SumChain::join(const Op *seed) {
  for (llvm::SmallVector<const Op *> pending{seed}; !pending.empty();) {
    const Op *op = pending.pop_back_val();
    if (!members.insert(op).second)
      continue;
    for (const Op *link : linksOf(*op)) {
      summed = op->type;
      --otherUses[link->id];
      pending.push_back(link);
    }
  }
}

} // namespace weir
