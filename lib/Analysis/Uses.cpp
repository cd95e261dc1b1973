#include "weir/Analysis/Uses.h"

namespace weir {

std::vector<unsigned> countUses(const Body &body) {
  std::vector<unsigned> uses(body.ops.size());
  walk(body.top, [&](Op &op) { forEachUse(op, [&](Op *used) { ++uses[used->id]; }); });
  if (body.returned)
    ++uses[body.returned->id];
  return uses;
}

OpSet dependents(const Region &region, llvm::ArrayRef<const Op *> seeds) {
  OpSet reached(seeds.begin(), seeds.end());
  reached.erase(nullptr);
  const auto isReached = [&](const Op *op) { return reached.contains(op); };
  for (bool isGrowing = true; isGrowing;) {
    isGrowing = false;
    walk(region, [&](Op &op) {
      if (llvm::any_of(op.operands, isReached) || (op.predicate && isReached(op.predicate)))
        reached.insert(&op);
    });
    walk(region, [&](Op &op) {
      if (!op.is(Opcode::Loop))
        return;
      const bool isControlled = isReached(&op) || isReached(op.loop->repeat);
      for (const Carried &carried : op.loop->carried) {
        const bool isFed = isReached(carried.initial) || isReached(carried.next);
        isGrowing |= isFed && reached.insert(carried.variable).second;
        isGrowing |= (isFed || isControlled) && reached.insert(carried.result).second;
      }
    });
  }
  return reached;
}

OpSet sources(const Loop &loop, llvm::ArrayRef<const Op *> roots) {
  OpSet reached;
  llvm::SmallVector<const Op *> pending(roots);
  while (!pending.empty()) {
    const Op *op = pending.pop_back_val();
    if (!op || isOutside(op, loop) || !reached.insert(op).second)
      continue;
    llvm::append_range(pending, op->operands);
    pending.push_back(op->predicate);
    if ((op->is(Opcode::Variable) || op->is(Opcode::Result)) && op->loop != &loop)
      pending.append({carriedOf(op).initial, carriedOf(op).next});
  }
  return reached;
}

bool isInvariant(const Op *op, const Loop &loop) {
  return llvm::none_of(sources(loop, op),
                       [](const Op *source) { return source->isLeaf() || source->isEffect(); });
}

bool isSlow(const Op &op) {
  if (op.is(Opcode::Load))
    return !op.memory->isRegisters();
  if (op.is(Opcode::Mul) && op.operands[1]->is(Opcode::Constant))
    return !op.operands[1]->value.abs().isPowerOf2();
  const bool isFloat = op.opcode >= Opcode::FAdd && op.opcode <= Opcode::FloatToUInt;
  if (isFloat)
    return !llvm::is_contained({Opcode::FNeg, Opcode::FAbs, Opcode::FMin, Opcode::FMax, Opcode::FEq,
                                Opcode::FLt, Opcode::FLe},
                               op.opcode);
  return op.opcode >= Opcode::Mul && op.opcode <= Opcode::SRem;
}

llvm::SmallVector<Op *> accessesOf(const Region &region, const Memory &memory) {
  llvm::SmallVector<Op *> accesses;
  walk(region, [&](Op &op) {
    if (op.isAccess() && op.memory == &memory)
      accesses.push_back(&op);
  });
  return accesses;
}

} // namespace weir
