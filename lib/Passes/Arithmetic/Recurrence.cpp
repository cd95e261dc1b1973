#include "Recurrence.h"

#include <llvm/ADT/DenseSet.h>

namespace weir::arithmetic {

bool feeds(const Op &target, const Op *value, const Loop &loop) {
  llvm::DenseSet<const Op *> seen;
  llvm::DenseSet<const Memory *> loaded;
  llvm::SmallVector<const Op *> pending;
  auto reach = [&](const Op *op) {
    if (!isOutside(op, loop) && seen.insert(op).second)
      pending.push_back(op);
  };
  value == &target ? forEachUse(*value, reach) : reach(value);
  while (!pending.empty() && !seen.contains(&target)) {
    const Op *op = pending.pop_back_val();
    forEachUse(*op, reach);
    if (op->is(Opcode::Variable))
      reach(carriedOf(op).next);
    if (op->is(Opcode::Load) && loaded.insert(op->memory).second)
      for (const Op *other : loop.body)
        if (other->is(Opcode::Store) && other->memory == op->memory)
          reach(other);
  }
  return seen.contains(&target);
}

bool isUrgent(const Op &op, llvm::ArrayRef<Loop *> nest) {
  if (nest.empty() || !nest.back()->isInnermost())
    return false;
  const Loop &loop = *nest.back();
  return feeds(op, &op, loop) || feeds(op, loop.repeat, loop);
}

} // namespace weir::arithmetic
