#include "OffsetRanges.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/InstIterator.h>

namespace weir::frontend {
namespace {

using llvm::APInt;
using llvm::ConstantRange;
using llvm::dyn_cast;

constexpr unsigned offsetBits = 64;
constexpr unsigned mostChoices = 256;

} // namespace

OffsetRanges::OffsetRanges(llvm::Function &function, StoredPointers &stored)
    : LoopAnalyses(function), top(function), storedPointers(stored),
      conditions(&assumptions, &function.getDataLayout()) {}

ConstantRange OffsetRanges::of(llvm::Instruction &access, llvm::Value &object) {
  root = &object;
  choicesLeft = mostChoices;
  return offsetOf(*llvm::getLoadStorePointerOperand(&access), access);
}

ConstantRange OffsetRanges::offsetOf(llvm::Value &pointer, llvm::Instruction &at) {
  if (&pointer == root)
    return {APInt(offsetBits, 0)};
  if (auto *step = dyn_cast<llvm::GEPOperator>(&pointer))
    return offsetOf(*step->getPointerOperand(), at).add(stepOf(*step, at));
  if (!storedPointers.rootsOf(pointer).contains(root))
    return ConstantRange::getEmpty(offsetBits);
  if (choicesLeft == 0)
    return ConstantRange::getFull(offsetBits);
  --choicesLeft;
  return offsetOfChoice(llvm::cast<llvm::Instruction>(pointer), at);
}

ConstantRange OffsetRanges::offsetOfChoice(llvm::Instruction &choice, llvm::Instruction &at) {
  ConstantRange all = ConstantRange::getEmpty(offsetBits);
  const auto include = [&](llvm::Value *pointer, llvm::Instruction &where) {
    if (pointer->getType()->isPointerTy() && !all.isFullSet())
      all = all.unionWith(offsetOf(*pointer, where));
  };
  if (auto *phi = dyn_cast<llvm::PHINode>(&choice)) {
    const auto *counter = dyn_cast<llvm::SCEVAddRecExpr>(evolution.getSCEV(phi));
    const bool counts = counter && counter->getLoop()->getHeader() == phi->getParent();
    for (auto [pointer, block] : llvm::zip(phi->incoming_values(), phi->blocks()))
      if (!counts || !counter->getLoop()->contains(block))
        include(pointer, *block->getTerminator());
    return counts ? all.add(travelOf(*counter, at)) : all;
  }
  if (llvm::isa<llvm::LoadInst>(choice)) {
    for (llvm::Instruction &store : llvm::instructions(top))
      if (llvm::isa<llvm::StoreInst>(store))
        include(store.getOperand(0), store);
  } else {
    for (llvm::Value *operand : choice.operands())
      include(operand, at);
  }
  // It is known to lead into the object, so no source at all means one that was not understood.
  return all.isEmptySet() ? ConstantRange::getFull(offsetBits) : all;
}

ConstantRange OffsetRanges::stepOf(llvm::GEPOperator &step, llvm::Instruction &at) {
  const llvm::DataLayout &layout = top.getDataLayout();
  ConstantRange sum(APInt(offsetBits, 0));
  llvm::Type *outer = nullptr;
  for (auto part = llvm::gep_type_begin(step); part != llvm::gep_type_end(step);
       outer = part.getIndexedType(), ++part) {
    llvm::Value *index = part.getOperand();
    if (part.isStruct()) {
      const uint64_t field = llvm::cast<llvm::ConstantInt>(index)->getZExtValue();
      sum = sum.add(
          APInt(offsetBits, layout.getStructLayout(part.getStructType())->getElementOffset(field)));
      continue;
    }
    ConstantRange range = rangeOf(*evolution.getSCEV(index), at)
                              .intersectWith(conditions.getConstantRange(index, &at, false))
                              .sextOrTrunc(offsetBits);
    // A subscript of an array of known size stays inside it.
    if (outer && outer->isArrayTy() && outer->getArrayNumElements() != 0 &&
        !range.isSingleElement())
      range = range.intersectWith(
          {APInt(offsetBits, 0), APInt(offsetBits, outer->getArrayNumElements())});
    sum = sum.add(range.multiply(APInt(offsetBits, part.getSequentialElementStride(layout))));
  }
  return sum;
}

ConstantRange OffsetRanges::rangeOf(const llvm::SCEV &value, llvm::Instruction &at) {
  ConstantRange anywhere = evolution.getSignedRange(&value);
  const unsigned width = anywhere.getBitWidth();
  if (!value.getType()->isIntegerTy() || anywhere.isSingleElement())
    return anywhere;
  const auto operand = [&](size_t index) { return rangeOf(*value.operands()[index], at); };
  ConstantRange here = anywhere;
  switch (value.getSCEVType()) {
  case llvm::scUnknown:
    here = conditions.getConstantRange(llvm::cast<llvm::SCEVUnknown>(value).getValue(), &at, false);
    break;
  case llvm::scAddRecExpr:
    here = operand(0).add(travelOf(llvm::cast<llvm::SCEVAddRecExpr>(value), at));
    break;
  case llvm::scSignExtend:
    here = operand(0).signExtend(width);
    break;
  case llvm::scZeroExtend:
  case llvm::scTruncate:
    here = operand(0).zextOrTrunc(width);
    break;
  case llvm::scAddExpr:
  case llvm::scMulExpr:
    here = operand(0);
    for (size_t index = 1; index < value.operands().size(); ++index)
      here = llvm::isa<llvm::SCEVAddExpr>(value) ? here.add(operand(index))
                                                 : here.multiply(operand(index));
    break;
  default:
    break;
  }
  return here.intersectWith(anywhere);
}

ConstantRange OffsetRanges::travelOf(const llvm::SCEVAddRecExpr &counter, llvm::Instruction &at) {
  const llvm::Loop &loop = *counter.getLoop();
  const ConstantRange step = rangeOf(*counter.getStepRecurrence(evolution), at);
  const unsigned width = step.getBitWidth();
  ConstantRange iterations = ConstantRange::getFull(width);
  llvm::SmallVector<llvm::BasicBlock *> exiting;
  loop.getExitingBlocks(exiting);
  for (llvm::BasicBlock *block : exiting) {
    const auto *most = dyn_cast<llvm::SCEVConstant>(
        evolution.getExitCount(&loop, block, llvm::ScalarEvolution::ConstantMaximum));
    if (!counter.isAffine() || !most || most->getAPInt().getActiveBits() >= width)
      continue;
    // The last iteration ends at its test, and does not reach what lies behind that.
    const bool isBehind = loop.contains(&at) && dominators.properlyDominates(block, at.getParent());
    iterations = iterations.intersectWith(
        {APInt(width, 0), most->getAPInt().zextOrTrunc(width) + (isBehind ? 0 : 1)});
  }
  return step.multiply(iterations);
}

} // namespace weir::frontend
