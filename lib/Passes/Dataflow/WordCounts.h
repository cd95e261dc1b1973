#pragma once

#include "weir/Graph/Kernel.h"

namespace weir::dataflow {

/// A loop, or a task of a dataflow region.
struct Level {
  const Op *op = nullptr;
  const Region *body = nullptr;

  bool isLoop() const { return op->is(Opcode::Loop); }
  bool operator==(const Level &) const = default;
};

struct Transfer {
  const Op *op = nullptr;
  /// From the loop that declares the stream inwards.
  std::vector<Level> levels;
};

/// Whether `reads` are proved to take every word of `writes`, whatever the arguments and data.
bool leavesNone(llvm::ArrayRef<Transfer> writes, llvm::ArrayRef<Transfer> reads);

} // namespace weir::dataflow
