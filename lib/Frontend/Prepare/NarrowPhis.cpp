// A `_BitInt(7)` is stored as a byte, so its phis come out as `phi(0, zext x)`. As
// `zext phi(0, x)` they are recurrences again, and no wider than the source says.
#include "Steps.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>

namespace weir::frontend {
namespace {

using llvm::dyn_cast;
using Widths = llvm::MapVector<llvm::Instruction *, unsigned>;

auto choicesOf(llvm::Instruction &merge) {
  return llvm::drop_begin(merge.operands(), llvm::isa<llvm::SelectInst>(merge) ? 1 : 0);
}

unsigned significantBits(llvm::Value *value, const Widths &widths) {
  if (const auto *constant = dyn_cast<llvm::ConstantInt>(value))
    return constant->getValue().getActiveBits();
  if (llvm::isa<llvm::UndefValue>(value))
    return 0;
  if (const auto *extension = dyn_cast<llvm::ZExtInst>(value))
    return extension->getSrcTy()->getIntegerBitWidth();
  const auto *found = widths.find(dyn_cast<llvm::Instruction>(value));
  return found != widths.end() ? found->second : value->getType()->getIntegerBitWidth();
}

/// Starts every phi and select at one bit, and widens until all their choices fit.
Widths findWidths(llvm::Function &function) {
  Widths widths;
  llvm::SetVector<llvm::Instruction *> pending;
  for (llvm::Instruction &instruction : llvm::instructions(function))
    if (llvm::isa<llvm::PHINode, llvm::SelectInst>(instruction) &&
        instruction.getType()->isIntegerTy()) {
      widths[&instruction] = 1;
      pending.insert(&instruction);
    }
  while (!pending.empty()) {
    llvm::Instruction *merge = pending.pop_back_val();
    unsigned width = widths[merge];
    for (llvm::Value *choice : choicesOf(*merge))
      width = std::max(width, significantBits(choice, widths));
    if (std::exchange(widths[merge], width) != width)
      for (llvm::User *user : merge->users())
        if (widths.contains(llvm::cast<llvm::Instruction>(user)))
          pending.insert(llvm::cast<llvm::Instruction>(user));
  }
  widths.remove_if([](const auto &entry) {
    return entry.second == entry.first->getType()->getIntegerBitWidth();
  });
  return widths;
}

} // namespace

void narrowPhis(llvm::Function &function) {
  std::vector<std::pair<llvm::Instruction *, llvm::Instruction *>> replaced;
  for (auto [wide, width] : findWidths(function)) {
    llvm::Instruction *narrow = wide->clone();
    narrow->mutateType(llvm::IntegerType::get(function.getContext(), width));
    narrow->insertBefore(wide->getIterator());
    auto *extended = new llvm::ZExtInst(narrow, wide->getType());
    extended->insertBefore(*narrow->getInsertionPointAfterDef());
    wide->replaceAllUsesWith(extended);
    replaced.emplace_back(wide, narrow);
  }
  for (auto [wide, narrow] : replaced) {
    wide->eraseFromParent();
    auto *phi = dyn_cast<llvm::PHINode>(narrow);
    for (llvm::Use &choice : choicesOf(*narrow)) {
      llvm::BasicBlock *from = phi ? phi->getIncomingBlock(choice) : nullptr;
      llvm::IRBuilder<> builder(from ? from->getTerminator() : narrow);
      auto *extension = dyn_cast<llvm::ZExtInst>(choice);
      // A switch can bring a phi the same value twice, and both must stay the same.
      const unsigned first = phi ? phi->getBasicBlockIndex(from) : choice.getOperandNo();
      choice = builder.CreateZExtOrTrunc(
          extension ? extension->getOperand(0) : narrow->getOperand(first), narrow->getType());
      if (first != choice.getOperandNo())
        choice = narrow->getOperand(first);
    }
  }
}

} // namespace weir::frontend
