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

enum class Balance { LeavesNone, MayLeaveWords, Unknown };

/// Compares the words that are written and read as polynomials of the trip counts. `Unknown` where
/// a loop's length or a condition changes from word to word.
Balance compareCounts(llvm::ArrayRef<Transfer> writes, llvm::ArrayRef<Transfer> reads);

/// Whether counting them one by one, for small sizes, finds more writes than reads.
bool isSeenUnbalanced(const Kernel &kernel, llvm::ArrayRef<Transfer> writes,
                      llvm::ArrayRef<Transfer> reads);

} // namespace weir::dataflow
