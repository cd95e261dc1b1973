// The ranges that asserts promise for inputs.
#include "Importer.h"

#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/PatternMatch.h>

namespace weir::frontend {
namespace {

using llvm::dyn_cast;

/// The values of an input for which `condition` holds, given as a chain of instructions that
/// starts with the condition and ends with the `Input` marker.
std::optional<llvm::ConstantRange> allowedBy(llvm::Value *condition,
                                             llvm::SmallVectorImpl<llvm::Instruction *> &chain) {
  using namespace llvm::PatternMatch;
  llvm::Value *inner = nullptr;
  const llvm::APInt *bound = nullptr;
  llvm::CmpPredicate relation;
  chain.push_back(dyn_cast<llvm::Instruction>(condition));
  if (match(condition, m_Not(m_Value(inner)))) {
    const auto opposite = allowedBy(inner, chain);
    return opposite ? std::optional(opposite->inverse()) : std::nullopt;
  }
  if (!match(condition, m_c_ICmp(relation, m_Value(inner), m_APInt(bound))))
    return std::nullopt;
  auto range = llvm::ConstantRange::makeExactICmpRegion(relation, *bound);
  for (; llvm::isa<llvm::ZExtInst, llvm::SExtInst>(inner); inner = chain.back()->getOperand(0)) {
    auto *cast = llvm::cast<llvm::CastInst>(inner);
    const unsigned width = cast->getSrcTy()->getIntegerBitWidth();
    const auto possible =
        llvm::ConstantRange::getFull(width).castOp(cast->getOpcode(), range.getBitWidth());
    const auto exact = range.exactIntersectWith(possible);
    if (!exact)
      return std::nullopt;
    range = exact->truncate(width);
    chain.push_back(cast);
  }
  auto *field = dyn_cast<llvm::ExtractValueInst>(inner);
  if (!field || markerOf(*field->getOperand(0)) != Marker::Input)
    return std::nullopt;
  chain.append({field, llvm::cast<llvm::Instruction>(field->getOperand(0))});
  return range;
}

/// Makes two checks of `assert(a && b)`.
void splitConjunction(llvm::CallInst &check) {
  using namespace llvm::PatternMatch;
  llvm::Value *first = nullptr;
  llvm::Value *second = nullptr;
  while (match(check.getArgOperand(0), m_LogicalAnd(m_Value(first), m_Value(second)))) {
    auto *earlier = llvm::cast<llvm::CallInst>(check.clone());
    earlier->insertBefore(check.getIterator());
    earlier->setArgOperand(0, first);
    check.setArgOperand(0, second);
    splitConjunction(*earlier);
  }
}

Range toRange(const llvm::ConstantRange &range) {
  if (range.isFullSet() || range.isEmptySet() || range.getBitWidth() > 64)
    return std::nullopt;
  if (!range.isSignWrappedSet())
    return Interval{range.getSignedMin().getSExtValue(), range.getSignedMax().getSExtValue()};
  return Interval{range.getUnsignedMin().getZExtValue(), range.getUnsignedMax().getZExtValue()};
}

} // namespace

/// The asserts that promise ranges get an input of their own, so that they are still checked.
void Importer::promiseInputRanges() {
  const llvm::PostDominatorTree postDominators(lifting.top);
  std::map<int64_t, llvm::ConstantRange> ranges;
  for (llvm::CallInst *check : findMarkers(lifting.top, Marker::Assert))
    splitConjunction(*check);
  for (llvm::CallInst *check : findMarkers(lifting.top, Marker::Assert)) {
    llvm::SmallVector<llvm::Instruction *> chain;
    const auto range = allowedBy(check->getArgOperand(0), chain);
    if (!range || !postDominators.dominates(check->getParent(), &lifting.top.getEntryBlock()))
      continue;
    const int64_t port = constantArgument(*llvm::cast<llvm::CallInst>(chain.back()), 0);
    if (!portWords[port]->isLeaf())
      continue;
    llvm::ConstantRange &known = ranges.try_emplace(port, *range).first->second;
    known = known.intersectWith(*range, portWords[port]->isSigned ? llvm::ConstantRange::Signed
                                                                  : llvm::ConstantRange::Unsigned);
    llvm::Instruction *user = check;
    for (llvm::Instruction *step : chain) {
      llvm::Instruction *copy = step->clone();
      copy->insertBefore(user->getIterator());
      user->replaceUsesOfWith(step, copy);
      user = copy;
    }
    uncheckedInputs.insert(user);
  }
  for (const auto &[port, range] : ranges)
    portAt(kernel, port).promised = toRange(range);
}

} // namespace weir::frontend
