#pragma once

#include "LanePlan.h"
#include "weir/Passes/Context.h"

#include <llvm/ADT/DenseMap.h>

namespace weir {

/// What one round of unrolling does to a loop.
struct Unrolling {
  enum class Action {
    /// Becomes a loop around a new one of `trips` iterations, which asks to be unrolled.
    Split,
    /// Gets the constant trip count `trips`; the iterations past its real one do nothing.
    Pad,
    Expand,
    Lanes,
  };

  Action action = Action::Expand;
  uint64_t trips = 0;
  LanePlan lanes;
};

using UnrollPlan = llvm::DenseMap<const Loop *, Unrolling>;

/// The loops that are ready to be unrolled: inner ones first, unless their bounds depend on an
/// outer one. Expansions have been priced. Empty when nothing is left to do.
UnrollPlan planUnrolling(const Kernel &kernel, PassContext &context);

/// Whether `store`, in the body of a pipelined loop, slowly updates one element after another. In
/// a memory an update has until that element is next used; variables would allow it one cycle.
bool sweeps(const Loop &loop, const Op &store);

/// Once nothing is left: refuses or warns of the pragmas of loops that could not be unrolled.
void reportRolledLoops(Kernel &kernel, PassContext &context);

} // namespace weir
