// An unrolled loop of calls in a dataflow region makes one task of each call, so unlike other
// loops it has to be expanded before the tasks are formed.
#include "Steps.h"

#include <fmt/format.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

namespace weir::frontend {
namespace {

unsigned callDepthOf(const llvm::DILocation &where) {
  return where.getInlinedAt() ? 1 + callDepthOf(*where.getInlinedAt()) : 0;
}

/// Whether a local that only the loop uses is a callee's, or is declared after its condition.
bool isDeclaredInside(const llvm::DILocation &local, const llvm::DILocation &condition) {
  if (local.getInlinedAt() != condition.getInlinedAt())
    return callDepthOf(local) > callDepthOf(condition);
  return local.getFile() == condition.getFile() &&
         std::pair(local.getLine(), local.getColumn()) >
             std::pair(condition.getLine(), condition.getColumn());
}

/// Moves the locals of the loop's body and of its callees into it, so that each copy has its own.
void sinkLocals(llvm::Function &top, llvm::Loop &loop) {
  const auto *branch = llvm::dyn_cast<llvm::BranchInst>(loop.getHeader()->getTerminator());
  const auto *test = branch && branch->isConditional()
                         ? llvm::dyn_cast<llvm::Instruction>(branch->getCondition())
                         : nullptr;
  if (!test || !test->getDebugLoc() || !branch->getDebugLoc() ||
      test->getDebugLoc().getInlinedAt() != branch->getDebugLoc().getInlinedAt())
    return;
  const auto isInLoop = [&](const llvm::User *user) {
    return loop.contains(llvm::cast<llvm::Instruction>(user));
  };
  for (llvm::Instruction &local : llvm::make_early_inc_range(top.getEntryBlock()))
    if (llvm::isa<llvm::AllocaInst>(local) && local.getDebugLoc() &&
        isDeclaredInside(*local.getDebugLoc(), *test->getDebugLoc()) &&
        llvm::all_of(local.users(), isInLoop))
      local.moveBefore(loop.getHeader()->getFirstNonPHIIt());
}

void hoistLocals(llvm::Function &top) {
  llvm::BasicBlock &entry = top.getEntryBlock();
  for (llvm::Instruction &instruction : llvm::make_early_inc_range(llvm::instructions(top)))
    if (const auto *local = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
        local && llvm::isa<llvm::Constant>(local->getArraySize()) && local->getParent() != &entry)
      instruction.moveBefore(entry.getFirstNonPHIOrDbgOrAlloca());
}

bool expand(Lifting &lifting, llvm::CallInst &pragma, llvm::DominatorTree &dominators,
            llvm::LoopInfo &loops) {
  llvm::Function &top = lifting.top;
  llvm::Loop *loop = loops.getLoopFor(pragma.getParent());
  llvm::CallInst *marker = loop ? loopMarkerOf(*loop->getHeader()) : nullptr;
  if (!marker || constantArgument(*marker, 0) != constantArgument(pragma, PragmaScope))
    return false;
  const llvm::TargetLibraryInfoImpl libraryTable(lifting.module().getTargetTriple());
  llvm::TargetLibraryInfo library(libraryTable);
  llvm::AssumptionCache assumptions(top);
  llvm::ScalarEvolution evolution(top, library, assumptions, dominators, loops);
  llvm::simplifyLoop(loop, &dominators, &loops, &evolution, &assumptions, nullptr, false);
  llvm::formLCSSARecursively(*loop, dominators, &loops, &evolution);
  llvm::UnrollLoopOptions options{};
  // The loop may have further exits: a failed `assert`, or the unreachable default of a `switch`.
  llvm::SmallVector<llvm::BasicBlock *> exits;
  loop->getExitingBlocks(exits);
  for (const llvm::BasicBlock *exit : exits)
    options.Count = std::max(options.Count, evolution.getSmallConstantTripCount(loop, exit));
  if (options.Count == 0)
    return false;

  double size = top.getInstructionCount();
  for (const llvm::BasicBlock *block : loop->blocks())
    size += static_cast<double>(block->size()) * options.Count;
  lifting.budget.checkOperations(
      size, lifting.program.locate(*marker),
      fmt::format("making {} copies of this loop's tasks", options.Count - 1),
      "use fewer tasks, each with a loop");
  sinkLocals(top, *loop);
  marker->eraseFromParent();
  const llvm::TargetTransformInfo target(top.getDataLayout());
  llvm::OptimizationRemarkEmitter remarks(&top);
  const auto result = llvm::UnrollLoop(loop, options, &loops, &evolution, &dominators, &assumptions,
                                       &target, &remarks, true);
  hoistLocals(top);
  return result == llvm::LoopUnrollResult::FullyUnrolled;
}

/// Each copy of an expanded loop keeps its pragma, so many are looked at for one that is expanded.
bool expandFirst(Lifting &lifting) {
  auto pragmas = findMarkers(lifting.top, Marker::Pragma);
  llvm::erase_if(pragmas, [](llvm::CallInst *call) { return !call->getMetadata(unrollsTasksTag); });
  if (pragmas.empty())
    return false;
  llvm::DominatorTree dominators(lifting.top);
  llvm::LoopInfo loops(dominators);
  return llvm::any_of(
      pragmas, [&](llvm::CallInst *call) { return expand(lifting, *call, dominators, loops); });
}

} // namespace

bool unrollTasks(Lifting &lifting) {
  bool changed = false;
  while (expandFirst(lifting))
    changed = true;
  return changed;
}

} // namespace weir::frontend
