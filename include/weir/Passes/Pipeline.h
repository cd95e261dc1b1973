#pragma once

#include "weir/Graph/Verifier.h"
#include "weir/Passes/Context.h"

namespace weir {

using PassFunction = void (*)(Kernel &, PassContext &);

struct Pass {
  std::string_view name;
  PassFunction run = nullptr;
  /// Vitis would not do the same, so `--no-infer` skips it.
  bool isInference = false;
  /// The rules that the kernel must keep before the pass, and those that it keeps from then on.
  Phase needs = Phase::Source;
  Phase gives = Phase::Source;
};

/// Every pass of this stage, each name once.
std::vector<Pass> allPasses();

/// Runs every pass that both back ends share. For `weir verify`, `auditsReductions` keeps the
/// written order of floating-point sums and asserts the error bounds of the reordered ones.
void optimize(Kernel &kernel, PassContext &context, bool auditsReductions);

/// Runs the passes that make an optimized kernel ready to print as C++.
void lowerForHls(Kernel &kernel, PassContext &context);

/// Runs the passes that make an optimized kernel ready to schedule and build as RTL. `binder`, if
/// there is one, runs once loops and tasks have their last form, and before operators are lowered.
void lowerForHardware(Kernel &kernel, PassContext &context, const Pass *binder = nullptr);

/// Runs only those of them that lower operators and counters.
void lowerArithmetic(Kernel &kernel, PassContext &context);

/// Reduces a function of the operator library to straight-line code.
void prepareOperator(Kernel &kernel, PassContext &context);

/// Runs one pass as a step of the pass that is running, under a name such as `unroll.simplify`, so
/// that `--print-after` shows it and the verifier checks it.
void runNested(PassFunction pass, Kernel &kernel, PassContext &context);

} // namespace weir
