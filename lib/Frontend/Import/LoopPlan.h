#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>

namespace weir::frontend {

/// How an LLVM loop becomes a loop of the graph.
struct LoopPlan {
  /// The trip count, computed before the loop; null if only a condition ends it.
  llvm::Value *count = nullptr;
  /// The edge that is taken when the count runs out.
  llvm::BasicBlock *exiting = nullptr;
  llvm::BasicBlock *exit = nullptr;
  /// The header only tests, so it runs once more than `count`; that run follows the loop.
  bool testsFirst = false;
  /// False if the edge may also be taken before the count runs out.
  bool isExact = true;
  /// Phis that grow by the same step each iteration; in bytes for a pointer.
  llvm::SmallMapVector<llvm::PHINode *, llvm::Value *, 2> steps;
};

using LoopPlans = llvm::DenseMap<const llvm::Loop *, LoopPlan>;

/// Adds the instructions that compute counts and steps. The control flow stays as it is.
LoopPlans planLoops(llvm::LoopInfo &loops, llvm::ScalarEvolution &evolution);

} // namespace weir::frontend
