#pragma once

#include "weir/Passes/Context.h"

#include <llvm/ADT/DenseMap.h>

namespace weir {

/// Loops that become one, outermost first.
using Nest = llvm::SmallVector<Loop *, 4>;

/// Whether a perfect nest, outermost loop first, has nothing but `m_axi` ports to store to and
/// carries no variable. Its schedule then gains nothing from what other passes do with a flat loop.
bool isPlainNest(llvm::ArrayRef<Loop *> nest);

/// Whether the two would become one loop, were the bounds of `inner` at hand.
bool flattensGivenBounds(Loop &outer, Loop &inner, const PassContext &context);

/// The nests to flatten, by their outermost loop. Records on each innermost loop what it absorbs
/// and the dependences that hold across its new iterations. Plain nests that burst are planned only
/// with `takesBursts`, and the others only without.
llvm::DenseMap<const Loop *, Nest> planNests(Kernel &kernel, PassContext &context,
                                             bool takesBursts);

} // namespace weir
