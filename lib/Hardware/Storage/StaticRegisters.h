#pragma once

#include "weir/Graph/Kernel.h"

#include <llvm/ADT/DenseMap.h>

namespace weir::hardware {

/// Finds static words that are only loaded into a loop's variable and stored back from it. That
/// variable's register can keep the word between runs, so the static needs none of its own.
/// Gives each such variable its power-up value, all instances side by side.
llvm::DenseMap<const Op *, llvm::APInt> findStaticRegisters(const Body &body);

} // namespace weir::hardware
