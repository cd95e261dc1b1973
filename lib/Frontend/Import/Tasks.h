#pragma once

#include "weir/Graph/Kernel.h"

#include <llvm/ADT/DenseSet.h>

namespace llvm {
class CallInst;
} // namespace llvm

namespace weir::frontend {

struct Callee;

/// The operations, by id, that a dataflow region, a call in one, or a call that may stay one was
/// imported as.
struct Span {
  /// Empty for a region.
  std::string callee;
  Location location;
  const Region *region = nullptr;
  unsigned begin = 0;
  unsigned end = 0;
  std::vector<Span> children;
  /// The markers of the pragmas that are in it, and in no loop or span within it.
  std::vector<llvm::CallInst *> markers;
  /// What those pragmas make of its tasks: see `TaskInfo`.
  LoopInfo *calls = nullptr;
  Pragmas pragmas;

  /// For a call that may stay one. Its operations lack its predicate, which `start`, an empty
  /// `Print` at their head, holds.
  const Callee *function = nullptr;
  const Op *start = nullptr;
};

/// Turns each region into a `Dataflow` operation, with a task for each call and source loop.
/// Code between them moves ahead of the region where it can, and else joins the next task.
/// A call that stays one becomes such an operation too, with one task.
/// A value that one task hands to another goes through a memory without dimensions.
void formTasks(Kernel &kernel, llvm::ArrayRef<Span> spans,
               const llvm::DenseSet<const LoopInfo *> &generatedLoops);

} // namespace weir::frontend
