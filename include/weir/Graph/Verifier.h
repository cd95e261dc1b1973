#pragma once

#include "weir/Graph/Kernel.h"

namespace weir {

/// How far the passes have taken a kernel. Each phase keeps the rules of those before it.
enum class Phase {
  Source,
  /// Each stream access names one stream, not a member of an array of them.
  Unrolled,
  /// Arrays under `axis` or `ap_fifo` are channels, and a store that varies along a lane has banks.
  Banked,
  /// No floating-point arithmetic, division, reduction or trip count is left.
  Lowered,
  /// Each innermost loop has an II.
  Scheduled
};

/// A rule of the graph that an operation breaks.
struct Defect {
  const Op *op = nullptr;
  /// Completes "this operation".
  std::string rule;
};

/// The rules of one operation by itself: the number and types of its operands.
std::optional<Defect> findDefect(const Op &op);

/// Those of each operation, the rules of `phase`, and that each value is defined before its uses.
std::optional<Defect> findDefect(const Kernel &kernel, Phase phase);

/// Calls `bug` if there is a defect.
void verifyKernel(const Kernel &kernel, Phase phase = Phase::Source);

} // namespace weir
