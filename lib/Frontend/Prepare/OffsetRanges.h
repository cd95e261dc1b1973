#pragma once

#include "LoopAnalyses.h"
#include "StoredPointers.h"

#include <llvm/Analysis/LazyValueInfo.h>
#include <llvm/IR/Operator.h>

namespace weir::frontend {

/// Bounds how many bytes into an object a pointer leads.
class OffsetRanges : LoopAnalyses {
public:
  OffsetRanges(llvm::Function &function, StoredPointers &stored);

  /// Holds every offset into `object` at which the load or store `access` can start.
  llvm::ConstantRange of(llvm::Instruction &access, llvm::Value &object);

private:
  llvm::ConstantRange offsetOf(llvm::Value &pointer, llvm::Instruction &at);
  llvm::ConstantRange offsetOfChoice(llvm::Instruction &choice, llvm::Instruction &at);
  llvm::ConstantRange stepOf(llvm::GEPOperator &step, llvm::Instruction &at);
  llvm::ConstantRange rangeOf(const llvm::SCEV &value, llvm::Instruction &at);
  /// How far `counter` may be from its start.
  llvm::ConstantRange travelOf(const llvm::SCEVAddRecExpr &counter, llvm::Instruction &at);

  llvm::Function &top;
  StoredPointers &storedPointers;
  llvm::LazyValueInfo conditions;

  llvm::Value *root = nullptr;
  /// Choices may lead in circles, or fan out without end.
  unsigned choicesLeft = 0;
};

} // namespace weir::frontend
