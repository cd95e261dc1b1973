#pragma once

#include "weir/Graph/Builder.h"

namespace weir {

/// Each returns a simpler value for `op`, or null. Constants stand on the right by now.
Op *foldArithmetic(Builder &build, const Op &op);
Op *foldLogic(Builder &build, const Op &op);
Op *foldBits(Builder &build, const Op &op);
Op *foldLanes(Builder &build, const Op &op);

/// The lanes along which an operation varies, from those of its operands.
Lanes lanesOf(const Op &op);

/// The range of the index of a loop that runs `count` times.
Range indexRange(const Op &count);

inline bool isConstant(const Op *op) { return op->is(Opcode::Constant); }

inline bool isExtension(const Op *op) { return op->is(Opcode::ZExt) || op->is(Opcode::SExt); }

inline bool isNonNegative(const Op *op) {
  const Range range = op->signedRange();
  return range && range->low >= 0;
}

} // namespace weir
