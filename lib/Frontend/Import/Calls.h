// Calls that stay calls, on their way into the graph. `Prepare/Calls.h` has marked them.
#pragma once

#include "Objects.h"
#include "Tasks.h"

namespace weir::frontend {

class PragmaLog;

struct ChosenCalls {
  /// The `Span::start` of each call that stays one.
  llvm::DenseSet<const Op *> starts;
  /// Their `Argument` operations, each with that of its call.
  llvm::DenseMap<const Op *, const Op *> arguments;
};

/// A marked call is inlined after all if it has come to lie in a pipeline or an unrolled loop, or
/// if its task makes no other call of that function and nothing asks to keep it.
ChosenCalls chooseCalls(const Kernel &kernel, llvm::ArrayRef<Span> spans);

/// The record that stands for one inlined copy: see `isInlinedCopy`.
TaskInfo recordOfCopy(const Callee &callee);

/// Sets `declaredIn` of the memories and channels.
void noteOwners(const Lifting &lifting, const Objects &objects);

/// Attaches the pragmas about functions, and gives each argument the range that it has over all
/// calls of its function.
void finishCalls(const Lifting &lifting, PragmaLog &log);

} // namespace weir::frontend
