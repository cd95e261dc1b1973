// What Vitis HLS asks of its input.
#pragma once

#include "weir/Graph/Kernel.h"

#include <llvm/ADT/STLExtras.h>

namespace weir {

/// Of an `ap_int`, a port or a stream.
inline constexpr unsigned widestVitisWord = 4096;

/// Whether Vitis overlaps the loop's iterations, once `#pragma HLS dataflow` stands in it.
inline bool isCanonicalDataflowLoop(const Loop &loop) {
  const auto effects = llvm::make_filter_range(loop.body, std::mem_fn(&Op::isEffect));
  return loop.isCounted() && loop.carried.empty() && llvm::hasSingleElement(effects) &&
         (*effects.begin())->is(Opcode::Dataflow) && (*effects.begin())->predicate->isAllOnes();
}

} // namespace weir
