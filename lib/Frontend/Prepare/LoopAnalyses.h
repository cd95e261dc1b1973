#pragma once

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>

namespace weir::frontend {

/// LLVM's view of a function's loops and counters, and what that is built on.
struct LoopAnalyses {
  explicit LoopAnalyses(llvm::Function &function)
      : dominators(function), loops(dominators),
        libraryTable(function.getParent()->getTargetTriple()), library(libraryTable),
        assumptions(function), evolution(function, library, assumptions, dominators, loops) {}

  llvm::DominatorTree dominators;
  llvm::LoopInfo loops;
  llvm::TargetLibraryInfoImpl libraryTable;
  llvm::TargetLibraryInfo library;
  llvm::AssumptionCache assumptions;
  llvm::ScalarEvolution evolution;
};

} // namespace weir::frontend
