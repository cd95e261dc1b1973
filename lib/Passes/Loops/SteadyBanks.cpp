#include "SteadyBanks.h"

#include "weir/Analysis/Uses.h"
#include "weir/Graph/Evaluate.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

namespace weir {
namespace {

/// Every value of so many unknown bits is tried.
constexpr unsigned mostUnknownBits = 10;

using Ops = llvm::SmallSetVector<const Op *, 8>;

/// Sorts what `op` is computed from into steps, in order, and unknowns.
void gather(const Op &op, Ops &steps, Ops &unknowns) {
  constexpr size_t mostSteps = 32;
  if (op.is(Opcode::Constant) || steps.contains(&op))
    return;
  const auto isWide = [](const Op *operand) {
    return operand->width() > mostUnknownBits && !operand->is(Opcode::Constant);
  };
  if (op.isLeaf() || op.isEffect() || op.lane || op.core != 0 || steps.size() > mostSteps ||
      (op.is(Opcode::Extract) && isWide(op.operands[0]))) {
    unknowns.insert(&op);
    return;
  }
  for (const Op *operand : op.operands)
    gather(*operand, steps, unknowns);
  steps.insert(&op);
}

} // namespace

const Op *steadyBankOf(const Loop &loop, const Memory &memory) {
  const auto banked = llvm::find_if(memory.dimensions, std::mem_fn(&Dimension::isBanked));
  const llvm::SmallVector<Op *> accesses = accessesOf(loop.body, memory);
  if (banked == memory.dimensions.end() || memory.isRegisters() || accesses.empty())
    return nullptr;
  const auto bankOf = [&](const Op *op) {
    return op->subscripts()[banked - memory.dimensions.begin()];
  };
  const Op *bank = bankOf(accesses.front());
  const bool isSteady = bank->lanes.empty() && isInvariant(bank, loop) &&
                        llvm::all_of(accesses, [&](const Op *op) { return bankOf(op) == bank; });
  return isSteady ? bank : nullptr;
}

bool alwaysDiffer(const Op &a, const Op &b) {
  Ops steps;
  Ops unknowns;
  gather(a, steps, unknowns);
  gather(b, steps, unknowns);
  unsigned bits = 0;
  for (const Op *op : unknowns)
    if ((bits += op->width()) > mostUnknownBits || !op->lanes.empty())
      return false;
  llvm::DenseMap<const Op *, llvm::APInt> values;
  const auto valueOf = [&](const Op *op) {
    return op->is(Opcode::Constant) ? op->value : values.at(op);
  };
  for (uint64_t trial = 0; trial < uint64_t{1} << bits; ++trial) {
    uint64_t rest = trial;
    for (const Op *op : unknowns) {
      values[op] = llvm::APInt(64, rest).trunc(op->width());
      rest >>= op->width();
    }
    for (const Op *op : steps) {
      const llvm::APInt value =
          evaluate(op->opcode, op->type, llvm::to_vector(llvm::map_range(op->operands, valueOf)));
      values[op] = value;
    }
    if (llvm::APInt::isSameValue(valueOf(&a), valueOf(&b)))
      return false;
  }
  return true;
}

} // namespace weir
